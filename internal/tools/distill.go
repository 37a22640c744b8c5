package tools

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text/fault"
)

// Distilled is what a model made of an agent's recorded turns.
type Distilled struct {
	Turns     int               `json:"turns"`
	Proposals []*learn.Proposal `json:"proposals"`
	Summary   string            `json:"summary"`
}

// DistillRequest returns the message that has a session's model propose skills from recorded turns,
// and how many turns it holds. Anyone may have had a hand in those, so whatever that model saves
// from then on needs a yes.
func (p *Provider) DistillRequest(ctx context.Context, agent string, s *Session) (request string, read int, err error) {
	request, read, err = p.Learning.DistillRequest(ctx, agent, s.Catalog)
	if err != nil {
		return "", 0, err
	}
	s.MustAsk()
	return request, read, nil
}

// Distill has a model propose skills. The model can read skills and propose, and nothing else.
// After an error, the result has what was proposed before it.
func (p *Provider) Distill(ctx context.Context, agent string, client *model.Client) (*Distilled, error) {
	distilled := &Distilled{Proposals: []*learn.Proposal{}}
	c, err := p.Catalogs.For(agent)
	if err != nil {
		return distilled, err
	}
	session := &Session{Catalog: c, Upkeep: true}
	request, read, err := p.DistillRequest(ctx, agent, session)
	if err != nil {
		return distilled, err
	}
	distilled.Turns = read

	offered := append(All(session), p.saveTool(agent, session))
	loop := modelLoop(client, offered, distilled.noteProposal)
	messages, err := loop.Run(ctx, []model.Message{model.User(request)})
	distilled.Summary = model.Reply(messages)
	return distilled, err
}

func (d *Distilled) noteProposal(result Result) {
	if result.Question == nil {
		return
	}
	proposal := result.Question.Proposal
	isNoted := slices.ContainsFunc(d.Proposals, func(other *learn.Proposal) bool { return other.ID == proposal.ID })
	if !isNoted {
		d.Proposals = append(d.Proposals, proposal)
	}
}

// modelLoop gives a model some tools. Observe is told each result that is no error.
func modelLoop(client *model.Client, offered []Tool, observe func(Result)) model.Loop {
	loop := model.Loop{Client: client}
	for _, tool := range offered {
		described := model.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema.JSON()}
		loop.Tools = append(loop.Tools, described)
	}

	loop.Call = func(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
		i := slices.IndexFunc(offered, func(tool Tool) bool { return tool.Name == Canonical(name) })
		if i < 0 {
			return "", fault.Invalidf("this agent has no tool named %.80q", name)
		}
		result, err := offered[i].Call(ctx, arguments)
		if err != nil {
			return result.Text, err
		}
		observe(result)
		return result.Text, nil
	}
	return loop
}
