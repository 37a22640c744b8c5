package autorun

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

// A nameIndex finds the files that a command or a script names. A command can
// change folder, and build paths from variables, so only the last part of a
// path is compared. That may count a namesake too, which costs one more question.
type nameIndex struct {
	files   []*file
	byName  map[string][]*file // by base name
	byGroup map[string][]*file // code by the module, folder, pattern or tool that reaches it
	unusual []string           // the base names that are not one word, as with a space in them
	read    map[*file][]mention
}

// A mention is a word that leads to files.
type mention struct {
	word    string
	isGroup bool
	prose   bool // it may lead to Markdown files too
}

// readers are the tools that run a file without being given its name.
var readers = map[string][]string{
	"package.json":     {"npm", "npx", "pnpm", "yarn", "bun"},
	".npmrc":           {"npm", "npx", "pnpm"},
	"makefile":         {"make"},
	"justfile":         {"just"},
	"pyproject.toml":   {"uv", "poetry", "pip"},
	"requirements.txt": {"uv", "pip"},
}

// wholeFolder matches the skill's own folder where no file's name follows, as in "npm start --prefix $ROOT".
var wholeFolder = lazyPattern(`(?:plugin_root|skill_dir|extensionpath)\}?/?\.?(?:[\s*$;&)]|\z)`)

// unquote joins the pieces of a word, as a shell does.
var unquote = strings.NewReplacer(`"`, "", `'`, "", `\ `, " ")

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`._-/\*`, r)
}

func newNameIndex(files []*file) *nameIndex {
	index := &nameIndex{
		files:   files,
		byName:  map[string][]*file{},
		byGroup: map[string][]*file{},
		read:    map[*file][]mention{},
	}

	for _, f := range files {
		base := path.Base(f.key)
		if index.byName[base] == nil && strings.ContainsFunc(base, isSeparator) {
			index.unusual = append(index.unusual, base)
		}
		index.byName[base] = append(index.byName[base], f)
		if f.isProse() {
			continue
		}

		extension := path.Ext(base)
		groups := []string{strings.TrimSuffix(base, extension), "*" + extension}
		groups = append(groups, strings.Split(path.Dir(f.key), "/")...)
		for _, group := range append(groups, readers[base]...) {
			if strings.Trim(group, ".*") != "" {
				index.byGroup[group] = append(index.byGroup[group], f)
			}
		}
	}
	return index
}

// follow returns the files that commands name, and those that these name in turn, by path.
func (x *nameIndex) follow(commands string) []*file {
	reached := map[*file]bool{}
	pending := x.mentions(commands, true)
	reach := func(f *file) {
		if !reached[f] {
			reached[f] = true
			pending = append(pending, x.mentionsIn(f)...)
		}
	}

	if wholeFolder().MatchString(unquote.Replace(fold(commands))) {
		for _, f := range x.files {
			if !f.isProse() {
				reach(f)
			}
		}
	}

	followed := map[mention]bool{}
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		if followed[next] {
			continue
		}
		followed[next] = true

		candidates := x.byName[next.word]
		if next.isGroup {
			candidates = x.byGroup[next.word]
		}
		for _, f := range candidates {
			if next.prose || !f.isProse() {
				reach(f)
			}
		}
	}

	return slices.SortedFunc(maps.Keys(reached), func(a, b *file) int { return cmp.Compare(a.path, b.path) })
}

func (x *nameIndex) mentionsIn(f *file) []mention {
	found, known := x.read[f]
	if !known {
		found = x.mentions(f.text(), !f.isProse())
		x.read[f] = found
	}
	return found
}

// mentions returns the words of a text that lead to files. Prose and comments
// lead only to code that they name in full, or every document would be reached.
func (x *nameIndex) mentions(source string, isCode bool) []mention {
	source = fold(source)
	found := map[mention]bool{}

	for line := range strings.Lines(source) {
		trimmed := strings.TrimSpace(line)
		runs := isCode && !strings.HasPrefix(trimmed, "# ") && !strings.HasPrefix(trimmed, "//")
		for word := range strings.FieldsFuncSeq(line+" "+unquote.Replace(line), isSeparator) {
			for _, m := range x.mentionsOf(word, runs) {
				found[m] = true
			}
		}
	}

	unquoted := unquote.Replace(source)
	for _, name := range x.unusual {
		if strings.Contains(source, name) || strings.Contains(unquoted, name) {
			found[mention{word: name, prose: isCode}] = true
		}
	}
	return slices.Collect(maps.Keys(found))
}

func (x *nameIndex) mentionsOf(word string, runs bool) []mention {
	word = strings.TrimRight(word, `/\*.`)
	base := word[strings.LastIndexAny(word, `/\`)+1:]
	if x.byName[base] != nil {
		return []mention{{word: base, prose: runs}}
	}
	if !runs {
		return nil
	}

	// A module is named without its extension, and in Python with dots between its folders.
	groups := append(strings.Split(base, "."), base)
	if strings.Contains(base, "*") {
		groups = append(groups, "*"+path.Ext(base))
	}

	var found []mention
	for _, group := range groups {
		if x.byGroup[group] != nil {
			found = append(found, mention{word: group, isGroup: true})
		}
	}
	return found
}
