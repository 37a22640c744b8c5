package install

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/scan"
)

// check has the gate look at a change, and notes what it says.
func (m *Manager) check(ctx context.Context, d *desk, c shelf.Change, o *Outcome) error {
	checked, err := m.Gate.Check(ctx, c)
	if err != nil {
		return err
	}
	if o.checked = append(o.checked, checked); c.New.Tree == nil {
		return nil
	}
	o.describe(c.New)
	o.Validation, o.Scan = checked.Validation, checked.Scan
	if c.Old.Tree == nil {
		o.to = c.New.Tree
	} else if c.Old.Tree.ID() != c.New.Tree.ID() {
		o.compare(c.Old.Tree, c.New.Tree)
		before, err := scan.FS(ctx, c.Old.Tree.AsFolder().FS(), ".", scan.WithLimits(m.Gate.Limits))
		if err != nil {
			return err
		}
		o.Adds = new(checked.Scan.Capabilities.Since(before.Capabilities))
	}
	if s, err := c.New.Tree.Open(c.Name, m.Gate.Limits); err == nil && s.UserOnly && d.Kind != Unseen {
		for _, gap := range client.HidingGaps(s) {
			o.Warnings = append(o.Warnings, "it is user-only, but "+gap.Message+"; "+gap.Remedy)
		}
	}
	return nil
}

func (o *Outcome) describe(s shelf.State) {
	if r := s.Known(); r != nil {
		o.Source, o.Commit = r.Source, r.Commit
	}
	if s.Tree != nil {
		o.Digest = s.Tree.Digest().String()
	}
}

// permit applies the policy to the scan's verdict.
func (m *Manager) permit(o *Outcome, opts Options) error {
	for _, c := range o.checked {
		switch {
		case opts.Expect != "" && o.Digest != opts.Expect:
			return errors.New("its source has changed since it was shown; look at it again")
		case !c.Blocked():
		case isAgent(m.Actor):
			return gate.Blockedf("the scan's verdict is %s, which only a person can accept", c.Scan.Verdict)
		case opts.Force, c.Scan.Verdict == scan.Incomplete && (opts.DryRun || m.Confirm != nil && m.Confirm(o)):
			c.Waived = true
		case c.Scan.Verdict == scan.Incomplete:
			return gate.Blockedf("part of it could not be scanned; if you trust it, say so with --yes")
		default:
			return gate.Blockedf("the scan's verdict is danger; read the findings, and if they are harmless, use --force")
		}
	}
	return nil
}

// apply commits what may be, as one entry of history, and then links it.
func (m *Manager) apply(ctx context.Context, d *desk, action string, outcomes []*Outcome, opts Options) (*Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	report := &Report{Skills: outcomes}
	var all []*gate.Checked
	for _, o := range outcomes {
		if err := m.permit(o, opts); err != nil {
			o.fail(Refused, err)
		}
		all, o.DryRun = append(all, o.checked...), opts.DryRun && !opts.looking
	}
	if opts.DryRun {
		return report, nil
	}
	hadLock := disk.Exists(d.LockFile)
	id, err := m.commit(ctx, d, action, outcomes, all)
	if id != 0 {
		report.History = []int64{id}
	}
	if !hadLock && disk.Exists(d.LockFile) {
		report.NewLock = d.LockFile
	}
	untold := err
	for _, o := range outcomes {
		switch {
		case o.checked != nil:
			if m.conclude(d, o, id, err); o.Error != "" {
				untold = nil
			}
		case o.linked.Tree != nil:
			o.Links = m.relink(d.Shelf, o.Name, o.linked, o.linked)
			if err := m.catchUp(ctx, d, o.Name, o.linked); err != nil {
				o.fail(Failed, err)
			}
		}
	}
	return report, cmp.Or(ctx.Err(), untold)
}

// conclude says what a commit, which may have failed part of the way, did to one skill, and links it.
func (m *Manager) conclude(d *desk, o *Outcome, id int64, err error) {
	c := o.checked[len(o.checked)-1].Change()
	if err != nil && !m.wasMade(d.Place, c, id, err) {
		o.fail(Failed, err)
		return
	}
	if o.Links = m.relink(d.Shelf, c.Name, c.Old, c.New); !c.Old.Equal(c.New) {
		o.History = id
	}
	if waiting, ok := errors.AsType[*shelf.UnsettledError](err); ok {
		o.fail(o.Status, &shelf.UnsettledError{Dir: waiting.Dir, Made: true, Err: waiting.Err})
	}
}

// wasMade reports whether a commit that failed has made one of its changes all the same.
func (m *Manager) wasMade(p gate.Place, c shelf.Change, id int64, err error) bool {
	waiting, unsettled := errors.AsType[*shelf.UnsettledError](err)
	if unsettled && waiting.Made {
		return true
	} else if !unsettled && id == 0 || unsettled && c.Old.Tree.ID() == c.New.Tree.ID() {
		return false
	}
	now, err := m.Gate.Reader(p).Stat(c.Path, c.Name)
	return err == nil && now.Tree == c.New.Tree.ID()
}

func (m *Manager) commit(ctx context.Context, d *desk, action string, outcomes []*Outcome, all []*gate.Checked) (int64, error) {
	var grants []store.Grant
	for _, o := range outcomes {
		if o.checked == nil || o.upstream == nil {
			continue
		}
		if last := o.checked[len(o.checked)-1].Change(); last.New.Tree.ID() != o.upstream.ID() {
			if err := m.Gate.Archives.Put(o.upstream); err != nil {
				return 0, err
			}
		}
		if o.official {
			grants = append(grants, store.Grant{Name: o.Name, Digest: o.upstream.Digest().String(), Trust: "official", Tree: o.upstream.ID()})
		}
	}
	id, err := m.Gate.Commit(ctx, d.Place, gate.Reason{Action: action, Actor: m.Actor}, all...)
	if err == nil && grants != nil {
		err = m.Gate.Store.Grant(context.WithoutCancel(ctx), time.Now(), grants...)
	}
	return id, err
}
