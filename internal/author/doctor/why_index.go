package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text"
)

// explainIndex says how a skill reaches the model: in knack's index, or from a client's own folder.
func (q *inquiry) explainIndex(ctx context.Context, s *catalog.Skill, served *client.Client) error {
	omit, err := q.Catalogs.OmitFor(ctx, served)
	if err != nil {
		return err
	}
	if omit != nil && omit(s) {
		return q.explainDiskCopy(ctx, s, served)
	}
	if served != nil && !served.Connected(q.Folders.Places()) {
		q.add("client", Warning, served.Title+" does not read that folder, and its settings do not name knack",
			"knack connect "+served.ID)
	}

	settings := q.catalog.Settings()
	index := q.view.Index(omit)
	budget := fmt.Sprintf("the index's budget of %s characters", text.Number(settings.IndexBudget))
	const makeRoom = "raise skills.index_budget, or move the skill to a higher tier"

	showing := index.Showing(s)
	switch {
	case showing == catalog.Whole:
		q.add("index", OK, "listed with its whole description", "")
	case showing == catalog.Shortened:
		q.add("index", OK, "listed with its description shortened to fit "+budget, "")
	case showing == catalog.NameOnly:
		q.add("index", Warning, "listed by name only, to fit "+budget, makeRoom)
	case settings.TopK != nil && index.Listed() == *settings.TopK:
		message := fmt.Sprintf("left out of the index, because skills.top_k is %d; list_skills still finds it",
			*settings.TopK)
		q.add("index", Warning, message, "knack config unset skills.top_k")
	default:
		message := fmt.Sprintf("left out: %s of %s skills fit %s; list_skills still finds it",
			text.Number(index.Listed()), text.Number(index.Listed()+index.Omitted), budget)
		q.add("index", Warning, message, makeRoom)
	}
	return nil
}

// explainDiskCopy is for a name that the client lists by itself, which may be another skill's.
func (q *inquiry) explainDiskCopy(ctx context.Context, s *catalog.Skill, served *client.Client) error {
	isOff, err := q.explainTurnedOff(ctx, s, served)
	if err != nil || isOff {
		return err
	}
	if s.Trust() == catalog.Community {
		q.add("trust", Warning, served.Title+" reads it from disk, and so without that mark", reviewCommand(s))
	}

	listed, err := q.Catalogs.ListedBy(ctx, served)
	if err != nil {
		return err
	}
	copies := listed[s.Name]
	isSame := slices.ContainsFunc(copies, func(onDisk stack.DiskCopy) bool { return onDisk.Doc == s.Doc })
	if isSame || len(copies) == 0 {
		q.add("index", OK, served.Title+" lists it from disk, so knack's index leaves it out", "")
		return nil
	}

	message := fmt.Sprintf("%s lists its namesake at %s instead, so knack's index leaves it out",
		served.Title, copies[0].Location())
	q.add("index", Warning, message, "rename or remove one of the two")
	return nil
}
