package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
)

// An Explanation says why an agent can or cannot use a skill.
type Explanation struct {
	Name   string  `json:"name"`
	Found  bool    `json:"found"`
	Usable bool    `json:"usable"` // the model can load it
	Checks []Check `json:"checks"`
}

// An inquiry builds the explanation of one name.
type inquiry struct {
	*Doctor
	Explanation
	agent   string
	catalog *catalog.Catalog
	view    *catalog.View
}

func (q *inquiry) add(topic string, level Level, message, remedy string) {
	q.Checks = append(q.Checks, Check{Topic: topic, Level: level, Message: message, Remedy: remedy})
}

// Why explains one name in an agent's catalog, as that is served to a client. The client may be nil.
func (d *Doctor) Why(
	ctx context.Context, agent string, c *catalog.Catalog, name string, served *client.Client,
) (*Explanation, error) {
	if c.Settings().Disabled {
		return &Explanation{Name: name, Checks: []Check{disabled}}, nil
	}
	view, err := c.Rescan(ctx, name)
	if err != nil {
		return nil, err
	}
	q := &inquiry{Doctor: d, Explanation: Explanation{Name: name}, agent: agent, catalog: c, view: view}

	loaded, err := view.Load(name, catalog.Person)
	if miss, isMissing := errors.AsType[*catalog.NotFoundError](err); isMissing {
		q.explainAbsence(ctx, miss)
		return &q.Explanation, nil
	}
	if err != nil {
		q.add("unreadable", Blocked, err.Error(), "")
		return &q.Explanation, nil
	}

	q.explainSkill(ctx, loaded)
	if loaded.Listed.IsDisabled() {
		return &q.Explanation, q.explainDisabled(ctx, loaded.Listed)
	}
	if loaded.UserOnly {
		q.explainHidden(loaded)
		return &q.Explanation, nil
	}
	return &q.Explanation, q.explainIndex(ctx, loaded.Listed, served)
}

func (q *inquiry) explainSkill(ctx context.Context, loaded *catalog.Loaded) {
	s := loaded.Listed
	q.Name = loaded.Name
	q.Found = true
	q.Usable = !loaded.UserOnly && !s.IsDisabled()

	q.add("found", OK, fmt.Sprintf("%s (%s, %s)", s.Location(), s.Tier, loaded.Trust), "")
	if loaded.Trust == catalog.Community {
		message := s.WhyThirdParty() + ", and has not been reviewed, so the model gets it marked as untrusted"
		q.add("trust", Warning, message, reviewCommand(s))
	}
	q.explainRollout(s)
	q.explainInstall(s)
	q.explainWithheld(Warning)
	q.explainRecalled(Warning)
	q.explainAge(ctx, s)
	q.explainUnreadable(Warning)
	q.explainShadows(s)
	q.explainRepairs(loaded)
	q.explainNeeds(loaded)
	q.explainTests(ctx, s)
}

// explainWithheld tells of each withheld skill that the name could mean, and reports whether there is one.
func (q *inquiry) explainWithheld(level Level) bool {
	first := q.view.FindWithheld(q.Name)
	if first == nil {
		return false
	}

	for _, s := range q.view.Withheld {
		if s.Name == first.Name {
			message := fmt.Sprintf("the %s skill at %s is withheld: %s", s.Tier, s.Location(), s.WhyWithheld())
			q.add("withheld", level, message, reviewCommand(s))
		}
	}
	return true
}

// explainUnreadable tells of each skipped skill that the name could mean, and reports whether there is one.
func (q *inquiry) explainUnreadable(level Level) bool {
	problems := q.view.ProblemsNamed(q.Name)
	for _, problem := range problems {
		finding := author.Unreadable(problem.Reason)
		q.add("unreadable", level, fmt.Sprintf("%s is skipped: %s", problem.Path, finding.Message), finding.Remedy)
	}
	return len(problems) > 0
}

func (q *inquiry) explainAge(ctx context.Context, s *catalog.Skill) {
	if q.Pins(q.agent)[s.Name] {
		q.add("pin", Info, "it is pinned, so the curator leaves it alone and the index gives it room first", "")
		return
	}
	if q.IsStale(ctx, q.agent, s) {
		q.add("stale", Warning, "it has gone unused, and the curator will archive it if that lasts",
			"use it, or: knack pin "+s.Name)
	}
}

func (q *inquiry) explainShadows(s *catalog.Skill) {
	for _, lower := range s.Shadows {
		remedy := "to use both, give one another name"
		if lower.Exposure == catalog.Sandboxed && lower.Trust() == catalog.Community {
			remedy = "a sandbox's skill ranks last until it is reviewed: " + reviewCommand(lower)
		}
		message := fmt.Sprintf("the %s copy at %s is shadowed by this one", lower.Tier, lower.Location())
		q.add("shadowed", Warning, message, remedy)
	}
}

func (q *inquiry) explainRepairs(loaded *catalog.Loaded) {
	for _, warning := range loaded.Warnings {
		q.Checks = append(q.Checks, Check{
			Topic:   "repaired",
			Level:   Warning,
			Message: warning.String(),
			Remedy:  warning.Remedy + "; or try: knack validate --fix " + loaded.Name,
			ByHand:  warning.Remedy,
		})
	}
	if loaded.Summarized {
		message := fmt.Sprintf("it has no description, so its first line stands in: %q", loaded.Description)
		q.add("summary", Warning, message, "add a description that says when to use it")
	}
}

func (q *inquiry) explainNeeds(loaded *catalog.Loaded) {
	checker := q.view.Checker()
	checker.Here = q.AgentIsHere
	missing := checker.Missing(&loaded.Requires)
	for _, need := range missing {
		q.add("needs", Warning, fmt.Sprintf("%s is missing; the skill still loads, with a note", need), remedyFor(need))
	}

	unchecked := checker.Unchecked(&loaded.Requires)
	if len(unchecked) > 0 {
		q.add("needs", Info, "it requires "+unchecked.String()+" where the agent runs, which knack cannot see", "")
	} else if len(missing) == 0 && !loaded.Requires.IsZero() {
		q.add("needs", OK, "all that it requires is here", "")
	}
}

func (q *inquiry) explainHidden(loaded *catalog.Loaded) {
	q.add("hidden", Blocked, "it is user-only, so the model cannot see, find or load it",
		"to show it, remove user_only, disable-model-invocation and allow_implicit_invocation: false")
	for _, gap := range client.HidingGaps(loaded.Skill) {
		q.add("clients", Warning, gap.Message, gap.Remedy)
	}
}
