package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// A changeTester is the flag --test of a command that changes a skill. Its tests run on this machine, even if
// the change is made on a gateway.
type changeTester struct {
	session *session
	wanted  bool
	cases   string
	flags   trialFlags
	// dependent names the flags that mean nothing without --test.
	dependent []string
}

func newChangeTester(s *session, cmd *cobra.Command) *changeTester {
	t := &changeTester{session: s}
	own := map[string]bool{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { own[f.Name] = true })

	t.flags.addFlags(cmd)
	cmd.Flags().StringVar(&t.cases, "cases", "", "read the cases from the file or folder at this `PATH`")
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !own[f.Name] {
			f.Usage = "with --test, " + f.Usage
			t.dependent = append(t.dependent, f.Name)
		}
	})
	cmd.Flags().BoolVar(&t.wanted, "test", false,
		"first test the new version against the present one; stop if it hurts")
	return t
}

func (t *changeTester) checkFlags() error {
	if t.wanted {
		return t.flags.check(t.session.given)
	}
	for _, name := range t.dependent {
		if t.session.given(name) {
			return usagef("--%s says how to test; add --test", name)
		}
	}
	return nil
}

// vet tests a new version against the present one, which is nil for a new skill. It fails if the new version
// hurts, and also if it cannot be tested, since the person has asked for no change without a test.
func (t *changeTester) vet(ctx context.Context, next trial.Subject, present *trial.Subject) error {
	result, err := t.run(ctx, trial.Test{Skill: next, Against: present})
	if err != nil {
		return notTested(err)
	}

	s := t.session
	if s.json {
		s.note(result.Skill + " " + result.Summary())
	} else {
		printTrial(s.output, result)
	}
	if result.IsEmpty() {
		return notTested(errors.New("too many runs failed to measure anything"))
	}
	if result.Verdict == trial.Hurts {
		return fault.Blockedf("the new version %s, so it is not taken; to take it anyway, leave out --test",
			result.Summary())
	}
	return nil
}

func notTested(cause error) error {
	return fmt.Errorf("the new version is not taken, because --test could not test it: %w", cause)
}

func (t *changeTester) run(ctx context.Context, test trial.Test) (*trial.Result, error) {
	s := t.session
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	if err := test.CheckTrust(); err != nil {
		return nil, err
	}
	report, err := scan.FS(ctx, test.Skill.Files.FS(), ".", scan.WithLimits(a.Limits()))
	if err != nil {
		return nil, err
	}
	if report.Verdict == scan.Danger {
		return nil, fault.Blockedf("the scan's verdict is danger, so it is not run")
	}

	test.Suite, err = t.suiteFor(test)
	if err != nil {
		return nil, err
	}
	plan, err := s.prepareTrial(ctx, &t.flags, test)
	if err != nil {
		return nil, err
	}
	return s.runTrial(ctx, plan)
}

// suiteFor prefers the present version's cases, so that a change cannot pass by weakening them.
func (t *changeTester) suiteFor(test trial.Test) (*trial.Suite, error) {
	name := test.Skill.Name
	if t.cases != "" {
		return trial.CasesAt(name, t.cases)
	}
	if test.Against != nil {
		suite, err := trial.CasesOf(name, test.Against.Files)
		if !errors.Is(err, trial.ErrNoCases) {
			return suite, err
		}
	}
	return trial.CasesOf(name, test.Skill.Files)
}

// unpack returns a version that an operation has packed as the subject of a test, or nil for none.
func (t *changeTester) unpack(packed *api.PackedVersion, label string) (*trial.Subject, error) {
	if packed == nil {
		return nil, nil
	}
	a, err := t.session.open()
	if err != nil {
		return nil, err
	}
	files, err := tree.Unpack(packed.Archive, a.Limits())
	if err != nil {
		return nil, err
	}
	files, err = files.Plain(a.Limits())
	if err != nil {
		return nil, err
	}

	subject := &trial.Subject{Name: packed.Name, Files: files, Trust: catalog.Local, Label: label}
	if packed.Unreviewed {
		subject.Trust = catalog.Community
	}
	return subject, nil
}

func (t *changeTester) vetPacked(ctx context.Context, next, present *api.PackedVersion) error {
	subject, err := t.unpack(next, "")
	if err != nil {
		return err
	}
	baseline, err := t.unpack(present, presentVersion)
	if err != nil {
		return err
	}
	return t.vet(ctx, *subject, baseline)
}

const presentVersion = "the version before the change"

// vetProposal needs no record of what it has tested: a proposal's files never change, and it cannot be approved
// once the skill has.
func (t *changeTester) vetProposal(ctx context.Context, b backend, id int64) error {
	in := api.ProposalInput{ID: id}
	proposal, err := call(ctx, b, api.GetProposal, in)
	switch {
	case err != nil:
		return err
	case proposal.Status != store.Pending:
		return nil // it is decided for good, and approving says how
	case proposal.Stale:
		return fault.Conflictf("%s has changed since proposal %d was made; it must be proposed again",
			proposal.Name, id)
	case len(proposal.SelfRunning) > 0:
		return notTested(errRunsByItself)
	}

	versions, err := call(ctx, b, api.GetProposalVersions, in)
	if err != nil {
		return err
	}
	return t.vetPacked(ctx, versions.New, versions.Base)
}

var errRunsByItself = fault.Blockedf("it has commands that a coding agent would run without asking; " +
	"read them, take the version without --test, and then run 'knack test'")

// vetRollout returns the registered version that it has tested the upload against.
func (t *changeTester) vetRollout(ctx context.Context, b backend, id string, local upload) (string, error) {
	present, err := call(ctx, b, api.GetRegisteredVersion, api.SkillInput{ID: id})
	if err != nil {
		return "", err
	}
	next := &api.PackedVersion{Name: present.Name, Archive: local.archive, Unreviewed: local.trust == catalog.Community}
	return present.Version, t.vetPacked(ctx, next, present)
}
