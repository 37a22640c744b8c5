package knack

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

// An Agent is one model's view of a library. Nothing that it returns includes
// a user-only skill, so all of it may be shown to the model.
type Agent struct {
	app     *app.App
	catalog *catalog.Catalog
}

// Index returns the <available_skills> block for a system prompt, or "" if
// there is nothing to list. It stays within its budget, and is the same text
// for as long as the skills are, so it does not spoil a prompt cache.
func (a *Agent) Index(ctx context.Context) (string, error) {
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
}

// Skills lists the agent's skills by name.
func (a *Agent) Skills(ctx context.Context) ([]Summary, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	return summarize(view, slices.Collect(view.Visible(catalog.Model))), nil
}

func summarize(view *catalog.View, skills []*catalog.Skill) []Summary {
	check := view.Checker()
	summaries := make([]Summary, len(skills))
	for i, s := range skills {
		summaries[i] = Summary{s.Name, s.Description, check.Missing(s.Requires).Names()}
	}
	return summaries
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
	return loaded.Text(), nil
}

// Pin returns an agent that has exactly the referenced skills. It fails if one
// is missing, or with [skill.ErrChanged] if one has other content, and so does
// any later load of a skill that has changed since.
func (a *Agent) Pin(ctx context.Context, refs []skill.Ref) (*Agent, error) {
	pinned, err := a.catalog.Pin(ctx, refs)
	if err != nil {
		return nil, err
	}
	return &Agent{a.app, pinned}, nil
}

// Warnings returns what an operator should hear of: unknown settings, and
// skills that were skipped because they cannot be read. Unlike the rest of an
// agent's answers they are for a log, not for the model.
func (a *Agent) Warnings(ctx context.Context) ([]string, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	warnings := slices.Clone(a.app.Warnings)
	for _, p := range view.Problems {
		warnings = append(warnings, p.String())
	}
	return warnings, nil
}
