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

// An Agent is one model's view of a library. No method returns a user-only skill,
// so the results may be shown to the model. The exceptions are [Agent.Menu] and
// [Agent.Resolve], which are for people, and [Agent.Warnings], which is for a log.
type Agent struct {
	app     *app.App
	id      string
	catalog *catalog.Catalog
	session *tools.Session // shared by every call that is made outside a Conversation
}

func newAgent(a *app.App, id string, skills *catalog.Catalog) *Agent {
	return &Agent{app: a, id: id, catalog: skills, session: &tools.Session{Catalog: skills}}
}

// Index returns the <available_skills> block for a system prompt, or "" if
// there is nothing to list. The block stays within the index budget. Its text
// changes only when the skills do, so it does not spoil a prompt cache.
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
	// community skill is unreviewed third-party text, and is not marked as such here.
	Trust string `json:"trust"`
}

func summarize(s *catalog.Skill, checker *catalog.Checker) Summary {
	return Summary{
		Name:        s.Name,
		Description: s.Description,
		Missing:     checker.Missing(s.Requires).Names(),
		Trust:       string(s.Trust()),
	}
}

// Skills returns the agent's skills, sorted by name.
func (a *Agent) Skills(ctx context.Context) ([]Summary, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}

	checker := view.Checker()
	summaries := make([]Summary, 0, len(view.Skills))
	for s := range view.Visible(catalog.Model) {
		summaries = append(summaries, summarize(s, checker))
	}
	return summaries, nil
}

// A Match is a skill that a search found.
type Match struct {
	Summary
	// Score is above zero. It can be compared only with scores from the same search.
	Score float64 `json:"score"`
}

// Search returns up to limit skills that fit a query, best first. The query may be
// anything from a keyword to a whole task, and may match no skill. The first search
// reads every skill; with [WithHome], the index that it builds serves later processes.
func (a *Agent) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	if limit < 1 {
		return nil, fmt.Errorf("the limit of a search must be at least 1, not %d", limit)
	}
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	hits, _, err := view.Search(ctx, query, catalog.Model, limit)
	if err != nil {
		return nil, err
	}

	checker := view.Checker()
	matches := make([]Match, len(hits))
	for i, hit := range hits {
		matches[i] = Match{Summary: summarize(hit.Skill, checker), Score: hit.Score}
	}
	return matches, nil
}

// Load returns a skill's text, as the load_skill tool gives it to a model. For an
// unknown name, the error suggests similar names and matches [io/fs.ErrNotExist].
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
	err = a.session.Read(ctx, loaded)
	return loaded.Text(), err
}

// Pin returns an agent that has exactly the referenced skills. Pin fails if a skill
// is missing, or with [skill.ErrChanged] if its content differs from the reference.
// If a skill changes later, loading it fails with the same error.
func (a *Agent) Pin(ctx context.Context, refs []skill.Ref) (*Agent, error) {
	pinned, err := a.catalog.Pin(ctx, refs)
	if err != nil {
		return nil, err
	}
	return newAgent(a.app, a.id, pinned), nil
}

// Warnings returns what an operator should know: unknown settings, loads that were
// not recorded, and skills that were skipped because they cannot be read. Warnings
// are for a log, and not for the model.
func (a *Agent) Warnings(ctx context.Context) ([]string, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}

	warnings := slices.Concat(a.app.Warnings, a.app.Notices(), a.app.UsageWarnings())
	for _, problem := range view.Problems {
		warnings = append(warnings, problem.String())
	}
	return warnings, nil
}
