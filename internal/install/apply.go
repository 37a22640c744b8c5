package install

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// check has the gate look at a change, and notes what it says.
func (m *Manager) check(ctx context.Context, d *openShelf, change shelf.Change, o *Outcome) error {
	checked, err := d.operation.Check(ctx, change)
	if err != nil {
		return err
	}
	o.checked = append(o.checked, checked)
	o.Fingerprint = fingerprint(o.Fingerprint, o.Path, change.Path, change.Old.Tree.ID(), change.New.Tree.ID())
	if change.New.Tree == nil {
		return nil
	}

	if m.lacksLink(d.Shelf, change.Name, change.New) {
		checked.LinkToClient()
	}
	if o.upstream != nil {
		checked.SetUpstream(o.Name, o.upstream, o.official)
	}
	o.describe(change.New)
	o.Fingerprint = fingerprint(o.Fingerprint, o.Source)
	o.Validation = checked.Validation()
	if record := change.New.Known(); o.Validation != nil && record != nil && len(record.Needs) > 0 {
		// Validation sees the skill alone, and so takes a link to its companion for a fault.
		isOutsideLink := func(f skill.Finding) bool { return f.Rule == "outside-link" }
		o.Validation.Advice = slices.DeleteFunc(o.Validation.Advice, isOutsideLink)
	}
	o.Scan = checked.Scan()
	o.SelfRunning = checked.Triggers()

	if change.Old.Tree == nil {
		o.to = change.New.Tree
	} else if change.Old.Tree.ID() != change.New.Tree.ID() {
		o.compare(change.Old.Tree, change.New.Tree)
		before, err := scan.FS(ctx, change.Old.Tree.AsFolder().FS(), ".", scan.WithLimits(m.Gate.Limits()))
		if err != nil {
			return err
		}
		o.Adds = new(o.Scan.Capabilities.Since(before.Capabilities))
	}

	o.Warnings = append(o.Warnings, m.hidingWarnings(d.Shelf, change.Name, change.New)...)
	return nil
}

// checkLinking has the gate look at a skill that stays as it is, but is about to be linked into a
// client. Such a skill may have come with a clone, and so never have been scanned or agreed to.
func (m *Manager) checkLinking(ctx context.Context, d *openShelf, o *Outcome) error {
	if o.checked != nil || o.linked.Tree == nil || o.linked.Tree.IsLink() || !m.lacksLink(d.Shelf, o.Name, o.linked) {
		return nil
	}
	checked, err := d.operation.Check(ctx, shelf.Change{Path: o.Name, Name: o.Name, Old: o.linked, New: o.linked})
	if err != nil {
		return err
	}

	checked.LinkToClient()
	o.checked = []*gate.Checked{checked}
	o.SelfRunning = checked.Triggers()
	if checked.Blocked() {
		o.Scan = checked.Scan()
	}
	return nil
}

func (o *Outcome) describe(s shelf.State) {
	if r := s.Known(); r != nil {
		o.Source, o.Commit = r.Source, r.Commit
		o.Tag = r.Tag
	}
	o.describePatch(s.Locked)
	if s.Tree != nil {
		o.Digest = s.Tree.Digest().String()
	}
}

// permit passes a person's answers to the gate, and returns the gate's refusal of an outcome, if any.
func (m *Manager) permit(ctx context.Context, d *openShelf, o *Outcome, opts Options) error {
	if len(o.checked) == 0 {
		return nil
	}
	if err := opts.checkShown(o); err != nil {
		return err
	}

	if err := m.checkSigner(d, o, opts); err != nil {
		return err
	}

	// A dry run shows what a yes would lead to.
	confirmed := func(q Question) bool { return opts.DryRun || !opts.unseen && m.Confirm != nil && m.Confirm(o, q) }
	for _, checked := range o.checked {
		if err := checked.Forbidden(); err != nil {
			return err // before any question, since no answer would help
		}
		// Keeping a skill brings nothing new to the agent.
		checked.Accept(gate.Consent{Danger: opts.Force, Incomplete: o.Status == Kept})
		if checked.Blocked() && checked.Scan().Verdict == scan.Incomplete {
			checked.Accept(gate.Consent{Incomplete: confirmed(AskIncomplete)})
		}
		if checked.Blocked() {
			o.noteBlockedCopy()
			return m.explainBlocked(checked.Scan().Verdict)
		}
		if checked.NeedsYes() {
			checked.Accept(gate.Consent{SelfRunning: confirmed(AskSelfRunning)})
		}
	}
	if o.SignatureNeedsYes && (!m.Actor.IsPerson() || !confirmed(AskSignature)) {
		return m.explainBadSignature(o)
	}
	if m.Vet != nil && o.HasNewFiles() {
		if err := m.Vet(o); err != nil {
			return err
		}
	}
	return d.operation.Permit(ctx, o.checked...)
}

func (m *Manager) explainBlocked(verdict scan.Verdict) error {
	switch {
	case !m.Actor.IsPerson():
		return fault.Blockedf("the scan's verdict is %s, which only a person can accept", verdict)
	case verdict == scan.Incomplete:
		return fault.Hintf(fault.Blockedf("part of it could not be scanned"), "if you trust it, say so with --yes")
	}
	danger := fault.Blockedf("the scan's verdict is danger")
	return fault.Hintf(danger, "read the findings, and if they are harmless, use --force")
}

// permitAll asks the person and the gate about each outcome, and returns the outcomes that are left to report.
func (m *Manager) permitAll(ctx context.Context, d *openShelf, outcomes []*Outcome, opts Options) []*Outcome {
	permit := func(o *Outcome, opts Options) {
		var err error
		if !opts.DryRun {
			err = m.checkLinking(ctx, d, o)
		}
		if err == nil {
			err = m.permit(ctx, d, o, opts)
		}
		if err == nil && !opts.DryRun {
			err = m.askAlong(o, len(outcomes))
		}
		if err != nil {
			o.fail(Refused, err)
			o.linked = shelf.State{}
		}
	}

	for _, o := range outcomes {
		if !o.isCompanion {
			permit(o, opts)
		}
	}
	// Nobody is asked about the companions of a skill that was refused.
	wanted := wantedBy(outcomes, func(o *Outcome) bool { return o.Error == "" || opts.DryRun })
	for _, o := range outcomes {
		if o.isCompanion && wanted[o] {
			permit(o, opts.forCompanion())
		}
	}
	return d.settleCompany(outcomes, opts)
}

// askAlong shows a person what comes along with a skill. Among many skills, copies alone are not worth a question.
func (m *Manager) askAlong(o *Outcome, skills int) error {
	bringsAny := len(o.Brings) > 0 || o.copiesMore && skills == 1
	if !bringsAny || o.isCompanion || o.Error != "" || m.Confirm == nil || m.Confirm(o, AskAlong) {
		return nil
	}
	return fault.Hintf(fault.Blockedf("what comes along with it was declined"), "to install it alone, use --no-deps")
}

// noteBlockedCopy says so if what the scan objects to most is not the skill's own.
func (o *Outcome) noteBlockedCopy() {
	if o.record == nil || o.Scan == nil || len(o.Scan.Findings) == 0 {
		return
	}
	for _, adaptation := range o.record.Adaptations {
		if from := adaptation.Copies[o.Scan.Findings[0].File]; from != "" {
			o.warnf("the worst finding is in its source's %s, which it links to; --no-deps leaves that out", from)
		}
	}
}

// apply commits the permitted changes as one entry of history, and then mends their links.
func (m *Manager) apply(ctx context.Context, d *openShelf, outcomes []*Outcome, opts Options) (*Report, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	outcomes = m.permitAll(ctx, d, outcomes, opts)
	if d.action != gate.InstallLocked { // which leaves the lock as it is
		outcomes = m.sweep(ctx, d, outcomes)
	}

	report := &Report{Skills: outcomes}
	var permitted []*gate.Checked
	for _, o := range outcomes {
		o.DryRun = opts.DryRun && !opts.readOnly
		o.Package = d.Package
		permitted = append(permitted, o.checked...)
	}
	if opts.DryRun || m.Postponed != nil && m.Postponed() {
		return report, nil
	}

	if len(permitted) > 0 {
		m.reportProgress("Writing %s", text.Count(len(permitted), "skill"))
	}
	hadLock := disk.Exists(d.LockFile())
	hadAttributes := origin.HasAttributes(d.LockFile())
	id, commitErr := d.operation.Commit(ctx, permitted...)
	if id != 0 {
		report.History = []int64{id}
	}
	if !hadLock && disk.Exists(d.LockFile()) {
		report.NewLock = d.LockFile()
	}
	if !hadAttributes && origin.HasAttributes(d.LockFile()) {
		report.NewAttributes = origin.AttributesPath(d.LockFile())
	}

	// An error that some outcome reports is not returned a second time.
	unreported := commitErr
	for _, o := range outcomes {
		switch {
		case o.checked != nil:
			m.conclude(d, o, id, commitErr)
			if o.Error != "" {
				unreported = nil
			}
		case o.linked.Tree != nil:
			o.Links = m.relink(d.Shelf, o.Name, o.linked, o.linked)
		}

		err := m.catchUp(ctx, d, o.Name, o.linked)
		if err != nil {
			o.fail(Failed, err)
		}
	}
	return report, cmp.Or(ctx.Err(), unreported)
}

// conclude says what a commit, which may have failed part of the way, did to one skill, and links it.
func (m *Manager) conclude(d *openShelf, o *Outcome, id int64, err error) {
	change := o.checked[len(o.checked)-1].Change()
	if err != nil && !m.wasMade(d.Ref, change, id, err) {
		o.fail(Failed, err)
		return
	}

	o.Links = m.relink(d.Shelf, change.Name, change.Old, change.New)
	if !change.Old.Equal(change.New) {
		o.History = id
	}
	if waiting, ok := errors.AsType[*shelf.UnsettledError](err); ok {
		o.fail(o.Status, &shelf.UnsettledError{Dir: waiting.Dir, Made: true, Err: waiting.Err})
	}
}

// wasMade reports whether a commit that failed has made one of its changes all the same.
func (m *Manager) wasMade(ref shelf.Ref, c shelf.Change, id int64, err error) bool {
	waiting, unsettled := errors.AsType[*shelf.UnsettledError](err)
	switch {
	case unsettled && waiting.Made:
		return true
	case unsettled && c.Old.Tree.ID() == c.New.Tree.ID():
		return false
	case !unsettled && id == 0:
		return false
	}

	now, err := m.Gate.Reader(ref).Stat(c.Path, c.Name)
	return err == nil && now.Tree == c.New.Tree.ID()
}
