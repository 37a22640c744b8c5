package scan

import (
	"path"
	"strings"
)

type language int

const (
	markdown      language = iota // and any other prose
	otherLanguage                 // data, or code that only phrases are matched against
	shell
	maybeShell // text that may hold commands, such as a terminal session
	python
	javaScript
)

// languages maps an extension, an interpreter or a code block's label to its language.
var languages = func() map[string]language {
	byLanguage := map[language]string{
		markdown:   "md markdown mdx mdc txt text rst adoc",
		shell:      "sh bash zsh ksh dash shell command",
		maybeShell: "console terminal shell-session shellsession fish dockerfile makefile",
		python:     "py pyw python",
		javaScript: "js mjs cjs jsx ts mts cts tsx javascript typescript node deno bun",
		otherLanguage: `json jsonl jsonc yaml yml toml xml xsd svg html css csv tsv ini cfg conf sql tex bib ipynb
			lock sig plist service rb ruby ex exs elixir ps1 psm1 powershell pwsh bat cmd go rs c h cpp cs java kt
			swift php pl perl r jl lua tf hcl proto mermaid`,
	}

	table := map[string]language{}
	for lang, names := range byLanguage {
		for name := range strings.FieldsSeq(names) {
			table[name] = lang
		}
	}
	return table
}()

// languageNamed looks up a name in any case, with or without a version, as in python3.12.
func languageNamed(name string) (language, bool) {
	name = strings.ToLower(name)
	if lang, known := languages[name]; known {
		return lang, true
	}
	lang, known := languages[strings.TrimRight(name, "0123456789.")]
	return lang, known
}

// languageOf returns a file's language. It believes a #! line before the file's name,
// and the name before a guess.
func languageOf(name, src string, isText bool) language {
	if lang, known := interpreterLanguage(src); known {
		return lang
	}
	if !isText {
		return otherLanguage
	}

	lang, known := languageNamed(strings.TrimPrefix(path.Ext(name), "."))
	if !known {
		return guessLanguage(src)
	}

	// A script may be named as if it were a document.
	if lang == markdown && !looksLikeMarkdown(src) {
		if guess := guessLanguage(src); guess == python || guess == javaScript {
			return guess
		}
	}
	return lang
}

// interpreterLanguage returns the language that a script's #! line names.
func interpreterLanguage(src string) (language, bool) {
	if !strings.HasPrefix(src, "#!") {
		return otherLanguage, false
	}

	firstLine, _, _ := strings.Cut(head(src, 200), "\n")
	for word := range strings.FieldsSeq(firstLine) {
		if lang, known := languageNamed(path.Base(word)); known {
			return lang, true
		}
	}
	return otherLanguage, false
}

func looksLikeMarkdown(src string) bool {
	return strings.HasPrefix(src, "---") || strings.HasPrefix(src, "# ") || strings.Contains(src, "`")
}

var (
	pythonSigns = compileLazily(`(?m)^\s*(import [a-z_][\w., ]*(;|$)|from [\w.]+ import |def \w+\()` +
		`|\b(__import__|os\.system|b64decode)\(`)
	javaScriptSigns = compileLazily(`(?m)\brequire\(['"]|^\s*import .* from ['"]|^\s*(const|let) [\w{]` +
		`|\bprocess\.env\b|\batob\(`)
)

// guessLanguage judges text by its start. A search for literals spares most texts the regular expressions.
func guessLanguage(src string) language {
	src = head(src, 2048)

	withoutSpace := strings.Join(strings.Fields(head(src, 16)), "")
	if strings.HasPrefix(withoutSpace, `{"`) {
		return otherLanguage // JSON
	}
	if containsAny(src, "import", "def ", "os.system", "b64decode") && pythonSigns().MatchString(src) {
		return python
	}
	if containsAny(src, "require(", "import ", "const ", "let ", "process.env", "atob(") &&
		javaScriptSigns().MatchString(src) {
		return javaScript
	}
	return maybeShell
}
