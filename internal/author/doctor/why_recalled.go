package doctor

import "fmt"

// explainRecalled tells of each recalled skill that the name could mean, and reports whether there is one.
func (q *inquiry) explainRecalled(level Level) bool {
	recalled := q.view.RecalledNamed(q.Name)
	for _, r := range recalled {
		message := fmt.Sprintf("no agent may have the %s skill at %s: %s", r.Tier, r.Location(), r.Why())
		q.add("recalled", level, message, "only an admin can lift that: "+r.Recall.LiftCommand())
	}
	return len(recalled) > 0
}
