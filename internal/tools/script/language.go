package script

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const byteOrderMark = "\uFEFF"

// A Language is a programming language that scripts can be written in.
type Language struct {
	Name string

	aliases      []string
	extensions   []string // the usual one first
	interpreters []string // the first that is on PATH is used
}

var languages = []Language{
	{
		Name:         "python",
		aliases:      []string{"python3", "py"},
		extensions:   []string{".py"},
		interpreters: []string{"python3", "python"},
	},
	{
		Name:         "node",
		aliases:      []string{"javascript", "js"},
		extensions:   []string{".js", ".mjs", ".cjs"},
		interpreters: []string{"node"},
	},
	{
		Name:         "ruby",
		extensions:   []string{".rb"},
		interpreters: []string{"ruby"},
	},
	{
		Name:         "bash",
		aliases:      []string{"sh", "shell"},
		extensions:   []string{".sh", ".bash"},
		interpreters: []string{"bash"},
	},
	{
		Name:         "elixir",
		extensions:   []string{".exs"},
		interpreters: []string{"elixir"},
	},
}

// Names returns the name of every language.
func Names() []string {
	names := make([]string, len(languages))
	for i, language := range languages {
		names[i] = language.Name
	}
	return names
}

// LanguageOf returns the language with a name. If name is "", the file's extension decides, or else
// the "#!" line of its content.
func LanguageOf(name, file string, content []byte) (Language, error) {
	if name != "" {
		return languageNamed([]string{strings.ToLower(name)})
	}

	extension := strings.ToLower(filepath.Ext(file))
	for _, language := range languages {
		if slices.Contains(language.extensions, extension) {
			return language, nil
		}
	}
	return languageNamed(shebangWords(content))
}

// languageNamed returns the first language that has one of the words as its name or alias.
func languageNamed(words []string) (Language, error) {
	for _, language := range languages {
		for _, word := range words {
			if word == language.Name || slices.Contains(language.aliases, word) {
				return language, nil
			}
		}
	}
	return Language{}, fault.Invalidf("give language as %s", text.List(Names(), "or"))
}

// shebangWords returns the words of a script's "#!" line, or nil if it has no such line.
func shebangWords(content []byte) []string {
	line := strings.TrimPrefix(firstLine(content), byteOrderMark)
	if !strings.HasPrefix(line, "#!") {
		return nil
	}
	// Spaces, slashes, dots and digits all come at or before '9' in ASCII, so "python3.11" gives "python".
	return strings.FieldsFunc(line, func(r rune) bool { return r <= '9' })
}

func firstLine(content []byte) string {
	line, _, _ := bytes.Cut(content, []byte("\n"))
	return string(line)
}

// Extension returns the usual file extension of the language, with its dot.
func (l Language) Extension() string {
	return l.extensions[0]
}

// Check refuses a script that was saved in a way that its interpreter would misread. A script is run
// from where it is, so knack cannot clean it up first.
func (l Language) Check(content []byte) error {
	line := firstLine(content)
	if l.Name == "bash" && strings.HasSuffix(line, "\r") {
		return fault.Invalidf("it has CRLF line ends, which bash misreads; save it with LF")
	}

	// Node skips a byte order mark, but then does not recognise a "#!" line after it.
	rest, hasMark := strings.CutPrefix(line, byteOrderMark)
	misreadsMark := l.Name == "bash" || (l.Name == "node" && strings.HasPrefix(rest, "#!"))
	if hasMark && misreadsMark {
		return fault.Invalidf("it starts with a byte order mark, which %s misreads; save it as plain UTF-8", l.Name)
	}
	return nil
}

// findInterpreter returns the name of the installed program that runs the language.
func (l Language) findInterpreter() (string, error) {
	for _, name := range l.interpreters {
		if _, err := exec.LookPath(name); err == nil {
			return name, nil
		}
	}
	return "", fault.Invalidf(
		"%s is not installed, or not on PATH; use another language, or ask the user to install it", l.interpreters[0])
}
