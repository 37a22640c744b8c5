package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// Author returns what saves an agent's own writing, with the agent's skills as they are now.
func (a *App) Author(ctx context.Context, id string) (*learn.Author, error) {
	c, err := a.Catalog(id)
	if err != nil {
		return nil, err
	}
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	a.beginUsage(ctx)

	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	editor := a.editorOver(a.gateOver(db, a.CacheDir()), gate.Agent(id), id, view)
	return &learn.Author{Editor: editor}, nil
}

func (a *App) saveTool(id string, s *tools.Session) tools.Tool {
	// Whoever answers a tool's question on a gateway holds the agent's token, and may be the model.
	answerer := gate.Person()
	if a.opts.Serving {
		answerer = gate.Agent(id)
	}
	return tools.Save(s, answerer, func(ctx context.Context) (*learn.Author, error) { return a.Author(ctx, id) })
}

// Learning says whether an agent's turns earn offers, and whether they are recorded.
func (a *App) Learning(ctx context.Context, id string) (offers, record bool) {
	agent, _, _ := a.Agent(ctx, id)
	return (agent.SkillLearning || a.opts.Learning) && a.Config.Skills.Enabled, agent.RecordTurns
}

func (a *App) diary(ctx context.Context, agent string) (*learn.TurnLog, error) {
	db, err := a.Loads.Store(ctx)
	return &learn.TurnLog{Store: db, Agent: agent, Days: a.Config.Learning.KeepDays, Most: a.Config.Learning.KeepTurns, Now: time.Now}, err
}

// withDiary does nothing if no turn was ever recorded.
func (a *App) withDiary(ctx context.Context, agent string, work func(*learn.TurnLog, context.Context) error) error {
	if !a.Loads.HasStore() {
		return nil
	}
	d, err := a.diary(ctx, agent)
	if err != nil {
		return err
	}
	return work(d, ctx)
}

// HookDir returns where an agent's turns in a hooked client wait until they end.
func (a *App) HookDir(agent string) string { return under(a.CacheDir(), "hooks", agent) }

func (a *App) eraseTurns(ctx context.Context, agent string) error {
	return errors.Join(os.RemoveAll(a.HookDir(agent)), a.withDiary(ctx, agent, (*learn.TurnLog).Erase))
}

// EndTurn closes an observer's turn, records it if the agent still opts in, and returns
// any offer. An error is of the recording only.
func (a *App) EndTurn(ctx context.Context, agent string, o *learn.Observer, reply string) (*learn.Offer, error) {
	a.Active(agent)
	offers, record := a.Learning(ctx, agent)
	offer, turn := o.End(reply, offers)
	if turn == nil || !record {
		return offer, nil
	}
	d, err := a.diary(ctx, agent)
	if err == nil {
		err = d.Add(ctx, turn)
	}
	return offer, err
}

// ExpireTurns deletes the turns that are past their time, as recording or reading any does.
func (a *App) ExpireTurns(ctx context.Context) error {
	return a.withDiary(ctx, "", (*learn.TurnLog).Expire)
}

// Turns returns an agent's recorded turns, the latest first.
func (a *App) Turns(ctx context.Context, agent string) ([]*learn.Turn, error) {
	turns := []*learn.Turn{}
	err := a.withDiary(ctx, agent, func(d *learn.TurnLog, ctx context.Context) (err error) {
		turns, err = d.Turns(ctx)
		return err
	})
	return turns, err
}

// DistillRequest returns the message that has a session's model propose skills from
// recorded turns, and how many it holds. Whatever that model saves from then on needs a yes.
func (a *App) DistillRequest(ctx context.Context, agent string, s *tools.Session) (request string, read int, err error) {
	if settings, _, err := a.Agent(ctx, agent); err != nil {
		return "", 0, err
	} else if !settings.RecordTurns {
		return "", 0, fault.Invalidf("the agent %s records no turns to learn from; turn that on with: knack agent set %[1]s --record-turns", agent)
	}
	if a.ownDirs(agent) == nil || s.Catalog.Pinned() || !a.Config.Skills.Enabled {
		return "", 0, fault.Invalidf("this agent has no folder to save skills in, or skills.enabled is false")
	}
	turns, err := a.Turns(ctx, agent)
	if err != nil {
		return "", 0, err
	}
	db, err := a.Store(ctx)
	if err != nil {
		return "", 0, err
	}
	earlier, err := db.Proposals(ctx, 0)
	if err != nil {
		return "", 0, err
	}
	earlier = slices.DeleteFunc(earlier, func(p store.Proposal) bool { return p.Agent != agent })
	if request, read, err = learn.DistillRequest(turns, earlier, a.Config.Learning.DistillBudget); err == nil {
		s.MustAsk()
	}
	return request, read, err
}

// Distilled is what a model made of the recorded turns.
type Distilled struct {
	Turns     int               `json:"turns"`
	Proposals []*learn.Proposal `json:"proposals"`
	Summary   string            `json:"summary"`
}

// Distill has a model propose skills. It can read skills and propose, and nothing else.
// After an error, the result has what was proposed before it.
func (a *App) Distill(ctx context.Context, agent string, client *model.Client) (*Distilled, error) {
	d := &Distilled{Proposals: []*learn.Proposal{}}
	c, err := a.Catalog(agent)
	if err != nil {
		return d, err
	}
	s := &tools.Session{Catalog: c, Upkeep: true}
	request, read, err := a.DistillRequest(ctx, agent, s)
	if d.Turns = read; err != nil {
		return d, err
	}
	loop := loopOver(client, append(tools.All(s), a.saveTool(agent, s)), func(r tools.Result) {
		if q := r.Question; q != nil && !slices.ContainsFunc(d.Proposals, func(p *learn.Proposal) bool { return p.ID == q.ID }) {
			d.Proposals = append(d.Proposals, q.Proposal)
		}
	})
	messages, err := loop.Run(ctx, []model.Message{model.User(request)})
	d.Summary = model.Reply(messages)
	return d, err
}
