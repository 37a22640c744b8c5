package layout

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// repositoryDocs are documents about a repository, in any letter case and any translation.
	repositoryDocs = []string{"readme", "changelog", "license", "licence", "contributing", "code_of_conduct"}

	// wholeNameDocs are notices and instructions for agents, in any letter case.
	wholeNameDocs = []string{"agents", "claude", "gemini", "copying", "notice", "authors"}

	// upperCaseDocs are documents about a repository only in capitals: security.md may well be a skill.
	upperCaseDocs = []string{
		"SECURITY", "SUPPORT", "TODO", "NOTES", "INDEX", "INSTALL", "HISTORY", "CHANGES", "ROADMAP",
		"GOVERNANCE", "MAINTAINERS", "CONTRIBUTORS", "CREDITS", "THIRD_PARTY_NOTICES", "SKILLS",
	}

	// supportFolders hold a skill's own material, even at the top of a collection.
	supportFolders = []string{"assets", "examples", "references", "scripts", "templates"}

	// internalFolders belong to git or to knack, and are not searched even in a repository.
	internalFolders = []string{".git", ".knack", ".archive"}
)

// EntryIn picks the skill's document from a folder's listing, or returns "".
// The specification's spelling wins, and then the first in byte order.
func EntryIn(files []fs.DirEntry) string {
	best := ""
	for _, file := range files {
		name := file.Name()
		if !IsEntry(name) || file.IsDir() {
			continue
		}
		if name == Entry {
			return name
		}
		if best == "" || name < best {
			best = name
		}
	}
	return best
}

// IsEntry reports whether a file name is SKILL.md in any letter case.
func IsEntry(name string) bool { return strings.EqualFold(name, Entry) }

// IsMarkdown reports whether a file name ends in .md.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Stem is the name by which a folder or loose file calls its skill.
func Stem(name string, loose bool) string {
	name = path.Base(name)
	if loose {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// isLooseSkill reports whether a file at the top of a skills folder is a skill.
func isLooseSkill(name string) bool {
	return IsMarkdown(name) && !IsEntry(name) && !isRepositoryDoc(Stem(name, true))
}

// isRepositoryDoc takes README.zh-CN and LICENSE-MIT, but not changelog-writer.
func isRepositoryDoc(stem string) bool {
	lower := strings.ToLower(stem)
	base, _, _ := strings.Cut(lower, ".")
	for _, doc := range repositoryDocs {
		if base == doc || strings.HasPrefix(lower, doc) && strings.HasPrefix(stem, strings.ToUpper(doc)) {
			return true
		}
	}
	return slices.Contains(wholeNameDocs, base) || slices.Contains(upperCaseDocs, stem)
}

// IsSkipped reports whether a walk passes over a name.
func IsSkipped(name string) bool {
	isHidden := strings.HasPrefix(name, ".")
	isOfficeLock := strings.HasPrefix(name, "~$")
	return isHidden || isOfficeLock || name == "node_modules" || name == "__MACOSX"
}

// IsLitter reports whether a file or folder is no part of any skill, and so is never installed or counted.
func IsLitter(name string) bool {
	return strings.EqualFold(name, ".git") || name == "__pycache__" || name == ".DS_Store"
}

// IsPortable refuses the paths that sha256sum would escape, or JSON garble.
func IsPortable(name string) bool {
	return utf8.ValidString(name) && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, unicode.IsControl)
}
