package scan

import (
	"path"
	"sort"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/skill"
)

type language int

const (
	markdown language = iota // and any other prose
	data                     // or code that only patterns are matched against
	shell
	maybeShell
	python
	javaScript
)

// languages are by extension, interpreter or a code block's label.
var languages = func() map[string]language {
	table := map[string]language{}
	for lang, names := range map[language]string{
		markdown:   "md markdown mdx mdc txt text rst adoc",
		shell:      "sh bash zsh ksh dash shell command",
		maybeShell: "console terminal shell-session shellsession fish dockerfile makefile",
		python:     "py pyw python",
		javaScript: "js mjs cjs jsx ts mts cts tsx javascript typescript node deno bun",
		data: `json jsonl jsonc yaml yml toml xml xsd svg html css csv tsv ini cfg conf sql tex bib ipynb lock sig plist service rb ruby ex exs elixir
			ps1 psm1 powershell pwsh bat cmd go rs c h cpp cs java kt swift php pl perl r jl lua tf hcl proto mermaid`,
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = lang
		}
	}
	return table
}()

func languageNamed(name string) (language, bool) {
	lang, known := languages[strings.ToLower(name)]
	if !known {
		lang, known = languages[strings.TrimRight(strings.ToLower(name), "0123456789.")]
	}
	return lang, known
}

// languageOf believes a first line before a name, and a name before a guess.
func languageOf(name, src string, isText bool) language {
	if first, _, _ := strings.Cut(src[:min(len(src), 200)], "\n"); strings.HasPrefix(first, "#!") {
		for word := range strings.FieldsSeq(first) {
			if lang, known := languageNamed(path.Base(word)); known {
				return lang
			}
		}
	}
	lang, known := languageNamed(strings.TrimPrefix(path.Ext(name), "."))
	switch {
	case !isText:
		return data
	case !known:
		return guessLanguage(src)
	case lang == markdown && !strings.HasPrefix(src, "---") && !strings.HasPrefix(src, "# ") && !strings.Contains(src, "`"):
		if guess := guessLanguage(src); guess == python || guess == javaScript {
			return guess
		}
	}
	return lang
}

var (
	looksPython     = compiled(`(?m)^\s*(import [a-z_][\w., ]*(;|$)|from [\w.]+ import |def \w+\()|\b(__import__|os\.system|b64decode)\(`)
	looksJavaScript = compiled(`(?m)\brequire\(['"]|^\s*import .* from ['"]|^\s*(const|let) [\w{]|\bprocess\.env\b|\batob\(`)
)

func guessLanguage(src string) language {
	switch src = src[:min(len(src), 2048)]; {
	case strings.HasPrefix(strings.Join(strings.Fields(src[:min(len(src), 16)]), ""), `{"`):
		return data
	case containsAny(src, "import", "def ", "os.system", "b64decode") && looksPython().MatchString(src):
		return python
	case containsAny(src, "require(", "import ", "const ", "let ", "process.env", "atob(") && looksJavaScript().MatchString(src):
		return javaScript
	}
	return maybeShell
}

// A region is code: a whole script, or the inside of a Markdown code block.
type region struct {
	start, end int
	language   language
	fenced     bool
}

func (r *region) isTraced() bool {
	return r != nil && (r.language == shell || r.language == python || r.language == javaScript)
}

func regionsOf(src string, lang language) []region {
	if lang != markdown {
		return []region{{0, len(src), lang, false}}
	}
	var regions []region
	var open string // the fence of the block being read
	var label string
	var indented indentedBlock
	start, at := 0, 0
	for line := range strings.Lines(src) {
		fence, rest := fenceOf(line)
		if open == "" {
			regions = indented.follow(regions, src, line, at, fence != "")
		}
		switch {
		case fence == "":
		case open == "" || rest != "" && strings.HasPrefix(fence, open):
			// A labelled fence in a block starts another: a Markdown example's code is code too.
			if open != "" {
				regions = append(regions, block(src, start, at, label))
			}
			open, label, start = fence, rest, at+len(line)
		case strings.HasPrefix(fence, open):
			regions, open = append(regions, block(src, start, at, label)), ""
		}
		at += len(line)
	}
	if open != "" {
		regions = append(regions, block(src, start, len(src), label))
	}
	return indented.follow(regions, src, "", len(src), true)
}

// An indentedBlock is code that is set off by four spaces after a blank line.
type indentedBlock struct {
	start            int
	open, afterBlank bool
}

func (b *indentedBlock) follow(regions []region, src, line string, at int, fenced bool) []region {
	blank, deep := line == "\n", !fenced && (strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"))
	switch {
	case !b.open && deep && b.afterBlank && len(line) > 5 && line[4] != '-' && line[4] != '*':
		b.start, b.open = at, true
	case b.open && !deep && !blank:
		regions, b.open = append(regions, block(src, b.start, at, "")), false
	}
	b.afterBlank = blank
	return regions
}

func fenceOf(line string) (fence, label string) {
	for line != "" && (line[0] == ' ' || line[0] == '\t' || line[0] == '>') {
		line = line[1:]
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	label = strings.TrimLeft(line, line[:1])
	if strings.Contains(label, "`") {
		return "", "" // inline code
	}
	return line[:len(line)-len(label)], strings.TrimSpace(label)
}

func block(src string, start, end int, label string) region {
	if i := strings.IndexAny(label, " \t:,{"); i >= 0 {
		label = label[:i]
	}
	lang, known := languageNamed(label)
	switch {
	case label == "!":
		lang = shell
	case label == "":
		lang = guessLanguage(src[start:end])
	case !known || lang == markdown:
		lang = data
	}
	return region{start, end, lang, true}
}

// regionAt returns the code that an offset lies in, or nil in prose.
func (l *layer) regionAt(offset int) *region {
	i := sort.Search(len(l.regions), func(i int) bool { return l.regions[i].end > offset })
	if i == len(l.regions) || l.regions[i].start > offset {
		return nil
	}
	return &l.regions[i]
}

// checkHeader looks for hooks, which some clients run without asking the model.
func (l *layer) checkHeader() {
	limit := int(skill.DefaultLimits().HeaderBytes)
	start := l.lower[:min(len(l.lower), limit)]
	if !strings.HasPrefix(strings.TrimSpace(start), "---") {
		return
	}
	if end := strings.Index(start, "\n---"); end >= 0 {
		start = start[:min(len(start), end+len("\n---\n"))]
	}
	if !strings.Contains(start, "hooks") {
		return
	}
	if h, err := header.Parse(l.plain.text[:len(start)], limit); err == nil && !h.Root.Get("hooks").IsNull() {
		at := l.plain.startOf(h.Line(h.Root.Field("hooks").Key))
		l.report(headerHooks, at, at)
	}
}
