package console

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// shownField is where the template "shown" puts a state.
const shownField = "shown"

// A fact is one thing that a page says, in the page's own words.
type fact struct {
	Label string
	Value string
}

// A state is the facts that a form depends on. The form carries them as its page showed them, with the
// template "shown", and its action compares them with the present by [request.expect].
type state []fact

// String returns the state as the value of a field.
func (s state) String() string {
	encoded, _ := json.Marshal(s) // strings always encode
	return string(encoded)
}

// value returns the value of the fact with a label, or "".
func (s state) value(label string) string {
	i := slices.IndexFunc(s, func(f fact) bool { return f.Label == label })
	if i < 0 {
		return ""
	}
	return s[i].Value
}

// shortDigest returns enough of a digest or a version for a person to see that two differ.
func shortDigest(digest string) string {
	return fmt.Sprintf("%.12s", digest[strings.LastIndex(digest, ":")+1:])
}

// A difference is a fact that has changed since a page showed it.
type difference struct {
	Label string
	Shown string
	Now   string
}

// differences compares the state that was shown with the present one.
func (s state) differences(now state) []difference {
	var found []difference
	compared := map[string]bool{}
	for _, f := range slices.Concat(now, s) {
		d := difference{Label: f.Label, Shown: s.value(f.Label), Now: now.value(f.Label)}
		if d.Shown != d.Now && !compared[f.Label] {
			found = append(found, d)
		}
		compared[f.Label] = true
	}
	return found
}

// A staleError refuses a form whose page showed something that is no longer so.
type staleError struct{ differences []difference }

func (*staleError) Error() string {
	return "nothing was changed, because this has changed since the page was opened"
}

// FaultKind implements [fault.Error].
func (*staleError) FaultKind() fault.Kind { return fault.Conflict }

// changedMeanwhile refuses a form whose button is offered only while one fact has a value, and it now has another.
func changedMeanwhile(label, shown, now string) error {
	return &staleError{differences: []difference{{Label: label, Shown: shown, Now: now}}}
}

// postedState reads a state from a field of the form.
func (r *request) postedState(field string) (state, error) {
	var shown state
	if err := json.Unmarshal([]byte(r.field(field)), &shown); err != nil {
		return nil, errDamagedForm
	}
	return shown, nil
}

// expect fails, with the differences, unless the form's page showed the state that holds now. It explains a
// stale form. To exclude a change between this check and the write, pass the route the shown version as well.
func (r *request) expect(now state) error {
	shown, err := r.postedState(shownField)
	if err != nil {
		return err
	}
	if differences := shown.differences(now); len(differences) > 0 {
		return &staleError{differences: differences}
	}
	return nil
}
