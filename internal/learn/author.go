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

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/secret"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// An Author saves what one agent's model writes, with the agent's catalog as it was at one moment.
type Author struct {
	// Editor acts as the agent.
	*author.Editor
}

// Circumstances are what a conversation adds to a write.
type Circumstances struct {
	Unreviewed []string // the unreviewed skills that the model has loaded
	MustAsk    bool     // it has read other text that anyone may have had a hand in
	Opened     []string // the skills that a person has started in this turn
}

// An Outcome is a write that was made, or else is proposed.
type Outcome struct {
	Name      string
	Path      string
	Created   bool
	History   int64     // the entry that undoes it
	Untrusted bool      // it was written as a community skill
	Proposal  *Proposal // nil if it was made
	Advice    []skill.Finding
}

// Audience lets a model reach a user-only skill only while a person has it open.
func (c Circumstances) Audience(view *catalog.View, name string) catalog.Audience {
	slug := skill.Slug(name)
	if slices.Contains(c.Opened, slug) && view.Has(slug) {
		return catalog.Person
	}
	return catalog.Model
}

// A plan is a model's edit on its way to the shelf, or to a person.
type plan struct {
	store.Proposal
	draft gate.Draft
}

// Save creates or changes a skill. An error's text is meant for the model.
func (a *Author) Save(ctx context.Context, patch author.Patch, c Circumstances) (*Outcome, error) {
	p, err := a.open(ctx, patch.Name, c.Audience(a.View, patch.Name))
	if err != nil {
		return nil, err
	}
	err = a.refusePrivate(patch, c.Audience(a.View, patch.Name))
	if err != nil {
		return nil, err
	}

	p.draft.Files, err = patch.Apply(p.Name, p.draft.Base, a.Gate.Limits())
	if err != nil {
		return nil, fault.Mark(fault.Invalid, err)
	}
	if p.draft.Files.ID() == p.draft.Base.ID() {
		return nil, fault.Invalidf("%s already says that, so there is nothing to save", p.Name)
	}

	p.draft.ThirdParty = p.draft.ThirdParty || len(c.Unreviewed) > 0
	operation := a.Gate.Begin(a.Actor, a.Gate.Shelf(p.Shelf), gate.Save)
	checked, err := a.check(ctx, operation, p, c)
	if err != nil {
		return nil, err
	}
	if secret.Count(contents(p.draft.Files)) > secret.Count(contents(p.draft.Base)) {
		p.Cautions = append(p.Cautions, "It holds what looks like a password or a token.")
	}

	if !c.MustAsk && len(p.Cautions) == 0 && !checked.NeedsYes() {
		outcome := p.outcome(checked)
		outcome.Untrusted = checked.Change().New.Receipt != nil
		outcome.History, err = operation.Commit(ctx, checked)
		if !errors.Is(err, gate.ErrNeedsApproval) {
			return outcome, err
		}
	}
	return a.propose(ctx, p, checked, c)
}

// contents returns the text of all of a tree's files. A nil tree has none.
func contents(files *tree.Tree) string {
	if files == nil {
		return ""
	}
	var b strings.Builder
	for _, file := range files.Files {
		b.Write(file.Content)
		b.WriteByte('\n')
	}
	return b.String()
}

// open finds what a name means to the model, and reads what a change to it would start from.
func (a *Author) open(ctx context.Context, name string, who catalog.Audience) (*plan, error) {
	slug := skill.Slug(name)
	if slug == "" || strings.ContainsAny(name, `/\`) {
		return nil, fault.Invalidf("%.80q is not a name; use words and hyphens, such as cut-a-release", name)
	}
	// The message is the same whatever has the name, so it tells nothing of a skill that is hidden from the model.
	taken := fault.Invalidf("the name %s is not free; if the user wants a skill of that name changed, "+
		"show them the change, and otherwise choose another name", slug)

	var found *catalog.Skill
	loaded, err := a.View.Load(slug, who)
	_, absent := errors.AsType[*catalog.NotFoundError](err)
	switch {
	case absent && a.View.Has(slug):
		return nil, taken
	case err == nil:
		found = loaded.Listed
	case !absent:
		return nil, err
	}

	to, err := a.Locate(slug, found)
	if err != nil {
		return nil, err
	}
	draft, err := a.Open(ctx, to)
	if errors.Is(err, author.ErrOccupied) {
		return nil, taken
	}
	if err != nil {
		return nil, err
	}

	p := &plan{draft: draft}
	p.Proposal = store.Proposal{
		Agent:  a.Agent,
		Name:   draft.Skill,
		Shelf:  to.Shelf.Location(),
		Path:   draft.Path,
		Record: draft.Record,
	}
	if found != nil {
		p.noteBase(loaded, to)
	}
	return p, nil
}

// noteBase records what a person should know of the skill that is being changed.
func (p *plan) noteBase(loaded *catalog.Loaded, to *author.Destination) {
	if loaded.Listed.IsThirdParty() {
		p.BaseTrust = string(loaded.Trust)
	}
	if loaded.UserOnly {
		p.Cautions = append(p.Cautions, "The skill is user-only.")
	}

	old := p.draft.Old
	if to.Effect == author.Overrides {
		caution := fmt.Sprintf("It is a copy that will shadow the %s skill of that name.", loaded.Listed.Tier)
		p.Cautions = append(p.Cautions, caution)
	} else if !old.ByAgent() || old.Authored.Agent != p.Agent {
		p.Cautions = append(p.Cautions, "It changes a skill that is not this agent's own work.")
	}
}

// check is for a save, and again for its approval, which skips neither the check for a duplicate nor the scan.
func (a *Author) check(ctx context.Context, operation gate.Operation, p *plan, c Circumstances) (*gate.Checked, error) {
	err := a.refuseDuplicate(ctx, p, c)
	if err != nil {
		return nil, err
	}
	checked, err := operation.CheckDraft(ctx, p.draft)
	if err != nil {
		return nil, err
	}
	if checked.Blocked() {
		return nil, &BlockedError{Scan: checked.Scan()}
	}
	return checked, nil
}

// A BlockedError is a model's write that the scan objects to.
type BlockedError struct{ Scan *scan.Report }

func (e *BlockedError) Error() string {
	return fmt.Sprintf("nothing was saved, since the scan's verdict is %s; rewrite what it objects to", e.Scan.Verdict)
}

// FaultKind marks the error as the scan's refusal.
func (e *BlockedError) FaultKind() fault.Kind { return fault.Blocked }

func (p *plan) outcome(checked *gate.Checked) *Outcome {
	validation := checked.Validation()
	return &Outcome{
		Name:    p.Name,
		Path:    p.location(),
		Created: p.draft.Base == nil,
		Advice:  slices.Concat(validation.Errors, validation.Advice),
	}
}

func (p *plan) location() string { return filepath.Join(p.Shelf, filepath.FromSlash(p.Path)) }
