package words

import (
	"strings"
	"unicode"
)

// isUnspaced reports whether r is of a script whose words would take a
// dictionary to find. Pairs of neighbouring characters stand in for those words.
func isUnspaced(r rune) bool {
	const firstThai = 0x0E00 // the other scripts come later
	if r < firstThai {
		return false
	}
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isHiragana(r rune) bool { return 0x3040 <= r && r <= 0x309F }

// grammarKana are the commonest pairs in Japanese endings and particles.
const grammarKana = "する して した しま ます です ださ くだ さい てく たい ため など から まで こと " +
	"もの れる れた ない いる ある いて てい きる でき され るた めの めに つい につ"

// endRun appends the terms of the unspaced characters read so far. It splits them where hiragana
// starts or ends, which in Japanese is roughly where the grammar does.
func (sp *Splitter) endRun(terms []Term) []Term {
	run := sp.run
	sp.run = sp.run[:0]

	for start := 0; start < len(run); {
		isKana := isHiragana(run[start])
		end := start + 1
		for end < len(run) && isHiragana(run[end]) == isKana {
			end++
		}
		piece := run[start:end]
		start = end

		isParticleOrEnding := isKana && len(piece) <= 2 && len(piece) < len(run)
		if !isParticleOrEnding {
			terms = appendPairs(terms, piece, isKana)
		}
	}
	return terms
}

// appendPairs appends a term for each two neighbouring characters, or for a lone character that is no hiragana.
func appendPairs(terms []Term, piece []rune, isKana bool) []Term {
	if len(piece) == 1 && !isKana {
		return append(terms, Term(hash(string(piece))))
	}

	for i := 1; i < len(piece); i++ {
		pair := string(piece[i-1 : i+1])
		isGrammar := isKana && (strings.Contains(grammarKana, pair) || strings.Contains(pair, "を"))
		if !isGrammar {
			terms = append(terms, Term(hash(pair)))
		}
	}
	return terms
}

// AppendIdeographs adds a term for each Han character of s, which lets a query
// of one character find it.
func AppendIdeographs(terms []Term, s string) []Term {
	const firstHan = 0x2E80
	for _, r := range s {
		if r >= firstHan && unicode.Is(unicode.Han, r) {
			terms = append(terms, Term(hash(string(r))))
		}
	}
	return terms
}
