// Package learn turns what an agent has worked out into skills: it says when to offer
// that, writes what the model drafts, and holds a write back until a person's yes.
package learn

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/secret"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// An Author writes for one agent, as its catalog was at one moment.
type Author struct {
	Gate    *gate.Gate
	Agent   string
	View    *catalog.View
	Shelves []string // the agent's own folders; a new skill goes in the first
	Auto    bool     // it needs no yes to write skills of its own
	Now     func() time.Time
}

// Circumstances are what a conversation adds to a write.
type Circumstances struct {
	Strangers []string // the unreviewed skills that the model has loaded
	MustAsk   bool     // it has read other text that anyone may have had a hand in
	Opened    []string // the skills that a person has started in this turn
}

// An Outcome is a write that was made, or else is proposed.
type Outcome struct {
	Name, Path string
	Created    bool
	History    int64     // the entry that undoes it
	Untrusted  bool      // it was written as a community skill
	Proposal   *Proposal // nil if it was made
	Advice     []skill.Finding
}

// Audience lets a model reach a user-only skill only while a person has it open.
func (c Circumstances) Audience(view *catalog.View, name string) catalog.Audience {
	if slug := skill.Slug(name); slices.Contains(c.Opened, slug) && view.Has(slug) {
		return catalog.Person
	}
	return catalog.Model
}

// A plan is a write that has passed the gate's checks.
type plan struct {
	store.Proposal
	old        shelf.State
	base, next *tree.Tree
}

// Save creates or changes a skill. An error's text is meant for the model.
func (a *Author) Save(ctx context.Context, e Edit, c Circumstances) (*Outcome, error) {
	p, err := a.locate(ctx, e.Name, c.Audience(a.View, e.Name))
	if err != nil {
		return nil, err
	}
	err = a.refusePrivate(e, c.Audience(a.View, e.Name))
	if err != nil {
		return nil, err
	}
	if p.next, err = e.Apply(p.Name, p.base, a.Gate.Limits); err != nil {
		return nil, err
	}
	if p.next.ID() == p.base.ID() {
		return nil, fmt.Errorf("%s already says that, so there is nothing to save", p.Name)
	}
	checked, err := a.check(ctx, p, false, c)
	if err != nil {
		return nil, err
	}
	if secret.Count(contents(p.next)) > secret.Count(contents(p.base)) {
		p.Cautions = append(p.Cautions, "It holds what looks like a password or a token.")
	}
	if a.Auto && !c.MustAsk && len(p.Cautions) == 0 {
		return a.commit(ctx, p, checked, "save")
	}
	if len(c.Strangers) > 0 {
		p.Cautions = append(p.Cautions, "The model had read "+text.List(c.Strangers, "and")+", which nobody has reviewed.")
	}
	o, err := a.propose(ctx, p, checked)
	o.Proposal.Untrusted = c.MustAsk || len(c.Strangers) > 0
	return o, err
}

func contents(t *tree.Tree) string {
	var b strings.Builder
	for i := 0; t != nil && i < len(t.Files); i++ {
		b.Write(t.Files[i].Content)
		b.WriteByte('\n')
	}
	return b.String()
}

// locate finds what a name means, and where a change to it would go.
func (a *Author) locate(ctx context.Context, name string, who catalog.Audience) (*plan, error) {
	slug := skill.Slug(name)
	if slug == "" || strings.ContainsAny(name, `/\`) {
		return nil, fmt.Errorf("%.80q is not a name; use words and hyphens, such as cut-a-release", name)
	}
	p := &plan{Proposal: store.Proposal{Agent: a.Agent, Name: slug, Shelf: a.Shelves[0], Path: slug, Record: slug}}
	taken := fmt.Errorf("the name %s is not free; if the user wants a skill of that name changed, show them the change, and otherwise choose another name", slug)
	loaded, err := a.View.Load(slug, who)
	if _, absent := errors.AsType[*catalog.NotFoundError](err); absent {
		loaded, err = nil, nil
		if a.View.Has(slug) {
			err = taken
		}
	} else if err == nil {
		err = a.aim(p, loaded)
	}
	if err == nil {
		err = a.read(ctx, p)
	}
	switch inPlace := loaded != nil && p.base == nil; {
	case err != nil:
		return nil, err
	case !inPlace && p.old.Tree != nil: // a folder that loads under another name, or not at all
		return nil, taken
	case inPlace:
		if p.base = p.old.Tree; !p.old.ByAgent() || p.old.Authored.Agent != a.Agent {
			p.Cautions = append(p.Cautions, "It changes a skill that is not this agent's own work.")
		}
	}
	return p, nil
}

// aim points a plan at a skill on one of the agent's shelves, or at a copy of any other.
func (a *Author) aim(p *plan, loaded *catalog.Loaded) (err error) {
	s := loaded.Listed
	if p.Name = s.Name; s.IsStrangers() {
		p.BaseTrust = string(loaded.Trust)
	}
	if loaded.UserOnly {
		p.Cautions = append(p.Cautions, "The skill is user-only.")
	}
	if dir := s.Shelf.Path("."); slices.Contains(a.Shelves, dir) {
		p.Shelf, p.Path, p.Record = dir, s.Path, gate.NameAt(s.Entry)
		return nil
	}
	if !a.View.Outranks(p.Shelf, s) {
		return fmt.Errorf("%s is in the %s tier, and save_skill writes only in the agent's own folder; show the user the change to make in %s",
			s.Name, s.Tier, text.Line(s.Location()))
	}
	p.Path, p.Record = s.Name, s.Name
	p.Cautions = append(p.Cautions, fmt.Sprintf("It is a copy that will shadow the %s skill of that name.", s.Tier))
	p.base, err = filesOf(s)
	return err
}

// filesOf reads a skill from any shelf, as a folder, less its private files.
func filesOf(s *catalog.Skill) (*tree.Tree, error) {
	files, _, err := s.SharedTree()
	return files, err
}

func (a *Author) read(ctx context.Context, p *plan) (err error) {
	place := gate.Place{Dir: p.Shelf}
	if err = a.Gate.Settle(ctx, place); err == nil {
		p.old, err = a.Gate.Reader(place).Read(p.Path, p.Record, nil)
	}
	if err == nil && p.old.Tree.IsLink() {
		err = fmt.Errorf("%s is a link to a folder of the user's, which save_skill does not write; show them the change to make", p.Name)
	}
	return err
}

// check is for a write, and again for its approval. No yes gets a twin in, or past the scan.
func (a *Author) check(ctx context.Context, p *plan, approved bool, c Circumstances) (*gate.Checked, error) {
	if err := a.refuseTwin(ctx, p, c); err != nil {
		return nil, err
	}
	state := shelf.State{Tree: p.next}
	digest, revision := p.next.Digest().String(), p.next.Revision().String()
	if p.base == nil || p.old.ByAgent() {
		state.Authored = &origin.Authorship{Agent: a.Agent, Digest: digest, Revision: revision, Written: a.Now().UTC(), Approved: approved}
		if p.base != nil {
			state.Authored.Absorbed = p.old.Authored.Absorbed
		}
	}
	if p.old.Tree != nil && p.old.Receipt != nil && p.old.Receipt.Kind != origin.ByAgent {
		state.Receipt = p.old.Receipt // so that an update merges
	} else if len(c.Strangers) > 0 || p.BaseTrust != "" {
		state.Receipt = &origin.Record{Source: a.actor(), Kind: origin.ByAgent, Digest: digest, Revision: revision, Author: a.actor()}
	}
	checked, err := a.Gate.Check(ctx, shelf.Change{Path: p.Path, Name: p.Record, Old: p.old, New: state})
	if err == nil && checked.Blocked() {
		err = &BlockedError{checked.Scan}
	}
	return checked, err
}

// A BlockedError is a write that the scan objects to.
type BlockedError struct{ Scan *scan.Report }

func (e *BlockedError) Error() string {
	return fmt.Sprintf("nothing was saved, since the scan's verdict is %s; rewrite what it objects to", e.Scan.Verdict)
}

func (a *Author) actor() string { return "agent:" + a.Agent }

func (a *Author) commit(ctx context.Context, p *plan, checked *gate.Checked, action string) (o *Outcome, err error) {
	o = p.outcome(checked)
	o.Untrusted = checked.Change().New.Receipt != nil
	o.History, err = a.Gate.Commit(ctx, gate.Place{Dir: p.Shelf}, gate.Reason{Action: action, Actor: a.actor()}, checked)
	return o, err
}

func (p *plan) outcome(checked *gate.Checked) *Outcome {
	return &Outcome{
		Name: p.Name, Path: filepath.Join(p.Shelf, filepath.FromSlash(p.Path)), Created: p.base == nil,
		Advice: slices.Concat(checked.Validation.Errors, checked.Validation.Advice),
	}
}
