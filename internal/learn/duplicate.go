package learn

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/text/fault"
)

// The shares of words from which a new skill counts as a duplicate of another.
const (
	sameSummary = 0.7 // of the name and the description
	sameText    = 0.8 // of the description and the procedure
)

// refuseDuplicate fails if the model can see a skill that says nearly what a new one does.
func (a *Author) refuseDuplicate(ctx context.Context, p *plan, c Circumstances) error {
	isNew := p.draft.Base == nil
	if !isNew {
		return nil
	}
	draft, err := p.draft.Files.Open(p.Name, a.Gate.Limits())
	if err != nil {
		return err
	}

	original := a.findSameSummary(p.Name + " " + draft.Description)
	if original == "" {
		original, err = a.findSameText(ctx, draft.Description+"\n"+draft.Body, c)
	}
	if original == "" {
		return err
	}
	return fault.Invalidf("%s is nearly the same as %s, so edit that one instead, by save_skill with its name, "+
		"old and new; if the task really is another, say what sets it apart", p.Name, original)
}

// findSameSummary returns the name of the skill whose name and description are closest to a summary,
// or "" if none is close enough.
func (a *Author) findSameSummary(summary string) string {
	skills := slices.Collect(a.View.Visible(catalog.Model))
	if len(skills) == 0 {
		return ""
	}
	summaries := make([]string, len(skills))
	for i, s := range skills {
		summaries[i] = s.Name + " " + s.Description
	}

	shares := search.Overlaps(summary, summaries)
	best := slices.Max(shares)
	if best < sameSummary {
		return ""
	}
	return skills[slices.Index(shares, best)].Name
}

// findSameText returns the name of a skill with nearly the same description and procedure, or "".
// It reads only the best matches of a search, and the skills that a person has started.
func (a *Author) findSameText(ctx context.Context, whole string, c Circumstances) (string, error) {
	const mostCandidates = 10
	matches, _, err := a.View.Search(ctx, whole, catalog.Model, mostCandidates)
	if err != nil {
		return "", err
	}
	names := slices.Clone(c.Opened)
	for _, match := range matches {
		names = append(names, match.Name)
	}

	for _, name := range names {
		other, err := a.View.Load(name, c.Audience(a.View, name))
		if err != nil {
			continue
		}
		shares := search.Overlaps(whole, []string{other.Description + "\n" + other.Body})
		if shares[0] >= sameText {
			return name, nil
		}
	}
	return "", nil
}
