package api

import (
	"context"
	"encoding/json"

	"github.com/knack/knack/internal/text"
)

// An IndexCost is the index, as a person looks at it.
type IndexCost struct {
	Index
	Characters int      `json:"characters"`
	Budget     int      `json:"budget"`
	Warnings   []string `json:"warnings,omitempty" doc:"Why some skills may be missing."`
}

// GetIndexCost does not count as the agent's activity, as [GetIndex] does.
var GetIndexCost = define(&Route[Scoped, IndexCost]{
	ID:      "get-index-cost",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/index/cost",
	Role:    Owner,
	Summary: "Get the index, with its cost and its budget",
	Handle: func(ctx context.Context, c *Call, _ *Scoped) (IndexCost, error) {
		r, err := c.reading(ctx)
		if err != nil {
			return IndexCost{}, err
		}
		index, err := c.indexOf(ctx, r)
		if err != nil {
			return IndexCost{}, err
		}

		return IndexCost{
			Index:      index,
			Characters: text.Length(index.Text),
			Budget:     c.App.Config.Skills.IndexBudget,
			Warnings:   r.warnings(),
		}, nil
	},
})

func (c *Call) indexOf(ctx context.Context, r *reading) (index Index, err error) {
	if r.catalog.Settings().Remote { // a gateway keeps each agent's, encoded
		kept, err := c.index(ctx)
		if err != nil {
			return index, err
		}
		err = json.Unmarshal(kept.Body, &index)
		return index, err
	}

	omit, err := c.App.Catalogs.OmitFor(ctx, c.Local.Client)
	if err != nil {
		return index, err
	}
	built := r.view.Index(omit)
	return Index{Text: built.Text, Listed: built.Listed(), Omitted: built.Omitted}, nil
}
