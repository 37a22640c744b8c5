package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog/teamreview"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A contentCheck adds the policies and the scan to a report that has compared skills with their records.
type contentCheck struct {
	*Manager
	managers *Managers
	report   *Report
	isNamed  bool // the report is of some skills only
}

// VerifyContent holds skills to the policies and the scan, and adds what it finds to the report of
// [Manager.VerifyAll] for the same names. It scans all of a project's skills, whether or not they are locked.
// It scans a person's own only if a policy says which verdict fails.
func (ms *Managers) VerifyContent(ctx context.Context, m *Manager, report *Report, names []string) error {
	c := contentCheck{Manager: m, managers: ms, report: report, isNamed: len(names) > 0}

	var subjects []*subject
	for _, s := range ms.shelvesToVerify(m) {
		subjects = append(subjects, c.subjectsToJudge(ctx, s)...)
	}
	subjects, outcomes := c.pair(subjects)
	for _, o := range report.Skills {
		o.listProblems()
	}

	err := parallel.Try(len(subjects), func(i int) error {
		c.judge(ctx, subjects[i], outcomes[i])
		return ctx.Err()
	})
	if err != nil {
		return err
	}

	c.dropUnremarkable(subjects, outcomes)
	c.checkReviews()
	return nil
}

// subjectsToJudge returns a shelf's skills, if any rule applies to them. A policy that cannot be read is a failure
// of its own, and the scan goes on without it.
func (c contentCheck) subjectsToJudge(ctx context.Context, s Shelf) []*subject {
	policies, err := c.policiesOf(s)
	if damaged, ok := errors.AsType[*policy.DamagedError](err); ok {
		c.failFile(damaged.File, err)
	}
	if s.Scope != Project && len(policies) == 0 {
		return nil
	}

	subjects, err := c.subjectsOn(ctx, s, policies)
	if err != nil {
		c.failFile(cmp.Or(s.LockFile(), s.Location()), err)
	}
	return subjects
}

// failFile reports, once, a file or folder that keeps skills from being checked.
func (c contentCheck) failFile(path string, err error) {
	if slices.ContainsFunc(c.report.Skills, func(o *Outcome) bool { return o.Path == path }) {
		return
	}
	o := &Outcome{Name: filepath.Base(path), Path: path, Status: Failed}
	o.Problems = []CheckFailure{problemOf(CheckReadable, path, err)}
	o.Error = o.Problems[0].Message
	c.report.Skills = append(c.report.Skills, o)
}

// pair returns the subjects that the report is about, each with its outcome. It adds one for a skill that knack
// did not install, where a name that was not found among the installed skills may mean it.
func (c contentCheck) pair(all []*subject) (subjects []*subject, outcomes []*Outcome) {
	byPath := map[string]*Outcome{}
	notFound := map[string]*Outcome{}
	for _, o := range c.report.Skills {
		byPath[o.Path] = o
		if o.Path == "" && errors.Is(o.cause, ErrNotFound) {
			notFound[skill.Slug(o.Name)] = o
		}
	}

	for _, s := range all {
		o := byPath[s.path]
		passed := Outcome{Name: s.name, Path: s.path, Status: Passed, Package: s.shelf.Package}
		switch {
		case o != nil:
		case !c.isNamed:
			o = &passed
			c.report.Skills = append(c.report.Skills, o)
		case notFound[s.name] != nil && s.shelf.Scope == Project:
			o = notFound[s.name]
			*o = passed
			delete(notFound, s.name)
		default:
			continue
		}
		subjects = append(subjects, s)
		outcomes = append(outcomes, o)
	}
	return subjects, outcomes
}

// dropUnremarkable leaves out the skills that only passed, if they are a person's own, a client's copy of one
// that is reported anyway, or beside a lock that cannot be read.
func (c contentCheck) dropUnremarkable(subjects []*subject, outcomes []*Outcome) {
	dropped := map[*Outcome]bool{}
	for i, s := range subjects {
		isCopy := s.dir != s.shelf.Location() && s.shelf.lock[s.name] != nil
		dropped[outcomes[i]] = outcomes[i].Status == Passed && (s.shelf.Scope != Project || isCopy || s.lacksLock)
	}
	c.report.Skills = slices.DeleteFunc(c.report.Skills, func(o *Outcome) bool { return dropped[o] })
}

func (c contentCheck) judge(ctx context.Context, s *subject, o *Outcome) {
	if err := s.checkSource(); err != nil {
		o.addProblem(Refused, CheckPolicy, err)
	}
	if s.entry == "" || s.shelf.Scope != Project && !s.policies.HasScanRule() {
		return
	}

	if s.isUnlocked() {
		s.checkUnlockedSignature(o)
	}

	report, err := c.scan(ctx, s)
	if err != nil {
		o.addProblem(Failed, CheckReadable, fmt.Errorf("cannot scan %s: %w", s.path, disk.Cause(err)))
		return
	}
	if c.Actor.IsAdmin() { // findings may quote a skill's private files
		o.Scan = report
	}

	if report.Verdict == scan.Danger && s.shelf.Scope == Project {
		c.judgeDanger(ctx, s, o)
	}
	if err := s.policies.CheckVerdict(report.Verdict); err != nil {
		o.addProblem(Refused, CheckPolicy, err)
	}
}

// checkSource holds the source that any installer has on record to the policies. A skill without one is the team's.
func (s *subject) checkSource() error {
	switch {
	case s.record != nil:
		return gate.CheckOrigin(s.policies, s.shelf.Ref, s.record)
	case s.foreign != nil:
		return s.policies.CheckSource(s.foreign.source.Address())
	}
	return nil
}

func (c contentCheck) scan(ctx context.Context, s *subject) (*scan.Report, error) {
	limits := scan.WithLimits(c.Gate.Limits())
	if !s.shelf.IsFolder() {
		state, err := s.shelf.reader.Read(s.entry, "", nil)
		if err != nil {
			return nil, err
		}
		return scan.FS(ctx, state.Tree.AsFolder().FS(), ".", limits)
	}

	target := disk.RealPath(s.path)
	if disk.IsDir(target) {
		return scan.FS(ctx, disk.Dir(target), ".", limits)
	}
	return scan.FS(ctx, disk.Dir(filepath.Dir(target)), filepath.Base(target), limits)
}

// judgeDanger fails a dangerous skill in a project, unless it was reviewed or installed with force.
func (c contentCheck) judgeDanger(ctx context.Context, s *subject, o *Outcome) {
	files, _, err := tree.Read(disk.RealPath(s.path), c.Gate.Limits())
	if err == nil && files != nil {
		o.Digest = files.Digest().String()
		if c.managers.Catalogs.IsAccepted(ctx, s.dir, files, s.name, skill.Slug(filepath.Base(s.path))) {
			return
		}
	}
	if o.Status == Withheld {
		return
	}

	danger := fault.Blockedf("the scan's verdict on %s is danger", s.path)
	hinted := fault.Hintf(danger, "remove it, or in %s run: knack review %s", s.shelf.Root(), s.name)
	o.addProblem(Withheld, CheckScan, hinted)
}

// checkReviews fails for the project's reviews that cannot be read, since the team believes that they count.
func (c contentCheck) checkReviews() {
	if c.isNamed || c.firstShelf().Scope != Project {
		return
	}
	root := c.managers.Folders.Root()
	if _, damaged := teamreview.Read(root); len(damaged) > 0 {
		c.failFile(filepath.Join(root, teamreview.Dir), damaged[0])
	}
}
