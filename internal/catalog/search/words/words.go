// Package words turns text into the terms that search compares. Letter case,
// accents and inflection do not change a term. No language is detected, so a
// query and a document agree however short or mixed either is.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Term is the hash of a word's stem. Stop stands for every function word.
type Term uint64

// Stop is the term of words such as "the", which say nothing of a topic.
const Stop Term = 0

// maxWord is the length in bytes past which a word is a hash or encoded data.
const maxWord = 48

// A Splitter remembers the stems that it has made, so one should serve for many
// texts. It is not safe for concurrent use.
type Splitter struct {
	stems map[uint64]Term // by the hash of the word
	folds map[rune]string
	word  []byte // the word being read, folded
	run   []rune // the characters being read of a script that is written without spaces
}

// NewSplitter returns an empty splitter.
func NewSplitter() *Splitter {
	return &Splitter{stems: map[uint64]Term{}, folds: map[rune]string{}}
}

// Append adds the terms of s to terms, in order, without function words.
func (sp *Splitter) Append(terms []Term, s string) []Term {
	for i := 0; i < len(s); {
		if s[i] < utf8.RuneSelf {
			terms = sp.endRun(terms)
			terms, i = sp.readASCII(terms, s, i)
			continue
		}

		// An accent that would compose with an ASCII letter is dropped anyway.
		end := i
		for end < len(s) && s[end] >= utf8.RuneSelf {
			end++
		}
		for _, r := range norm.NFKC.String(s[i:end]) {
			terms = sp.readRune(terms, r)
		}
		i = end
	}
	return sp.endRun(sp.endWord(terms))
}

// lowered has each ASCII letter in lower case, each digit, and 0 for the rest.
var lowered = func() (table [256]byte) {
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyz0123456789") {
		table[c] = c
		table[unicode.ToUpper(rune(c))] = c
	}
	return table
}()

// readASCII reads s from i for as long as it is ASCII, and returns where that ends.
// Most text passes through here, so the word is kept in a local variable.
func (sp *Splitter) readASCII(terms []Term, s string, i int) ([]Term, int) {
	word := sp.word
	for ; i < len(s); i++ {
		c := s[i]
		if lower := lowered[c]; lower != 0 {
			word = append(word, lower)
			continue
		}
		if c >= utf8.RuneSelf {
			break
		}
		if len(word) == 0 {
			continue
		}

		if (c == '+' || c == '#') && isLanguage(append(word, c)) {
			word = append(word, c)
			continue
		}
		terms = sp.appendWord(terms, word)
		word = word[:0]
	}
	sp.word = word
	return terms, i
}

// isLanguage reports whether a word is, or starts, the name of a programming language with a sign in it.
func isLanguage(word []byte) bool {
	switch string(word) {
	case "c+", "c++", "c#", "f#":
		return true
	}
	return false
}

// readRune reads one character of normalised text.
func (sp *Splitter) readRune(terms []Term, r rune) []Term {
	switch {
	case r < utf8.RuneSelf:
		terms = sp.endRun(terms)
		terms, _ = sp.readASCII(terms, string(r), 0)
	case isUnspaced(r):
		terms = sp.endWord(terms)
		sp.run = append(sp.run, r)
	case isAccent(r):
		// An accent neither adds to a word nor ends it.
	case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
		terms = sp.endRun(terms)
		sp.word = append(sp.word, sp.fold(r)...)
	default:
		terms = sp.endWord(terms)
		terms = sp.endRun(terms)
	}
	return terms
}

// isAccent reports whether r is a combining accent, or a soft hyphen or variation selector, which are as silent.
func isAccent(r rune) bool {
	return 0x300 <= r && r <= 0x36F || r == 0xAD || 0xFE00 <= r && r <= 0xFE0F
}

// plainLetters replaces the letters that do not decompose into a plain letter and an accent.
var plainLetters = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ",
)

// Unaccent returns lower-case text without its accents.
func Unaccent(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}

	dropAccent := func(r rune) rune {
		if isAccent(r) {
			return -1
		}
		return r
	}
	return plainLetters.Replace(strings.Map(dropAccent, norm.NFD.String(s)))
}

// fold returns a letter in lower case and without its accents.
func (sp *Splitter) fold(r rune) string {
	folded, known := sp.folds[r]
	if known {
		return folded
	}

	folded = string(unicode.ToLower(r))
	if folded != "й" { // that is a letter of its own, and Russian endings depend on it
		folded = Unaccent(folded)
	}
	sp.folds[r] = folded
	return folded
}

// endWord appends the term of the word read so far.
func (sp *Splitter) endWord(terms []Term) []Term {
	word := sp.word
	sp.word = word[:0]
	return sp.appendWord(terms, word)
}

// appendWord appends a folded word's term, unless the word is a function word or too long.
func (sp *Splitter) appendWord(terms []Term, word []byte) []Term {
	if len(word) == 0 || len(word) > maxWord {
		return terms
	}

	key := hash(word)
	term, known := sp.stems[key]
	if !known {
		if stem := stem(string(word)); stem != "" {
			term = Term(hash(stem))
		}
		sp.stems[key] = term
	}
	if term == Stop {
		return terms
	}
	return append(terms, term)
}

// hash is FNV-1a with a final mix. It is stored, so it must never vary by process.
func hash[S string | []byte](s S) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	h = (h ^ h>>32) * 0x9E3779B97F4A7C15
	return max(h^h>>29, 1)
}
