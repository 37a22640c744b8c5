package words

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

// functionWords are the commonest words of English, Spanish, French and Russian, without accents.
// Those that are also names in computing, such as go, c, r and ai, are not here.
var functionWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a about after all also am an and any are as at be because been before being both but by can could did do
		does doing don
		each for from had has have having he her here him his how i if in into is it its itself just ll m me
		more most must my no nor not of on once only or other our own please re s same shall she should so some such t
		than that the their them then there these they this those through to too until us ve very was we were what when
		where which while who whom whose why will with would you your
		al como con cuando de del el en es esta este la las lo los mi para por que se su sus un una y
		au aux avec ce ces cette dans des du elle est et il j je l le les ma mes mon ne nous ou par pas pour qu quand
		qui sur une vous votre
		а в во для до же за и из или к как ко ли мне мы на не но о об от по при с со у что это я`) {
		set[word] = true
	}
	return set
})

// romanceEndings are those of Spanish and French that the English stemmer
// leaves, longest first. It already takes -s, -er and -e.
var romanceEndings = []string{"ando", "ado", "ada", "ido", "ida", "ar", "ir", "ez", "a", "o"}

// respellings turn other Spanish and French endings into endings that the English stemmer knows.
var respellings = []struct{ from, to string }{
	{"ciones", "tion"},
	{"cion", "tion"},
	{"eaux", "eau"},
	{"aux", "al"},
	{"dades", "dad"},
}

// An ending is changed or cut only if this many letters stay, so that short English words are not joined.
const (
	minRespelledStem = 3
	minRomanceStem   = 5
)

// stem returns a folded word's stem, or "" for a function word.
func stem(word string) string {
	if functionWords()[word] {
		return ""
	}

	first, _ := utf8.DecodeRuneInString(word)
	if unicode.Is(unicode.Cyrillic, first) {
		env := snowballstem.NewEnv(word)
		russian.Stem(env)
		return env.Current()
	}
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}

	env := snowballstem.NewEnv(respell(word))
	english.Stem(env)
	return trimRomanceEnding(env.Current())
}

func respell(word string) string {
	for _, respelling := range respellings {
		rest, ok := strings.CutSuffix(word, respelling.from)
		if ok && len(rest) >= minRespelledStem {
			return rest + respelling.to
		}
	}
	return word
}

func trimRomanceEnding(word string) string {
	for _, ending := range romanceEndings {
		rest, ok := strings.CutSuffix(word, ending)
		if ok && len(rest) >= minRomanceStem {
			return rest
		}
	}
	return word
}
