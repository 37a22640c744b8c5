package words

import (
	"strings"
	"unicode"
)

// isUnspaced reports whether r is of a script whose words would take a
// dictionary to find. Pairs of neighbouring characters stand in for them.
func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

func isHiragana(r rune) bool { return 0x3040 <= r && r <= 0x309F }

// grammarKana are the commonest pairs in Japanese endings and particles.
const grammarKana = "する して した しま ます です ださ くだ さい てく たい ため など から まで こと もの れる れた ない いる ある いて てい きる でき され るた めの めに つい につ"

// endRun splits a run where hiragana starts or ends, which in Japanese is
// roughly where the grammar does.
func (sp *Splitter) endRun(terms []Term) []Term {
	run := sp.run
	sp.run = sp.run[:0]
	for start, end := 0, 0; start < len(run); start = end {
		kana := isHiragana(run[start])
		for end < len(run) && isHiragana(run[end]) == kana {
			end++
		}
		piece := run[start:end]
		if kana && len(piece) <= 2 && len(piece) < len(run) {
			continue // a particle or an ending
		}
		if len(piece) == 1 && !kana {
			terms = append(terms, Term(hash(string(piece))))
		}
		for i := 1; i < len(piece); i++ {
			pair := string(piece[i-1 : i+1])
			if !kana || !strings.Contains(grammarKana, pair) && !strings.Contains(pair, "を") {
				terms = append(terms, Term(hash(pair)))
			}
		}
	}
	return terms
}

// AppendIdeographs adds a term for each Han character of s, which lets a query
// of one character find it.
func AppendIdeographs(terms []Term, s string) []Term {
	for _, r := range s {
		if r >= 0x2E80 && unicode.Is(unicode.Han, r) {
			terms = append(terms, Term(hash(string(r))))
		}
	}
	return terms
}
