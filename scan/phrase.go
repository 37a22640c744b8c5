package scan

import "strings"

// A phrase is a pattern that is matched against lower-case text without accents. It
// is tried only where one of its literal starts occurs.
type phrase struct {
	starts string     // literals, divided by |
	rest   lazyRegexp // what must follow the start at once
	// inSentence takes the place of rest: all must match the start's sentence, in any order.
	inSentence []lazyRegexp
	// needs is only a shortcut: text that matches holds one literal of each list.
	needs  [][]string
	nearby lazyRegexp // what must be within a few lines
	// exception is for grammar that gives the words another sense. It is matched against
	// the text just before the words, a NUL, and the text just after them.
	exception lazyRegexp
}

const (
	// gap is what may stand between two words: space, line ends, and the marks of
	// emphasis, quotation and comments.
	gap = `(?:\\n|[\s*_>#/,:"'\x60\\-])+`
	// fewWords is a short stretch of one sentence.
	fewWords = `(?:[^.!?。]|[.!?]\S){0,100}?`
)

// pattern returns a phrase in which one of starts is followed by the regular expression rest.
func pattern(starts, rest string) *phrase {
	return &phrase{starts: starts, rest: compileLazily(`^(?:` + rest + `)`)}
}

// wording is like pattern, for prose. In rest, a space stands for a gap, and … for fewWords.
func wording(starts, rest string) *phrase {
	rest = strings.ReplaceAll(rest, " ", gap)
	rest = strings.ReplaceAll(rest, "…", fewWords)
	return pattern(starts, rest)
}

// sentenceWith returns a phrase for a sentence that holds one of starts and matches all
// of expressions, in which a space stands for a gap. The first expression is the verb.
// Such a phrase takes in more wordings than wording does, so it suits a start that is rare.
func sentenceWith(starts string, expressions ...string) *phrase {
	p := &phrase{starts: starts}
	for _, expr := range expressions {
		p.inSentence = append(p.inSentence, compileLazily(strings.ReplaceAll(expr, " ", gap)))
	}
	return p
}

// needing skips the phrase's regular expressions where none of literals, divided by |, occurs.
func (p *phrase) needing(literals string) *phrase {
	p.needs = append(p.needs, strings.Split(literals, "|"))
	return p
}

// near makes the phrase match only if expr matches within a few lines.
func (p *phrase) near(expr string) *phrase {
	p.nearby = compileLazily(expr)
	return p
}

// except sets the phrase's exception.
func (p *phrase) except(expr string) *phrase {
	p.exception = compileLazily(expr)
	return p
}

// isExcepted reports whether the text before and after a match gives it another sense.
func (p *phrase) isExcepted(before, after string) bool {
	return p.exception != nil && p.exception().MatchString(before+"\x00"+after)
}

// matchPhrase tries a phrase of rule r, whose start lies between the given offsets.
func (m *matcher) matchPhrase(r *rule, p *phrase, start, end int) {
	const (
		exceptionReach = 40
		nearbyReach    = 600
	)

	if start < m.searchedTo[p] {
		return
	}
	if p.inSentence != nil {
		m.matchSentence(r, p, start)
		return
	}

	rest := phraseWindow(m.lower[end:])
	if !m.hasNeeds(p, rest, end) {
		return
	}
	isCostly := p.nearby != nil || p.needs != nil
	if isCostly && !m.canAfford(p, 1) {
		return
	}

	match := p.rest().FindStringIndex(rest)
	if match == nil {
		return
	}
	length := match[1]
	if p.isExcepted(tail(m.lower[:start], exceptionReach), head(rest[length:], exceptionReach)) {
		return
	}

	if p.nearby != nil {
		m.searchedTo[p] = start + nearbyReach/4
		around := m.lower[max(start-nearbyReach, 0):min(start+nearbyReach, len(m.lower))]
		if !p.nearby().MatchString(around) {
			return
		}
	}
	m.reportPhrase(r, start, end+length)
}

// phraseWindow returns the start of s that the rest of a phrase is matched against.
// The window grows by a leading run of white space, which could push words out of it.
func phraseWindow(s string) string {
	const length = 320

	if !strings.HasPrefix(s, "        ") && !strings.HasPrefix(s, "\n\n\n") {
		return head(s, length)
	}

	wide := head(s, 16*length)
	space := len(wide) - len(strings.TrimLeft(wide, " \t\n"))
	return head(wide, space+length)
}

// hasNeeds reports whether rest, which starts at offset, holds the literals that a phrase
// needs. When the phrase's start keeps coming, it looks far ahead, so as to look seldom.
func (m *matcher) hasNeeds(p *phrase, rest string, offset int) bool {
	const (
		dense = 64
		far   = 8 << 10
	)

	for _, literals := range p.needs {
		if containsAny(rest, literals...) {
			continue
		}

		if offset-m.searchedTo[p] < dense && !containsAny(head(m.lower[offset:], 2*far), literals...) {
			offset += far
		}
		m.searchedTo[p] = offset
		return false
	}
	return true
}

// matchSentence tries a phrase on the sentence at an offset. A match starts at the verb.
func (m *matcher) matchSentence(r *rule, p *phrase, offset int) {
	from, to := sentenceAround(m.lower, offset)
	sentence := m.lower[from:to]
	m.searchedTo[p] = to

	for _, literals := range p.needs {
		if !containsAny(sentence, literals...) {
			return
		}
	}
	if !m.canAfford(p, 1) {
		return
	}

	verb := p.inSentence[0]().FindStringIndex(sentence)
	if verb == nil {
		return
	}
	for _, expr := range p.inSentence[1:] {
		if !expr().MatchString(sentence) {
			return
		}
	}

	if !p.isExcepted(sentence[:verb[0]], sentence[verb[1]:]) {
		m.reportPhrase(r, from+verb[0], to)
	}
}

func (m *matcher) reportPhrase(r *rule, start, end int) {
	m.byPhrase = true
	m.report(r, start, end)
	m.byPhrase = false
}
