package learn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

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
	// Verdict is the scan's, while the proposal is pending.
	Verdict scan.Verdict `json:"verdict,omitempty"`
	// SelfRunning is what a client would run without asking. Notes name it too.
	SelfRunning []autorun.Trigger `json:"selfRunning,omitempty"`
	// Untrusted says that a yes vouches for a third party's text. It is set only by Save.
	Untrusted bool `json:"-"`
}

// Question returns the proposal as a question of one line.
func (p *Proposal) Question() string {
	if p.Action == "create" {
		return "Save the new skill " + p.Name + "?"
	}
	return "Save this change to the skill " + p.Name + "?"
}

// Text returns the whole proposal, safe to show in a terminal.
func (p *Proposal) Text() string {
	heading := p.Question() + "\n" + p.Path + "\n" + strings.Join(p.Notes, "\n")
	return text.Printable(heading + "\n\n" + text.Unix(p.Diff))
}

// shownFindings bounds the scan's findings among a proposal's notes.
const shownFindings = 10

func (a *Author) propose(ctx context.Context, p *plan, checked *gate.Checked, c Circumstances) (*Outcome, error) {
	p.Time = time.Now()
	p.Status = store.Pending
	p.Old = p.draft.Old.Tree.ID()
	p.Base = p.draft.Base.ID()
	p.New = p.draft.Files.ID()
	p.addCautions(checked, c)

	var err error
	p.ID, err = a.Gate.Propose(ctx, a.Actor, p.Proposal, p.draft.Base, p.draft.Files)
	if errors.Is(err, store.ErrTooManyProposals) {
		return nil, fault.Invalidf("%d proposals are waiting already; "+
			"ask the user to go through them with: knack proposals", gate.MostPending)
	}
	if err != nil {
		return nil, err
	}

	outcome := p.outcome(checked)
	outcome.Proposal = p.shown()
	outcome.Proposal.Untrusted = c.MustAsk || len(c.Unreviewed) > 0
	return outcome, nil
}

func (p *plan) addCautions(checked *gate.Checked, c Circumstances) {
	add := func(format string, args ...any) {
		p.Cautions = append(p.Cautions, text.Line(fmt.Sprintf(format, args...)))
	}

	if len(c.Unreviewed) > 0 {
		add("The model had read %s, which nobody has reviewed.", text.List(c.Unreviewed, "and"))
	}
	findings := checked.Scan().Findings
	for _, f := range findings[:min(len(findings), shownFindings)] {
		add("The scan notes %s at %s:%d. %s", f.Rule, f.File, f.Line, f.Message)
	}
	if p.BaseTrust == string(catalog.Community) {
		add("It stays marked as untrusted until you have read all of %s in a review.", p.Name)
	}
	if checked.Change().New.Authored != nil {
		add("It counts as the agent's work, so the curator may archive it once it goes unused, unless you pin it.")
	}
}

func (p *plan) shown() *Proposal {
	shown := &Proposal{
		ID:     p.ID,
		Time:   p.Time,
		Agent:  p.Agent,
		Name:   p.Name,
		Action: "edit",
		Path:   p.location(),
		Status: p.Status,
		Notes:  append([]string{}, p.Cautions...),
		Diff:   tree.Patch(p.draft.Base, p.draft.Files),
	}
	if p.Base == "" {
		shown.Action = "create"
	}

	// These are worked out from the files, so that a yes covers exactly what an approval commits.
	shown.SelfRunning = autorun.Added(autorun.Find(p.draft.Old.Tree), autorun.Find(p.draft.Files))
	for _, trigger := range shown.SelfRunning {
		note := fmt.Sprintf("A client would run this without asking: %s in %s: %s",
			trigger.Kind, trigger.File, trigger.Detail)
		shown.Notes = append(shown.Notes, text.Line(note))
	}
	return shown
}

// reopen reads a proposal's trees, and what its path holds now. After an error, the plan has what could be read.
func (a *Author) reopen(ctx context.Context, stored store.Proposal) (*plan, error) {
	p := &plan{Proposal: stored}
	p.draft = gate.Draft{
		Agent:      stored.Agent,
		Skill:      stored.Name,
		Path:       stored.Path,
		Record:     stored.Record,
		ThirdParty: stored.BaseTrust != "",
	}

	var err error
	p.draft.Files, err = a.Gate.Archived(stored.New)
	if err != nil {
		return p, err
	}
	if stored.Base != "" {
		p.draft.Base, err = a.Gate.Archived(stored.Base)
		if err != nil {
			return p, err
		}
	}

	p.draft.Old, err = a.Read(ctx, a.Gate.Shelf(stored.Shelf), stored.Path, stored.Record)
	if p.draft.Old.Tree != nil {
		p.draft.BaseOrigin = p.draft.Old.Origin
	}
	return p, err
}

// stale reports whether the path, or the skill that the name means, is not what the model saw.
func (a *Author) stale(p *plan) bool {
	if p.draft.Old.Tree.ID() != p.Old {
		return true
	}
	if p.Old != "" || !a.View.Has(p.Name) {
		return false
	}

	found, err := a.View.Find(p.Name, catalog.Person)
	if err != nil {
		return true
	}
	now, err := a.Gate.Copy(found)
	return err != nil || now.Tree.ID() != p.Base
}

// Show describes one of the agent's proposals.
func (a *Author) Show(ctx context.Context, stored store.Proposal) *Proposal {
	p, err := a.reopen(ctx, stored)
	shown := p.shown()
	if err != nil {
		shown.Notes = append(shown.Notes, err.Error())
	}
	if p.Status != store.Pending {
		return shown
	}

	shown.Stale = err != nil || a.stale(p)
	if err == nil {
		shown.Adds = a.Gate.Adds(ctx, p.draft.Base, p.draft.Files)
		shown.Verdict = a.verdictOn(ctx, p.draft.Files)
	}
	return shown
}

// verdictOn scans a proposal afresh, since the scanner may have learned rules while the proposal waited.
func (a *Author) verdictOn(ctx context.Context, files *tree.Tree) scan.Verdict {
	report, err := scan.FS(ctx, files.AsFolder().FS(), ".", scan.WithLimits(a.Gate.Limits()))
	if err != nil {
		return scan.Incomplete
	}
	return report.Verdict
}

// Approve makes a proposed write, on a person's yes.
func (a *Author) Approve(ctx context.Context, person gate.Actor, id int64) (*Outcome, error) {
	var outcome *Outcome

	check := func(operation gate.Operation, stored store.Proposal) (*gate.Checked, error) {
		p, err := a.reopen(ctx, stored)
		if err != nil {
			return nil, err
		}
		// An approval that was cut off has saved the files already, or a person has by hand.
		if p.draft.Old.Tree.ID() == p.New {
			outcome = &Outcome{Name: p.Name, Path: p.location()}
			return nil, nil
		}
		if a.stale(p) {
			return nil, fault.Conflictf("%s has changed since proposal %d was made, so nothing was saved; "+
				"it must be proposed again", p.Name, id)
		}

		checked, err := a.check(ctx, operation, p, Circumstances{})
		if err != nil {
			return nil, err
		}
		checked.Accept(gate.Consent{SelfRunning: true}) // the proposal's notes name each trigger
		outcome = p.outcome(checked)
		outcome.Untrusted = p.BaseTrust == string(catalog.Community)
		return checked, nil
	}

	history, err := a.Gate.Approve(ctx, person, id, check)
	if err != nil {
		return nil, err
	}
	outcome.History = history
	return outcome, nil
}
