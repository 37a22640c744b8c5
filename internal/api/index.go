package api

import (
	"context"
	"encoding/json"
	"maps"
	"time"
	"weak"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// An Index is the text for a system prompt.
type Index struct {
	Text    string `json:"text"`
	Listed  int    `json:"listed"`
	Omitted int    `json:"omitted"`
}

// An indexAnswer is an encoded index. It is valid for as long as the view, the day and the pins are the same.
type indexAnswer struct {
	view weak.Pointer[catalog.View]
	day  int64
	pins map[string]bool
	*Answer
}

// GetIndex returns the index for an agent's system prompt. The bytes, and so the ETag, stay the same until
// something changes.
var GetIndex = define(&Route[Scoped, Index]{
	ID:      "get-index",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/index",
	Role:    Agent,
	Summary: "Get an agent's index of skills, for its system prompt",
	Handle:  getIndex,
})

func getIndex(ctx context.Context, c *Call, _ *Scoped) (Index, error) {
	c.App.Active(c.Agent)
	answer, err := c.encodedIndex(ctx)
	if err != nil {
		return Index{}, err
	}

	c.Answer = answer // takes the place of the result
	return Index{}, nil
}

// encodedIndex returns the agent's index as JSON. A host asks for it on every turn, so the bytes are kept until
// something that they depend on changes.
func (c *Call) encodedIndex(ctx context.Context) (*Answer, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	day := store.Day(time.Now())
	pins := c.App.Curators.Pins(c.Agent)

	stored, _ := c.indexes.Load(c.Agent)
	cached, ok := stored.(*indexAnswer)
	if ok && cached.view.Value() == view && cached.day == day && maps.Equal(cached.pins, pins) {
		return cached.Answer, nil
	}

	index := view.Index(nil)
	answer, err := Encode(Index{Text: index.Text, Listed: index.Listed(), Omitted: index.Omitted})
	if err != nil {
		return nil, err
	}
	c.indexes.Store(c.Agent, &indexAnswer{view: weak.Make(view), day: day, pins: pins, Answer: answer})
	return answer, nil
}

// An IndexCost is an agent's index, with its size and its budget in characters.
type IndexCost struct {
	Index
	Characters int      `json:"characters"`
	Budget     int      `json:"budget"`
	Warnings   []string `json:"warnings,omitempty" doc:"Why some skills may be missing."`
}

// GetIndexCost returns an agent's index with its size and its budget. Unlike [GetIndex], it does not count as the
// agent's activity.
var GetIndexCost = define(&Route[Scoped, IndexCost]{
	ID:      "get-index-cost",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/index/cost",
	Role:    Owner,
	Summary: "Get an agent's index, with its size and its budget",
	Handle:  getIndexCost,
})

func getIndexCost(ctx context.Context, c *Call, _ *Scoped) (IndexCost, error) {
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
}

// indexOf returns the index as the agent would get it.
func (c *Call) indexOf(ctx context.Context, r *reading) (index Index, err error) {
	if r.catalog.Settings().Remote { // a gateway keeps each agent's index, encoded
		kept, err := c.encodedIndex(ctx)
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
