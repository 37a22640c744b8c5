package store

import (
	"context"
	"time"
)

// resultsPerSkill is how many results are kept of each skill that an agent has tested.
const resultsPerSkill = 20

// A TestResult is one finished test of a skill. The store does not read its JSON.
type TestResult struct {
	ID, Agent, Skill, Digest string
	At                       time.Time
	Summary, Attempts        string
}

// AddTestResult stores a result, and drops the oldest of its skill. It changes no skill, and so is not audited.
func (s *Store) AddTestResult(ctx context.Context, r TestResult) error {
	const (
		insert = `INSERT INTO test_results (id, agent, skill, digest, at, summary, attempts)
			VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (id) DO UPDATE SET at = excluded.at, summary = excluded.summary, attempts = excluded.attempts`
		dropOldest = `DELETE FROM test_results WHERE agent = $1 AND skill = $2 AND id NOT IN (
			SELECT id FROM test_results WHERE agent = $1 AND skill = $2 ORDER BY at DESC LIMIT $3)`
	)
	return s.write(ctx, func(tx *transaction) {
		tx.exec(insert, r.ID, r.Agent, r.Skill, r.Digest, r.At.UnixMilli(), r.Summary, r.Attempts)
		tx.exec(dropOldest, r.Agent, r.Skill, resultsPerSkill)
	})
}

// TestSummaries returns the summaries of a skill's tests that an agent ran, or that were of one content.
// The latest comes first.
func (s *Store) TestSummaries(ctx context.Context, agent, skill, digest string) ([]string, error) {
	const query = `SELECT summary FROM test_results WHERE skill = $1 AND (agent = $2 OR digest = $3)
		ORDER BY at DESC, id`
	return rows(ctx, s, oneText, query, skill, agent, digest)
}

// TestAttempts returns the attempts of one result, or "" if there is no such result.
func (s *Store) TestAttempts(ctx context.Context, id string) (string, error) {
	return firstRow(ctx, s, oneText, `SELECT attempts FROM test_results WHERE id = $1`, id)
}

// TestRun returns a single run that was stored after a time, or "".
func (s *Store) TestRun(ctx context.Context, id string, after time.Time) (string, error) {
	return firstRow(ctx, s, oneText, `SELECT content FROM test_runs WHERE id = $1 AND at > $2`, id, after.UnixMilli())
}

// PutTestRun stores a single run, and drops those from before a time.
func (s *Store) PutTestRun(ctx context.Context, id, content string, dropBefore time.Time) error {
	const insert = `INSERT INTO test_runs (id, at, content) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET at = excluded.at, content = excluded.content`
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM test_runs WHERE at < $1`, dropBefore.UnixMilli())
		tx.exec(insert, id, time.Now().UnixMilli(), content)
	})
}
