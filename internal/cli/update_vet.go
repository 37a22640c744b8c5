package cli

import (
	"context"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// A plannedChange identifies an update by where it goes and by both sides' files, with their modes.
type plannedChange struct{ path, from, to string }

func changeOf(o *install.Outcome) plannedChange {
	return plannedChange{path: o.Path, from: o.OldFiles().ID(), to: o.NewFiles().ID()}
}

// update previews an update, tests each new version, and then updates with leave for only the changes that
// have passed. The tests run between the two, so that no folder stays locked while they take their time.
func (t *changeTester) update(ctx context.Context, b backend, request api.UpdateSkillsRequest) (api.Outcomes, error) {
	var planned []*install.Outcome
	preview := request
	preview.DryRun = true
	previewed, err := b.vetting(func(o *install.Outcome) error {
		planned = append(planned, o)
		return nil
	}).update(ctx, preview)
	if err != nil {
		return previewed, err
	}
	t.session.endProgress()

	verdicts := map[plannedChange]error{}
	for _, o := range planned {
		verdicts[changeOf(o)] = t.vetUpdate(ctx, o)
		if ctx.Err() != nil {
			return api.Outcomes{}, ctx.Err()
		}
	}

	return b.vetting(func(o *install.Outcome) error {
		verdict, isTested := verdicts[changeOf(o)]
		if !isTested {
			return fault.Conflictf("the skill or its source has changed during the test; run the command again")
		}
		return verdict
	}).update(ctx, request)
}

// vetting returns a backend whose installs and updates ask vet about each skill's new files.
func (b backend) vetting(vet func(*install.Outcome) error) backend {
	connect := b.client
	b.client = func() (*api.Client, error) {
		client, err := connect()
		if err != nil {
			return nil, err
		}
		if client.Service == nil {
			return nil, usagef("update --test does not work with a gateway, which runs no test for a caller; " +
				"run it on the gateway's machine, without --server")
		}

		attend := client.Service.Local.Attend
		client.Service.Local.Attend = func(ctx context.Context, m *install.Manager) {
			attend(ctx, m)
			m.Vet = vet
		}
		return client, nil
	}
	return b
}

func (t *changeTester) vetUpdate(ctx context.Context, o *install.Outcome) error {
	next, present, err := t.subjectsOf(ctx, o)
	if err != nil {
		return notTested(err)
	}
	return t.vet(ctx, next, present)
}

func (t *changeTester) subjectsOf(ctx context.Context, o *install.Outcome) (trial.Subject, *trial.Subject, error) {
	next := trial.Subject{Name: o.Name, Trust: catalog.Reviewed}
	finder, err := t.session.trialFinder(ctx)
	if err != nil {
		return next, nil, err
	}

	var present *trial.Subject
	if o.OldFiles() != nil {
		found, err := finder.Find(ctx, o.Path)
		if err != nil {
			return next, nil, err
		}
		if found.Trust == catalog.Community {
			return next, nil, &trial.UnreviewedError{Name: found.Name}
		}
		present = &found.Subject
		present.Label = presentVersion
		next.Name = found.Name
		next.Trust = found.Trust
	}

	next.Files, err = o.NewFiles().Plain(t.session.app.Limits())
	if err != nil {
		return next, nil, err
	}

	// A review covers only the files that were read, so the new ones need a yes of their own.
	if next.Trust == catalog.Reviewed {
		if _, err := t.suiteFor(trial.Test{Skill: next, Against: present}); err != nil {
			return next, nil, err // before the person reads the changes for nothing
		}
		err = t.askToRun(ctx, o)
	}
	return next, present, err
}

// askToRun shows what a third party has changed, and asks whether an agent may follow it. The yes is for this
// test, and is not stored as a review.
func (t *changeTester) askToRun(ctx context.Context, o *install.Outcome) error {
	s := t.session
	if len(o.SelfRunning) > 0 {
		return errRunsByItself
	}
	if s.yes && o.Scan.Verdict != scan.Clean {
		return fault.Blockedf("it is a third party's, and the scan's verdict is %s; "+
			"to read the changes and decide, run the command in a terminal without --yes", o.Scan.Verdict)
	}

	if !s.json {
		printPatch(s.output, "What changes in "+o.Name, api.Patch{Patch: o.Patch(), Adds: o.Adds})
		printScanFindings(s.output, o.Scan, inFolder(o.Name))
	}
	if !s.confirm(ctx, "A third party wrote this. Do you trust it enough to test "+text.Line(o.Name)+"?") {
		return fault.Blockedf("nobody has agreed to run a third party's changes; "+
			"read them with 'knack diff %s', and give --yes", text.ShellWord(o.Name))
	}
	return nil
}
