package scan

import (
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	indexBlock = 1024 // bytes of text for each entry of a lineIndex
	lineReach  = 1024 // how far from an offset its line is looked at, however long the line is
	maxExcerpt = 160
)

// A lineIndex finds line numbers in constant time, with little memory.
type lineIndex struct {
	text           string
	newlinesBefore []int // for each block of the text; made on first need
}

func (l *lineIndex) build() {
	if l.newlinesBefore != nil {
		return
	}

	l.newlinesBefore = make([]int, len(l.text)/indexBlock+1)
	for i := 1; i < len(l.newlinesBefore); i++ {
		previous := l.text[(i-1)*indexBlock : i*indexBlock]
		l.newlinesBefore[i] = l.newlinesBefore[i-1] + strings.Count(previous, "\n")
	}
}

// lineAt returns the number of the line that holds an offset, from 1.
func (l *lineIndex) lineAt(offset int) int {
	l.build()
	block := offset / indexBlock
	return 1 + l.newlinesBefore[block] + strings.Count(l.text[block*indexBlock:offset], "\n")
}

// startOf returns the offset at which a line starts.
func (l *lineIndex) startOf(line int) int {
	l.build()
	newlines := line - 1
	block := max(sort.SearchInts(l.newlinesBefore, newlines)-1, 0)

	offset := block * indexBlock
	for range newlines - l.newlinesBefore[block] {
		offset += strings.IndexByte(l.text[offset:], '\n') + 1
	}
	return offset
}

// lineAround returns the bounds of the line at an offset, cut at lineReach on either side.
func lineAround(s string, offset int) (start, end int) {
	start = max(offset-lineReach, 0)
	end = min(offset+lineReach, len(s))

	// IndexByte is much quicker than LastIndexByte at finding that there is no line end.
	if strings.IndexByte(s[start:offset], '\n') >= 0 {
		start += strings.LastIndexByte(s[start:offset], '\n') + 1
	}
	if i := strings.IndexByte(s[offset:end], '\n'); i >= 0 {
		end = offset + i
	}
	return start, end
}

// excerptAt returns the line at an offset. Of a long line it returns a part that starts near the offset.
func excerptAt(s string, offset int) string {
	const lead = 40

	start, end := lineAround(s, offset)
	var prefix, suffix string
	if end-start > maxExcerpt && offset-start > lead {
		prefix = "…"
		start = offset - lead
		for start < offset && !utf8.RuneStart(s[start]) {
			start++
		}
	}
	if end-start > maxExcerpt {
		suffix = "…"
		end = start + maxExcerpt
		for end > start && !utf8.RuneStart(s[end]) {
			end--
		}
	}
	return prefix + spellOut(strings.TrimSpace(s[start:end])) + suffix
}

// sentenceAround returns the bounds of the sentence at an offset, cut short if they are far.
func sentenceAround(s string, offset int) (start, end int) {
	const reach = 200

	start = offset
	for start > max(offset-reach, 0) && !endsSentence(s, start-1) {
		start--
	}
	end = offset
	for end < min(offset+reach, len(s)) && !endsSentence(s, end) {
		end++
	}
	return start, end
}

// endsSentence reports whether a sentence ends at s[i]. A line end does so only before
// a blank line or a new Markdown block.
func endsSentence(s string, i int) bool {
	const fullStop = "。"

	switch s[i] {
	case '.', '!', '?':
		return i+1 == len(s) || s[i+1] == ' ' || s[i+1] == '\n'
	case '\n':
		return i+1 == len(s) || isOneOf(s[i+1], "\n-*|#`0123456789")
	}
	return s[i] == fullStop[0] && strings.HasPrefix(s[i:], fullStop)
}
