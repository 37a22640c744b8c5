package curator

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A PlanChangedError refuses a pass whose plan is not the one that its preview showed.
type PlanChangedError struct {
	Now *Report // what the pass would do now
}

func (e *PlanChangedError) Error() string {
	var steps []string
	for _, action := range e.Now.Changes() {
		steps = append(steps, action.Action+" "+action.Name)
	}

	const mostNamed = 20
	plan := "change nothing"
	if len(steps) > 0 {
		plan = text.ShortList(steps, mostNamed)
	}
	return "nothing was changed, because the plan or its skills have changed since the preview; it would now " + plan
}

// FaultKind implements [fault.Error].
func (*PlanChangedError) FaultKind() fault.Kind { return fault.Conflict }

// Changes returns the actions that change a skill, without those that are held back or only explain.
func (r *Report) Changes() []*Action {
	isIdle := func(action *Action) bool { return action.Action == Keep || action.Status == Held }
	return slices.DeleteFunc(slices.Clone(r.Actions), isIdle)
}

// seal gives a finished plan its digest, and fails if the options expect another.
// The digest leaves out the reasons, since those count days and so change by themselves.
func (r *Report) seal(opts Options) error {
	var lines []string
	for _, action := range r.Actions {
		if action.skill != nil && action.skill.surveyed != nil {
			action.From = action.skill.surveyed.Tree
		}
		if action.Action != Keep {
			fields := []string{action.Name, action.Action, action.Status, action.From, action.Path, action.Tree}
			lines = append(lines, fmt.Sprintf("%q", fields))
		}
	}
	slices.Sort(lines)

	const digestBytes = 16
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %d\n%s", r.Kind, r.Path, r.ReturnsTo, strings.Join(lines, "\n")))
	r.Digest = fmt.Sprintf("%x", sum[:digestBytes])

	if opts.Digest != "" && opts.Digest != r.Digest {
		return &PlanChangedError{Now: r}
	}
	return nil
}
