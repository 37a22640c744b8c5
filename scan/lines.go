package scan

import (
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	lineBlock = 1024
	// reach is how far from a place its line is looked at, however long that is.
	reach      = 1024
	maxExcerpt = 160
)

// lines finds line numbers in constant time, with little memory.
type lines struct {
	text   string
	before []int // the line ends before each block; made on first need
}

func (l *lines) index() {
	if l.before != nil {
		return
	}
	l.before = make([]int, len(l.text)/lineBlock+1)
	for i := 1; i < len(l.before); i++ {
		l.before[i] = l.before[i-1] + strings.Count(l.text[(i-1)*lineBlock:i*lineBlock], "\n")
	}
}

func (l *lines) numberAt(offset int) int {
	l.index()
	block := offset / lineBlock
	return 1 + l.before[block] + strings.Count(l.text[block*lineBlock:offset], "\n")
}

func (l *lines) startOf(number int) int {
	l.index()
	block := max(sort.SearchInts(l.before, number-1)-1, 0)
	at := block * lineBlock
	for range number - 1 - l.before[block] {
		at += strings.IndexByte(l.text[at:], '\n') + 1
	}
	return at
}

// lineAround returns the bounds of the line at an offset, within reach.
func lineAround(s string, offset int) (start, end int) {
	start, end = max(offset-reach, 0), min(offset+reach, len(s))
	if strings.IndexByte(s[start:offset], '\n') >= 0 { // which is much the quicker, when there is none
		start += strings.LastIndexByte(s[start:offset], '\n') + 1
	}
	if i := strings.IndexByte(s[offset:end], '\n'); i >= 0 {
		end = offset + i
	}
	return start, end
}

// excerptAt returns the line at an offset, or the part of it that starts near there.
func excerptAt(s string, offset int) string {
	const lead = 40
	start, end := lineAround(s, offset)
	prefix, suffix := "", ""
	if end-start > maxExcerpt && offset-start > lead {
		start, prefix = offset-lead, "…"
		for start < offset && !utf8.RuneStart(s[start]) {
			start++
		}
	}
	if end-start > maxExcerpt {
		end, suffix = start+maxExcerpt, "…"
		for end > start && !utf8.RuneStart(s[end]) {
			end--
		}
	}
	return prefix + spellOut(strings.TrimSpace(s[start:end])) + suffix
}

// sentenceAround returns the bounds of the sentence at an offset, if they are near.
func sentenceAround(s string, offset int) (start, end int) {
	const longest = 200 // on either side
	ends := func(i int) bool {
		switch s[i] {
		case '.', '!', '?':
			return i+1 == len(s) || s[i+1] == ' ' || s[i+1] == '\n'
		case '\n':
			return i+1 == len(s) || strings.IndexByte("\n-*|#`0123456789", s[i+1]) >= 0
		}
		return s[i] == "。"[0] && strings.HasPrefix(s[i:], "。")
	}
	for start = offset; start > max(offset-longest, 0) && !ends(start-1); {
		start--
	}
	for end = offset; end < min(offset+longest, len(s)) && !ends(end); {
		end++
	}
	return start, end
}
