package knack

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skill"
)

// An Agent is one model's view of a library. Apart from [Agent.Menu] and
// [Agent.Resolve], which are for people, nothing that it returns includes a
// user-only skill, so all of it may be shown to the model.
type Agent struct {
	app     *app.App
	id      string
	catalog *catalog.Catalog
	session *tools.Session // outside a Conversation, all that the agent does is one
}

func newAgent(a *app.App, id string, c *catalog.Catalog) *Agent {
	return &Agent{a, id, c, &tools.Session{Catalog: c}}
}

// Index returns the <available_skills> block for a system prompt, or "" if
// there is nothing to list. It stays within its budget, and is the same text
// for as long as the skills are, so it does not spoil a prompt cache.
func (a *Agent) Index(ctx context.Context) (string, error) {
	a.app.Active(a.id)
	view, err := a.catalog.View(ctx)
	if err != nil {
		return "", err
	}
	return view.Index(nil).Text, nil
}

// A Summary is a skill without its procedure.
type Summary struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Missing     []string `json:"missing"` // requirements that this machine lacks
	// Trust is local, official, reviewed or community. The description of a
	// community skill is a stranger's text, and is not marked as such here.
	Trust string `json:"trust"`
}

// Skills lists the agent's skills by name.
func (a *Agent) Skills(ctx context.Context) ([]Summary, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	check := view.Checker()
	summaries := make([]Summary, 0, len(view.Skills))
	for s := range view.Visible(catalog.Model) {
		summaries = append(summaries, summarize(s, check))
	}
	return summaries, nil
}

// Search returns up to limit skills for any text, from a keyword to a whole
// task, best first. A text that matches no skill gives none. The first search
// reads every skill; under [WithHome], what it learns serves later processes.
func (a *Agent) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	if limit < 1 {
		return nil, fmt.Errorf("the limit of a search must be at least 1, not %d", limit)
	}
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	found, _, err := view.Search(ctx, query, catalog.Model, limit)
	if err != nil {
		return nil, err
	}
	check := view.Checker()
	matches := make([]Match, len(found))
	for i, m := range found {
		matches[i] = Match{summarize(m.Skill, check), m.Score}
	}
	return matches, nil
}

// A Match is a skill that a search found.
type Match struct {
	Summary
	// Score is above zero, and compares only with those of the same search.
	Score float64 `json:"score"`
}

func summarize(s *catalog.Skill, check *catalog.Checker) Summary {
	return Summary{s.Name, s.Description, check.Missing(s.Requires).Names(), string(s.Trust())}
}

// Load returns a skill as the load_skill tool gives it. For an unknown name the
// error suggests near ones, and is [io/fs.ErrNotExist].
func (a *Agent) Load(ctx context.Context, name string) (string, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return "", err
	}
	loaded, err := view.Load(name, catalog.Model)
	if err != nil {
		return "", err
	}
	view.Used(loaded)
	a.app.Active(a.id)
	return loaded.Text(), a.session.Read(ctx, loaded)
}

// Pin returns an agent that has exactly the referenced skills. It fails if one
// is missing, or with [skill.ErrChanged] if one has other content, and so does
// any later load of a skill that has changed since.
func (a *Agent) Pin(ctx context.Context, refs []skill.Ref) (*Agent, error) {
	pinned, err := a.catalog.Pin(ctx, refs)
	if err != nil {
		return nil, err
	}
	return newAgent(a.app, a.id, pinned), nil
}

// Warnings returns what an operator should hear of: unknown settings, loads
// that were not recorded, and skills that were skipped because they cannot be read.
// Unlike the rest of an agent's answers they are for a log, not for the model.
func (a *Agent) Warnings(ctx context.Context) ([]string, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	warnings := slices.Concat(a.app.Warnings, a.app.Notices(), a.app.UsageWarnings())
	for _, p := range view.Problems {
		warnings = append(warnings, p.String())
	}
	return warnings, nil
}
