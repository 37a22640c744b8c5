package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// RolloutPrefix starts the path of a rollout's version on the [SystemShelf], which goes on with the skill's ID.
// It sorts before every ID.
const RolloutPrefix = ".rollouts/"

// RolloutPath returns where the [SystemShelf] keeps the version of a skill that is being rolled out.
func RolloutPath(id string) string { return RolloutPrefix + id }

// IsRolloutPath reports whether a path is one that [RolloutPath] made.
func IsRolloutPath(path string) bool { return strings.HasPrefix(path, RolloutPrefix) }

// A RolloutError says that a skill's files cannot change, since a rollout is comparing them with a new version.
type RolloutError struct{ Skill string }

func (e *RolloutError) Error() string {
	return "a rollout of " + e.Skill + " is under way, so nothing was changed; " + e.Hint()
}

// Hint implements [fault.Hinter].
func (e *RolloutError) Hint() string {
	return "end it first, with 'knack fleet rollout finish " + e.Skill + "' or 'knack fleet rollout abort " +
		e.Skill + "'"
}

// FaultKind implements [fault.Error].
func (e *RolloutError) FaultKind() fault.Kind { return fault.Conflict }

// checkRollouts fails the transaction unless each rollout still stands on the version that it started from.
// It runs after the changes, and inside their transaction, so that no two writers can get round it together.
func (t *transaction) checkRollouts(changes []Change, bases map[string]string) {
	for id, base := range bases {
		const query = `SELECT COUNT(*) FROM registry WHERE shelf = $1 AND path = $2 AND tree = $3`
		if t.number(query, SystemShelf, id, base) == 0 {
			t.fail(fault.Conflictf("%s no longer has the version that the rollout started from, "+
				"so nothing was changed; start a new rollout", id))
		}
	}

	for _, c := range changes {
		if c.Old.Tree == c.New.Tree || IsRolloutPath(c.Path) || bases[c.Path] != "" {
			continue
		}
		const query = `SELECT COUNT(*) FROM registry WHERE shelf = $1 AND path = $2`
		if t.number(query, SystemShelf, RolloutPath(c.Path)) > 0 {
			t.fail(&RolloutError{Skill: c.Path})
		}
	}
}

// A RolloutCount is what one agent has done with one of a rollout's two versions.
type RolloutCount struct {
	Skill, Rollout, Agent string
	IsNew                 bool
	Loads, Turns, Failed  int64
}

// AddRolloutCounts adds to what is stored. It sorts counts in place.
func (s *Store) AddRolloutCounts(ctx context.Context, counts []RolloutCount) error {
	const upsert = `INSERT INTO rollout_counts (skill, rollout, agent, is_new, loads, turns, failed)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (skill, rollout, agent, is_new) DO UPDATE SET
		loads = rollout_counts.loads + excluded.loads, turns = rollout_counts.turns + excluded.turns,
		failed = rollout_counts.failed + excluded.failed`

	// Rows are written in one order, or two replicas could deadlock.
	slices.SortFunc(counts, compareRolloutCounts)

	return s.write(ctx, func(tx *transaction) {
		for _, c := range counts {
			tx.exec(upsert, c.Skill, c.Rollout, c.Agent, c.IsNew, c.Loads, c.Turns, c.Failed)
		}
	})
}

func compareRolloutCounts(a, b RolloutCount) int {
	byKey := cmp.Or(cmp.Compare(a.Skill, b.Skill), cmp.Compare(a.Rollout, b.Rollout), cmp.Compare(a.Agent, b.Agent))
	switch {
	case byKey != 0 || a.IsNew == b.IsNew:
		return byKey
	case a.IsNew:
		return 1
	}
	return -1
}

// RolloutCounts returns the counts of one rollout of a skill, by agent.
func (s *Store) RolloutCounts(ctx context.Context, skill, rollout string) ([]RolloutCount, error) {
	const query = `SELECT skill, rollout, agent, is_new, loads, turns, failed FROM rollout_counts
		WHERE skill = $1 AND rollout = $2 ORDER BY agent, is_new`
	fields := func(c *RolloutCount) []any {
		return []any{&c.Skill, &c.Rollout, &c.Agent, &c.IsNew, &c.Loads, &c.Turns, &c.Failed}
	}
	return rows(ctx, s, fields, query, skill, rollout)
}

// ForgetRolloutCounts deletes the counts of all but one rollout of a skill.
func (s *Store) ForgetRolloutCounts(ctx context.Context, skill, except string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM rollout_counts WHERE skill = $1 AND rollout <> $2`, skill, except)
	})
}
