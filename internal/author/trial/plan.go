package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stats"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// What a [Test] has for a field that is 0.
const (
	DefaultRepeats  = 3
	DefaultParallel = 4
	DefaultTimeout  = 5 * time.Minute
	DefaultMaxRuns  = 200
)

const (
	// reuseFor is how long a run holds. What answers to a model's name changes without notice.
	reuseFor = 7 * 24 * time.Hour
	// reuseUnnamedFor is the same where the client chooses the model, which its user can change unseen.
	reuseUnnamedFor = 24 * time.Hour
)

// A Subject is one version of a skill.
type Subject struct {
	Name string
	// Files include evals/, and no private files.
	Files *tree.Tree
	// Trust must be set, and must not be [catalog.Community].
	Trust catalog.Trust
	// Label names the version for people, if it is in the baseline.
	Label string
}

// A Test says what to run.
type Test struct {
	Agent   string
	Skill   Subject
	Against *Subject  // nil for a baseline without the skill
	Others  []Subject // offered in both arms
	Suite   *Suite    // nil for the cases in Skill

	Runner runner.Runner
	Judge  runner.Runner // nil for Runner

	Repeats  int           // of each case in each arm; 0 for the case's own number, or the default
	Parallel int           // how many runs at once
	Timeout  time.Duration // of one run; 0 for the case's own, or the default
	MaxRuns  int           // the cap on new runs
	Fresh    bool          // reuse no run
}

// An UnreviewedError refuses to run a third party's skill that nobody here has read.
type UnreviewedError struct{ Name, Label string }

func (e *UnreviewedError) Error() string {
	const cause = " is from a third party and has not been reviewed, so it is not run; "
	if e.Label != "" {
		return e.Name + " (" + e.Label + ")" + cause + "compare with a version that you have reviewed"
	}
	return e.Name + cause + "read it first with: knack review " + text.ShellWord(e.Name)
}

// FaultKind implements [fault.Error].
func (e *UnreviewedError) FaultKind() fault.Kind { return fault.Forbidden }

// A Cost is what a plan will take.
type Cost struct {
	Runner    string `json:"runner"`
	Model     string `json:"model"`
	Cases     int    `json:"cases"`
	Runs      int    `json:"runs"`      // that are yet to be made
	Judgments int    `json:"judgments"` // requests to the judge, beside those runs
	Reused    int    `json:"reused"`    // runs that are stored, and still hold
}

// A Plan is a test that is ready to run.
type Plan struct {
	Cost
	// Warnings are to be shown before anything is spent.
	Warnings []string

	test  Test
	db    *store.Store
	slots []*slot
}

// A slot is one run that a plan needs.
type slot struct {
	c       *Case
	skills  []runner.Skill
	subject string // the name of the skill that this arm is about, or ""
	key     string
	attempt Attempt
	reused  bool
}

// Prepare works out which runs a test needs, and which of those are stored. It runs nothing.
func Prepare(ctx context.Context, db *store.Store, test Test) (*Plan, error) {
	if err := test.CheckTrust(); err != nil {
		return nil, err
	}
	if test.Suite == nil {
		suite, err := CasesOf(test.Skill.Name, test.Skill.Files)
		if err != nil {
			return nil, err
		}
		test.Suite = suite
	}
	if test.Judge == nil {
		test.Judge = test.Runner
	}

	p := &Plan{
		Cost:     Cost{Runner: test.Runner.Name(), Model: test.Runner.Model(), Cases: len(test.Suite.Cases)},
		Warnings: test.warnings(),
		test:     test,
		db:       db,
		slots:    test.slots(),
	}
	for _, s := range p.slots {
		if err := p.reuse(ctx, s); err != nil {
			return nil, err
		}
		if s.reused {
			p.Reused++
			continue
		}
		p.Runs++
		if len(s.c.Expectations) > 0 {
			p.Judgments++
		}
	}
	return p, nil
}

// CheckCap fails if the plan takes more runs than the test allows.
func (p *Plan) CheckCap() error {
	limit := cmp.Or(p.test.MaxRuns, DefaultMaxRuns)
	if p.Runs > limit {
		return fault.Invalidf("the test takes %s, and the cap is %d; allow that with --max-runs %d, or lower --runs",
			text.Count(p.Runs, "run"), limit, p.Runs)
	}
	return nil
}

// CheckTrust fails if any skill of the test is unreviewed. [Prepare] also checks that.
func (t Test) CheckTrust() error {
	subjects := append([]Subject{t.Skill}, t.Others...)
	if t.Against != nil {
		subjects = append(subjects, *t.Against)
	}
	for _, s := range subjects {
		if s.Trust == "" || s.Trust == catalog.Community {
			return &UnreviewedError{Name: s.Name, Label: s.Label}
		}
	}
	return nil
}

func (t Test) warnings() []string {
	warnings := slices.Clone(t.Suite.Skipped)

	var best stats.Pairs
	tasks := 0
	for _, c := range t.Suite.Cases {
		if c.IsTask() {
			best.Add(0, 1)
			tasks++
		}
	}
	if more := best.MoreNeeded(margin); tasks > 0 && more > 0 {
		warnings = append(warnings, fmt.Sprintf("with %s to compare, the verdict can only be inconclusive; "+
			"any other takes at least %d", text.Count(tasks, "case"), tasks+more))
	}
	if t.Against != nil && t.Against.offered().Tree.ID() == t.Skill.offered().Tree.ID() {
		warnings = append(warnings, "apart from their cases, the two versions are the same")
	}
	return warnings
}

// slots lists the runs. The arms alternate, so that a model that changes during the test affects both alike.
func (t Test) slots() []*slot {
	var others []runner.Skill
	for _, other := range t.Others {
		others = append(others, other.offered())
	}
	with := slot{skills: append(slices.Clone(others), t.Skill.offered()), subject: t.Skill.Name}
	with.attempt.Arm = WithSkill
	baseline := slot{skills: others}
	baseline.attempt.Arm = Baseline
	if t.Against != nil {
		baseline.skills = append(slices.Clone(others), t.Against.offered())
		baseline.subject = t.Against.Name
	}

	var slots []*slot
	for _, c := range t.Suite.Cases {
		arms := []slot{with}
		if c.IsTask() {
			arms = append(arms, baseline)
		}
		for repeat := range cmp.Or(t.Repeats, c.Repeats, DefaultRepeats) {
			for _, s := range arms {
				s.c = c
				s.attempt.Case = c.ID
				s.attempt.Repeat = repeat + 1
				s.key = t.keyOf(&s)
				slots = append(slots, &s)
			}
		}
	}
	slices.SortStableFunc(slots, func(a, b *slot) int { return cmp.Compare(a.attempt.Repeat, b.attempt.Repeat) })
	return slots
}

// keyOf hashes all that a run and its grades depend on. It leaves out the arm, so that the runs of today's
// version serve as the baseline of tomorrow's.
func (t Test) keyOf(s *slot) string {
	parts := []string{
		strconv.Itoa(formatVersion), t.Agent, t.Skill.Name, t.Runner.Name(), t.Runner.Model(),
		t.Runner.Setup(), s.c.digest, strconv.Itoa(s.attempt.Repeat),
	}
	if len(s.c.Expectations) > 0 {
		parts = append(parts, t.Judge.Name(), t.Judge.Model(), t.Judge.Setup())
	}
	for _, offered := range s.skills {
		parts = append(parts, offered.Name, offered.Tree.ID())
	}
	return hashOf(parts...)
}

// reuse fills a slot with a stored run, if there is one that still holds.
func (p *Plan) reuse(ctx context.Context, s *slot) error {
	if p.test.Fresh {
		return nil
	}
	age := reuseFor
	if p.test.Runner.Model() == "" {
		age = reuseUnnamedFor
	}
	stored, err := p.db.TestRun(ctx, s.key, time.Now().Add(-age))
	if err != nil || stored == "" {
		return err
	}

	var attempt Attempt
	if err := json.Unmarshal([]byte(stored), &attempt); err != nil {
		return fmt.Errorf("cannot read a stored run: %w; run the test with --fresh", err)
	}
	attempt.Case = s.attempt.Case
	attempt.Arm = s.attempt.Arm
	s.attempt = attempt
	s.reused = true
	return nil
}

// offered returns the skill without evals/, where the agent could read the answers.
func (s Subject) offered() runner.Skill {
	isCase := func(f tree.File) bool {
		top, _, _ := strings.Cut(f.Path, "/")
		return strings.EqualFold(top, casesFolder)
	}
	files := slices.DeleteFunc(slices.Clone(s.Files.AsFolder().Files), isCase)
	return runner.Skill{Name: s.Name, Tree: &tree.Tree{Files: files}}
}

func hashOf(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
