package private

import (
	"path"
	"slices"
	"strings"
)

// templateWords mark a file that shows which variables to set, and holds no values of the author's.
var templateWords = []string{
	"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "j2", "md",
}

// copyWords follow ".env" in a name such as prod.env.local, where ".ts" would make it a program.
var copyWords = []string{"local", "bak", "backup", "old", "orig", "dev", "development", "staging", "prod", "production"}

// loginFiles are where curl, git and psql keep passwords.
var loginFiles = []string{".netrc", "_netrc", ".git-credentials", ".pgpass"}

// ByName returns why a path is private wherever it lies, or "" if its name does not say so.
func ByName(name string, isFolder bool) Reason {
	steps := strings.Split(strings.ToLower(name), "/")
	for i, step := range steps {
		switch {
		case step == "node_modules":
			return Dependencies
		case step == ".env" || step == ".envs" || step == ".direnv":
			return Environment
		case slices.Contains(loginFiles, step):
			return Logins
		case i == len(steps)-1 && !isFolder && isEnvironmentFile(step):
			return Environment
		}
	}
	return ""
}

func isEnvironmentFile(base string) bool {
	base = strings.Trim(base, "~#") // an editor's copy
	if isTemplate(base) {
		return false
	}

	for _, stem := range []string{".env", ".envrc", ".flaskenv", ".dev.vars"} {
		rest, found := strings.CutPrefix(base, stem)
		if found && (rest == "" || strings.ContainsAny(rest[:1], ".-_ 0123456789")) {
			return true
		}
	}

	_, variant, hasVariant := strings.Cut("."+base, ".env.")
	return strings.HasSuffix(base, ".env") || hasVariant && slices.Contains(copyWords, variant)
}

func isTemplate(name string) bool {
	isBreak := func(r rune) bool { return r == '.' || r == '-' || r == '_' }
	words := strings.FieldsFunc(strings.ToLower(path.Base(name)), isBreak)
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(templateWords, word) })
}
