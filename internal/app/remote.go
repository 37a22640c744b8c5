package app

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/tools"
)

// Over a network each request of a conversation may reach another replica, so what a
// conversation remembers is kept as traces in the database.

// RemoteSession returns the session for one request.
func (a *App) RemoteSession(agent string, c *catalog.Catalog) *tools.Session {
	return &tools.Session{Catalog: c, Log: untrustedLoads{a, agent}}
}

// A untrustedLoads counts a day of an agent's requests as one conversation.
type untrustedLoads struct {
	app   *App
	agent string
}

const strangerTrace = "stranger"

func (l untrustedLoads) Add(ctx context.Context, name string) error {
	db, err := l.app.Loads.Store(ctx)
	if err != nil {
		return err
	}
	return db.Trace(ctx, l.agent, strangerTrace, time.Now(), false, name)
}

func (l untrustedLoads) Names(ctx context.Context) ([]string, error) {
	return l.app.traces(ctx, l.agent, strangerTrace)
}

func (a *App) traces(ctx context.Context, agent, kind string) ([]string, error) {
	db, err := a.Loads.Store(ctx)
	if err != nil {
		return nil, err
	}
	found, err := db.Traces(ctx, agent, kind)
	maps.DeleteFunc(found, func(_ string, at time.Time) bool { return time.Since(at) > store.TraceLife })
	return slices.Sorted(maps.Keys(found)), err
}

// A TurnReport is a whole turn, as a host tells of it afterwards.
type TurnReport struct {
	Conversation string       `json:"conversation,omitempty" maxLength:"200" doc:"With an ID, an offer is made once in a day."`
	Message      string       `json:"message,omitempty"`
	Started      string       `json:"started,omitempty" doc:"The skill that the message started, if it was a command."`
	Calls        []CallReport `json:"calls,omitempty" maxItems:"10000"`
	Reply        string       `json:"reply,omitempty"`
}

// A CallReport is one of its calls, to any tool.
type CallReport struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
}

// ReportTurn returns the offer that a turn has earned, or nil, and the model's note for the next.
func (a *App) ReportTurn(ctx context.Context, agent string, view *catalog.View, t TurnReport) (offer *learn.Offer, note string, err error) {
	offers, record := a.Learning(ctx, agent)
	var o learn.Observer
	kind, remember := "offered "+cachefile.Name(t.Conversation), offers && t.Conversation != ""
	if remember {
		if o.Offered, err = a.traces(ctx, agent, kind); err != nil {
			return nil, "", err
		}
	}
	before := slices.Clone(o.Offered)
	o.Begin(t.Message, record)
	if s, err := view.Find(t.Started, catalog.Person); t.Started != "" && err == nil {
		o.Observe(learn.Started(s))
	}
	for _, c := range t.Calls {
		o.Observe(callOf(view, c))
	}
	if offer, err = a.EndTurn(ctx, agent, &o, t.Reply); err == nil && remember && !slices.Equal(before, o.Offered) {
		var db *store.Store
		if db, err = a.Loads.Store(ctx); err == nil {
			err = db.Trace(ctx, agent, kind, time.Now(), true, o.Offered...)
		}
	}
	return offer, o.Note, err
}

func callOf(view *catalog.View, c CallReport) learn.Call {
	result := tools.Result{Failed: c.Failed}
	if c.Tool = tools.Canonical(c.Tool); c.Tool == tools.LoadSkill {
		var args struct{ Name string }
		_ = json.Unmarshal(c.Arguments, &args) // then it named no skill
		result.Skill, _ = view.Find(args.Name, catalog.Person)
	}
	return tools.Call(c.Tool, c.Arguments, result, nil)
}
