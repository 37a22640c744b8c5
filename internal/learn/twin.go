package learn

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/text/fault"
)

// The share of words from which a new skill is another's twin.
const (
	sameSummary = 0.7 // of name and description
	sameText    = 0.8 // of description and procedure
)

// refuseTwin fails if the model can see a skill that says nearly what a new one does.
func (a *Author) refuseTwin(ctx context.Context, p *plan, c Circumstances) error {
	if p.draft.Base != nil {
		return nil
	}
	draft, err := p.draft.Files.Open(p.Name, a.Gate.Limits())
	if err != nil {
		return err
	}
	twin := func(name string) error {
		return fault.Invalidf("%s is nearly the same as %s, so edit that one instead, by save_skill with its name, old and new; "+
			"if the task really is another, say what sets it apart", p.Name, name)
	}
	skills := slices.Collect(a.View.Visible(catalog.Model))
	summaries := make([]string, len(skills))
	for i, s := range skills {
		summaries[i] = s.Name + " " + s.Description
	}
	if shares := search.Overlaps(p.Name+" "+draft.Description, summaries); len(shares) > 0 && slices.Max(shares) >= sameSummary {
		return twin(skills[slices.Index(shares, slices.Max(shares))].Name)
	}
	const candidates = 10
	whole := draft.Description + "\n" + draft.Body
	near, _, err := a.View.Search(ctx, whole, catalog.Model, candidates)
	names := slices.Clone(c.Opened)
	for _, m := range near {
		names = append(names, m.Name)
	}
	for _, name := range names {
		if other, err := a.View.Load(name, c.Audience(a.View, name)); err == nil && search.Overlaps(whole, []string{other.Description + "\n" + other.Body})[0] >= sameText {
			return twin(name)
		}
	}
	return err
}
