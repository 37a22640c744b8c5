package learn

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// callOf reads a tool's name, or <skill for a load, !skill for a user-only one, >skill for
// a save and *skill for a run of its script. A trailing - is a failure.
func callOf(word string) Call {
	word, failed := strings.CutSuffix(word, "-")
	c := Call{Tool: word, Failed: failed}
	if kind, special := map[byte]Kind{'<': Consult, '!': Consult, '>': Keep, '*': Work}[word[0]]; special {
		c.Kind, c.Skill, c.UserOnly = kind, word[1:], word[0] == '!'
	}
	return c
}

func TestOfferRules(t *testing.T) {
	for _, c := range []struct{ why, turns, want string }{
		{"nothing", "", "-"},
		{"a quick look-up", "a b a", "-"},
		{"four over two", "a a a b", "save"},
		{"a retry loop", "a a a a a a a a", "-"},
		{"failures do not count", "a b a b- a-", "-"},
		{"nor do their tools", "a a a a b-", "-"},
		{"nor do they spoil it", "a- a b- b a b", "save"},
		{"a skill first", "<x a b a b", "-"},
		{"a skill last", "a b a b <x", "-"},
		{"a load that failed", "<x- a b a b", "-"},
		{"a skill's script", "*x a b a b", "-"},
		{"calls of two turns", "a b | a b", "- -"},
		{"last turn's skill", "<x | a b a b", "- save"},
		{"saved in the turn", "a b a b >x", "-"},
		{"a save that was declined", "a b a b >x-", "-"},

		{"a failure after a read", "<x a-", "x"},
		{"however it ends", "<x a- a b a b", "x"},
		{"a failure before it", "a- <x a", "-"},
		{"a failure after a failed read", "<x- a-", "-"},
		{"a failed load is no step", "<x <y-", "-"},
		{"the last read", "<x <y a-", "y"},
		{"the last that a failure follows", "<x a- <y a", "x"},
		{"its own script", "*x-", "x"},
		{"a failure in the next turn", "<x | a-", "- -"},
		{"corrected in the turn", "<x a- >x", "-"},
		{"a user-only skill", "<x !y a- a b a b", "-"},

		{"once", "a b a b | a b a b | c d c d", "save - -"},
		{"once for each skill", "<x a- | <x a- | <y a- | a b a b", "x - y save"},
		{"again once it was taken up", "a b a b | >x | c d c d", "save - save"},
		{"and so for a correction", "<x a- | >x | <x a-", "x - x"},
		{"but not once it was declined", "a b a b | >x- | c d c d", "save - -"},
	} {
		var o Observer
		var got []string
		for turn := range strings.SplitSeq(c.turns, "|") {
			if note := o.Begin("", false); (note != "") != (len(got) > 0 && got[len(got)-1] != "-") {
				t.Errorf("%s: after %v the note is %q", c.why, got, note)
			}
			for word := range strings.FieldsSeq(turn) {
				o.Observe(callOf(word))
			}
			switch offer, _ := o.End("", true); {
			case offer == nil:
				got = append(got, "-")
			case offer.Skill == "":
				got = append(got, "save")
			default:
				got = append(got, offer.Skill)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q gave %v, want %s", c.why, c.turns, got, c.want)
		}
	}
}

func TestATurnThatDoesNotEnd(t *testing.T) {
	o := Observer{Note: "An offer."}
	o.Begin("Yes.", true)
	o.Observe(callOf("!x"))
	note := o.Begin("Go on.", true)
	o.Observe(callOf("a"))
	if _, turn := o.End("", true); note != "An offer." || turn != nil {
		t.Errorf("the note is %q, and a user-only skill's turn %v", note, turn)
	}
}

func TestARecordedTurnIsMaskedAndBounded(t *testing.T) {
	token := "ghp_" + strings.Repeat("Ab1", 12)
	var o Observer
	o.Begin(strings.Repeat("x ", 490)+token, true)
	for range 100 {
		o.Observe(Call{Tool: "sh", Arguments: []byte(`{"code":"login\n` + token + `","env":{"password":"open sesame"},"args":["--token","abc123"]}`)})
	}
	_, turn := o.End("Used "+token, false)
	got := turn.String()
	if testkit.WantText(t, got, "login"); len(turn.Steps) != mostSteps || strings.Contains(got, "Ab1") || strings.Contains(got, "sesame") || strings.Contains(got, "abc123") {
		t.Errorf("recorded:\n%s", got)
	}
}
