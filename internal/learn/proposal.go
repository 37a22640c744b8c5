package learn

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
)

const mostPending = 100 // of one agent

// A Proposal is a write as a person should see it before they decide.
type Proposal struct {
	ID     int64              `json:"id"`
	Time   time.Time          `json:"time"`
	Agent  string             `json:"agentId"`
	Name   string             `json:"name"`
	Action string             `json:"action"` // create or edit
	Path   string             `json:"path"`
	Status string             `json:"status"`
	Stale  bool               `json:"stale"` // the skill has changed since, so it cannot be approved
	Notes  []string           `json:"notes"`
	Diff   string             `json:"patch"`
	Adds   *scan.Capabilities `json:"adds,omitempty"` // while it is pending
	// Untrusted says that a yes vouches for a stranger's text. Only Save knows it.
	Untrusted bool `json:"-"`
}

// Question is the proposal in one line.
func (p *Proposal) Question() string {
	if p.Action == "create" {
		return "Save the new skill " + p.Name + "?"
	}
	return "Save this change to the skill " + p.Name + "?"
}

// Text is all of it, safe to display.
func (p *Proposal) Text() string {
	return text.Printable(p.Question() + "\n" + p.Path + "\n" + strings.Join(p.Notes, "\n") + "\n\n" + text.Unix(p.Diff))
}

func (a *Author) propose(ctx context.Context, p *plan, checked *gate.Checked) (*Outcome, error) {
	p.Time, p.Status = a.Now(), store.Pending
	p.Old, p.Base, p.New = p.old.Tree.ID(), p.base.ID(), p.next.ID()
	for _, f := range checked.Scan.Findings[:min(len(checked.Scan.Findings), 10)] {
		p.Cautions = append(p.Cautions, text.Line(fmt.Sprintf("The scan notes %s at %s:%d. %s", f.Rule, f.File, f.Line, f.Message)))
	}
	if p.BaseTrust == string(catalog.Community) {
		p.Cautions = append(p.Cautions, "It stays marked as untrusted until 'knack review "+p.Name+"' has shown you all of it.")
	}
	if checked.Change().New.Authored != nil {
		p.Cautions = append(p.Cautions, "It counts as the agent's work, so the curator may archive it once it goes unused, unless you pin it.")
	}
	err := a.Gate.Keep(func() (err error) {
		p.ID, err = a.Gate.Store.Propose(ctx, p.Proposal, mostPending)
		return err
	}, p.base, p.next)
	if errors.Is(err, store.ErrTooManyProposals) {
		err = fmt.Errorf("%d proposals are waiting already; ask the user to go through them with: knack proposals", mostPending)
	}
	o := p.outcome(checked)
	o.Proposal = p.shown()
	return o, err
}

func (p *plan) shown() *Proposal {
	shown := &Proposal{
		ID: p.ID, Time: p.Time, Agent: p.Agent, Name: p.Name, Action: "edit", Path: filepath.Join(p.Shelf, filepath.FromSlash(p.Path)),
		Status: p.Status, Notes: append([]string{}, p.Cautions...), Diff: tree.Patch(p.base, p.next),
	}
	if p.Base == "" {
		shown.Action = "create"
	}
	return shown
}

// reopen reads a proposal's trees, and what its path holds now.
func (a *Author) reopen(ctx context.Context, stored store.Proposal) (p *plan, err error) {
	p = &plan{Proposal: stored}
	if p.next, err = a.Gate.Archives.Get(p.New); err == nil && p.Base != "" {
		p.base, err = a.Gate.Archives.Get(p.Base)
	}
	if err == nil {
		err = a.read(ctx, p)
	}
	return p, err
}

// stale reports whether the path, or the skill that the name means, is not what the model saw.
func (a *Author) stale(p *plan) bool {
	if p.old.Tree.ID() != p.Old {
		return true
	}
	if p.Old != "" || !a.View.Has(p.Name) {
		return false
	}
	loaded, err := a.View.Load(p.Name, catalog.Person)
	if err != nil {
		return true
	}
	now, err := filesOf(loaded.Listed)
	return err != nil || now.ID() != p.Base
}

// Show describes one of the agent's proposals.
func (a *Author) Show(ctx context.Context, stored store.Proposal) *Proposal {
	p, err := a.reopen(ctx, stored)
	shown := p.shown()
	if shown.Stale = p.Status == store.Pending && (err != nil || a.stale(p)); err != nil {
		shown.Notes = append(shown.Notes, err.Error())
	} else if p.Status == store.Pending {
		shown.Adds = a.Gate.Adds(ctx, p.base, p.next)
	}
	return shown
}

// ErrNoProposal is an ID that none has.
var ErrNoProposal = errors.New("there is no such proposal")

// Find returns a proposal of any agent.
func Find(ctx context.Context, db *store.Store, id int64) (store.Proposal, error) {
	found, err := db.Proposals(ctx, id)
	if err == nil && (id < 1 || len(found) == 0) {
		err = ErrNoProposal
	}
	if err != nil {
		return store.Proposal{}, err
	}
	return found[0], nil
}

func (a *Author) pending(ctx context.Context, id int64) (store.Proposal, error) {
	stored, err := Find(ctx, a.Gate.Store, id)
	if err == nil && stored.Status != store.Pending {
		err = fmt.Errorf("proposal %d has been %s already", id, stored.Status)
	}
	return stored, err
}

// Approve makes a proposed write, on a person's yes.
func (a *Author) Approve(ctx context.Context, id int64) (*Outcome, error) {
	stored, err := a.pending(ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := a.reopen(ctx, stored)
	if err != nil {
		return nil, err
	}
	if p.old.Tree.ID() == p.New { // by an approval that was cut off, or by hand
		return &Outcome{Name: p.Name, Path: p.shown().Path}, a.accepted(ctx, p)
	}
	if a.stale(p) {
		return nil, fmt.Errorf("%s has changed since proposal %d was made, so nothing was saved; it must be proposed again", p.Name, id)
	}
	checked, err := a.check(ctx, p, true, Circumstances{})
	if err != nil {
		return nil, err
	}
	o, err := a.commit(ctx, p, checked, "approve")
	if err != nil {
		return nil, err
	}
	o.Untrusted = p.BaseTrust == string(catalog.Community)
	return o, a.accepted(ctx, p)
}

// accepted carries a review over, since the person has now seen all that is new.
func (a *Author) accepted(ctx context.Context, p *plan) (err error) {
	ctx = context.WithoutCancel(ctx)
	if p.BaseTrust != "" && p.BaseTrust != string(catalog.Community) {
		err = a.Gate.Store.Grant(ctx, a.Now(), store.Grant{Name: p.Name, Digest: p.next.Digest().String(), Trust: string(catalog.Reviewed), Tree: p.New})
	}
	return errors.Join(err, a.Gate.Store.Decide(ctx, p.ID, store.Approved))
}

// Reject closes a proposal. It can be shown until gc.
func (a *Author) Reject(ctx context.Context, id int64) error {
	if _, err := a.pending(ctx, id); err != nil {
		return err
	}
	return a.Gate.Store.Decide(ctx, id, store.Rejected)
}
