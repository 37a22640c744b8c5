package scan

import (
	"sort"
	"strings"
)

// A region is code: a whole script, or the inside of a Markdown code block.
// A nil *region stands for prose.
type region struct {
	start, end int
	language   language
	isBlock    bool // a Markdown code block, fenced or indented
}

// isTraced reports whether r is known to be in a language that the tracer follows.
func (r *region) isTraced() bool {
	return r != nil && (r.language == shell || r.language == python || r.language == javaScript)
}

// isCodeBlock reports whether r is a code block in a document.
func (r *region) isCodeBlock() bool {
	return r != nil && r.isBlock
}

// isWholeFile reports whether r is a whole script or data file.
func (r *region) isWholeFile() bool {
	return r != nil && !r.isBlock
}

// regionAt returns the code that an offset lies in, or nil in prose.
func (l *layer) regionAt(offset int) *region {
	i := sort.Search(len(l.regions), func(i int) bool { return l.regions[i].end > offset })
	if i == len(l.regions) || l.regions[i].start > offset {
		return nil
	}
	return &l.regions[i]
}

// regionsOf returns the code in a text, in order.
func regionsOf(src string, lang language) []region {
	if lang != markdown {
		return []region{{start: 0, end: len(src), language: lang}}
	}

	finder := blockFinder{src: src}
	offset := 0
	for line := range strings.Lines(src) {
		finder.readLine(line, offset)
		offset += len(line)
	}
	if finder.fence != "" || finder.indented {
		finder.closeBlock(len(src))
	}
	return finder.blocks
}

// A blockFinder finds the code blocks of a Markdown text, line by line.
type blockFinder struct {
	src        string
	blocks     []region
	afterBlank bool // the last line outside a fenced block was blank

	// The open block, if fence or indented is set.
	fence    string
	indented bool
	label    string
	start    int
}

func (b *blockFinder) readLine(line string, offset int) {
	fence, label := parseFence(line)
	if b.fence == "" {
		b.readUnfencedLine(line, offset, fence != "")
	}
	if fence == "" || !strings.HasPrefix(fence, b.fence) {
		return
	}

	// A labelled fence in a block ends it and starts another: the code in a Markdown example is code too.
	opens := b.fence == "" || label != ""
	if b.fence != "" {
		b.closeBlock(offset)
	}
	if opens {
		b.fence = fence
		b.label = label
		b.start = offset + len(line)
	}
}

// readUnfencedLine finds code that is set off by four spaces or a tab after a blank line.
func (b *blockFinder) readUnfencedLine(line string, offset int, isFence bool) {
	isBlank := line == "\n"
	isIndented := !isFence && (strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"))

	switch {
	case b.indented && !isIndented && !isBlank:
		b.closeBlock(offset)
	case !b.indented && isIndented && b.afterBlank && len(line) > 5 && !isOneOf(line[4], "-*"): // not a list item
		b.indented = true
		b.start = offset
	}
	b.afterBlank = isBlank
}

func (b *blockFinder) closeBlock(end int) {
	lang := blockLanguage(b.label, b.src[b.start:end])
	b.blocks = append(b.blocks, region{start: b.start, end: end, language: lang, isBlock: true})

	b.fence = ""
	b.indented = false
	b.label = ""
}

// parseFence returns the backticks or tildes and the label of a code fence, or "" for any other line.
func parseFence(line string) (fence, label string) {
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

// blockLanguage returns the language of a code block by the first word of its label, or else by its code.
func blockLanguage(label, code string) language {
	if i := strings.IndexAny(label, " \t:,{"); i >= 0 {
		label = label[:i]
	}

	switch label {
	case "":
		return guessLanguage(code)
	case "!": // a block that a client runs as it loads the skill
		return shell
	}

	lang, known := languageNamed(label)
	if !known || lang == markdown {
		return otherLanguage
	}
	return lang
}
