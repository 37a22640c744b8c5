package source

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// asideFolders never hold the skills that a repository publishes.
var asideFolders = map[string]Reason{
	"example": ReasonExample, "examples": ReasonExample, "sample": ReasonExample, "samples": ReasonExample,
	"example-plugin": ReasonExample, "sample-plugin": ReasonExample,
	"plugin-template": ReasonTemplate, "template-plugin": ReasonTemplate,
	"fixture": ReasonFixture, "fixtures": ReasonFixture, "testdata": ReasonFixture, "test-data": ReasonFixture,
	"test-fixtures": ReasonFixture, "testfixtures": ReasonFixture, "snapshots": ReasonFixture,
	"translations": ReasonTranslation,
}

// topicFolders are asides too, except below skills/ or plugins/, where they may be a topic: skills/docs/readme.
var topicFolders = map[string]Reason{
	"demo": ReasonExample, "demos": ReasonExample, "playground": ReasonExample,
	"doc": ReasonDocs, "docs": ReasonDocs, "documentation": ReasonDocs, "website": ReasonDocs,
	"test": ReasonFixture, "tests": ReasonFixture, "e2e": ReasonFixture, "evals": ReasonFixture, "spec": ReasonFixture,
	"mocks":    ReasonFixture,
	"template": ReasonTemplate, "templates": ReasonTemplate,
	"i18n": ReasonTranslation, "l10n": ReasonTranslation, "locales": ReasonTranslation,
}

// lesserFolders may hold a repository's real skills, but not beside a namesake elsewhere.
var lesserFolders = map[string]Reason{
	"bench": ReasonFixture, "benchmark": ReasonFixture, "benchmarks": ReasonFixture,
	"eval": ReasonFixture, "evaluation": ReasonFixture, "evaluations": ReasonFixture,
	"cookbook": ReasonExample, "tutorial": ReasonExample, "tutorials": ReasonExample,
}

// compoundAside matches names such as test_skills and integration-tests. A group has the word that tells.
var compoundAside = lazyRegexp(`^(?:(tests?|examples?|samples?|demos?)-(?:skills?|data|cases|projects?|repos?|apps?)` +
	`|.+-(tests|fixtures|examples|samples))$`)

// templateNames are the folders of a blank skill for authors to copy.
var templateNames = []string{"template", "skill-template", "template-skill"}

// languages are the codes by which a folder of translations is known without a region, as in docs/tr.
var languages = strings.Fields("ar bg bn cn cs da de el es fa fi fr he hi hu id it ja jp ko kr nl no pl pt ro ru " +
	"sv th tr tw uk vi zh")

var localeName = lazyRegexp(`^(?:skills[-.])?([a-z]{2})(-[a-z]{2,4})?$`)

// folderWord spells _Examples, __tests__ and test_data as the tables above do.
func folderWord(element string) string {
	return strings.ReplaceAll(strings.Trim(strings.ToLower(element), "_."), "_", "-")
}

// asideReason returns why the skills in a folder are not what its repository publishes, or "".
func asideReason(folder string) Reason {
	inSkills := false
	previous := ""
	var first Reason
	for element := range strings.SplitSeq(folder, "/") {
		word := folderWord(element)
		if first != "" && isLocale(word) {
			return ReasonTranslation
		}
		if first == "" {
			first = asideFolders[word]
		}
		if first == "" && !inSkills && !strings.HasSuffix(previous, "plugins") {
			first = topicFolders[word]
		}
		inSkills = inSkills || word == "skills"
		previous = word
	}
	return first
}

// ownFolderReason judges the name of a skill's own folder. A skill may well be called docs or test.
func ownFolderReason(relative, name string) Reason {
	word := folderWord(path.Base(relative))
	switch {
	case slices.Contains(templateNames, word):
		return ReasonTemplate
	case word != name && !strings.Contains(relative, "/"):
		return asideReason(word)
	}
	return ""
}

// lesserReason returns why a skill in a folder gives way to a namesake elsewhere, or "".
func lesserReason(folder string) Reason {
	previous := ""
	for element := range strings.SplitSeq(folder, "/") {
		word := folderWord(element)
		if match := compoundAside().FindStringSubmatch(word); match != nil {
			word = match[1] + match[2]
		}
		aside := cmp.Or(topicFolders[word], asideFolders[word], lesserFolders[word])
		isPluginName := strings.HasSuffix(previous, "plugins")
		switch {
		case isPluginName:
		case isLocale(word):
			return ReasonTranslation
		case word == "vendor" || word == "third-party":
			return ReasonInstalled
		case aside != "":
			return aside
		case element != "." && strings.HasPrefix(element, ".") && clientFolders[word] == "" && word != "agents":
			return ReasonOwn
		}
		previous = word
	}
	return ""
}

func isLocale(word string) bool {
	match := localeName().FindStringSubmatch(word)
	return match != nil && slices.Contains(languages, match[1])
}

// cutClientFolder splits a path such as app/.claude/skills/pdf at the folder that a coding agent reads.
// It returns the project's folder, and the word for the agent, which is "" for the shared .agents.
func cutClientFolder(skillPath string) (project, client string, ok bool) {
	elements := strings.Split(skillPath, "/")
	for i, element := range elements[:len(elements)-1] {
		between := elements[i+1 : len(elements)-1]
		holdsSkills := slices.Contains(between, "skills") || slices.Contains(between, "skill")
		if !strings.HasPrefix(element, ".") || !holdsSkills {
			continue
		}

		client = folderWord(element)
		if known, ok := clientFolders[client]; ok {
			client = known
		}
		if client == "agents" {
			client = ""
		}
		return path.Join(".", strings.Join(elements[:i], "/")), client, true
	}
	return "", "", false
}
