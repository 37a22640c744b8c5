package trial

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Results returns the tests of a skill that an agent ran, and anybody's tests of the content with this digest.
// The latest comes first. Only [Plan.Run] stores a result: nothing that a skill ships with is among them.
func Results(ctx context.Context, db *store.Store, agent, name, digest string) ([]*Result, error) {
	summaries, err := db.TestSummaries(ctx, agent, name, digest)
	if err != nil {
		return nil, err
	}

	var results []*Result
	for _, summary := range summaries {
		r := &Result{}
		err := json.Unmarshal([]byte(summary), r)
		if err == nil && r.Version == formatVersion { // a newer knack may share the database
			results = append(results, r)
		}
	}
	return results, nil
}

// Latest returns the latest result for the content with this digest, or else the agent's latest for another
// version, or nil.
func Latest(ctx context.Context, db *store.Store, agent, name, digest string) (*Result, error) {
	results, err := Results(ctx, db, agent, name, digest)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, r := range results {
		if r.Digest == digest {
			return r, nil
		}
	}
	return results[0], nil
}

// Attempts returns the runs of a result, with their transcripts.
func Attempts(ctx context.Context, db *store.Store, id string) ([]Attempt, error) {
	stored, err := db.TestAttempts(ctx, id)
	if err != nil {
		return nil, err
	}
	if stored == "" {
		return nil, fault.NotFoundf("there is no test result %.40q", id)
	}

	var attempts []Attempt
	if err := json.Unmarshal([]byte(stored), &attempts); err != nil {
		return nil, fmt.Errorf("cannot read the runs of the test result %s: %w", id, err)
	}
	return attempts, nil
}

func save(ctx context.Context, db *store.Store, r *Result, attempts []Attempt) error {
	runs, err := json.Marshal(attempts)
	if err != nil {
		return err
	}
	// Asking again for a finished test reuses every run, and so gives the same ID and no second result.
	r.ID = hashOf(r.Agent, r.Skill, r.Digest, r.CasesDigest, r.AgainstDigest, r.Runner, r.Model, string(runs))[:16]
	summary, err := json.Marshal(r)
	if err != nil {
		return err
	}

	return db.AddTestResult(ctx, store.TestResult{
		ID:       r.ID,
		Agent:    r.Agent,
		Skill:    r.Skill,
		Digest:   r.Digest,
		At:       r.Time,
		Summary:  string(summary),
		Attempts: string(runs),
	})
}

// Current is what a result is held against. A field that is not known is left empty, and is not compared.
type Current struct {
	// Files are the skill's as they are now, without its private ones.
	Files         *tree.Tree
	Runner, Model string
}

// Stale says why a result no longer holds, such as "the skill has changed". It returns "" if the result holds.
func (r *Result) Stale(now Current) string {
	switch {
	case now.Files != nil && r.casesHaveChanged(now.Files):
		return "the cases have changed"
	case now.Files != nil && now.Files.Digest().String() != r.Digest:
		return "the skill has changed"
	case now.Runner != "" && now.Runner != r.Runner:
		return "it was measured with another runner"
	case now.Model != "" && now.Model != r.Model:
		return "it was measured with another model"
	}
	return ""
}

func (r *Result) casesHaveChanged(files *tree.Tree) bool {
	if r.CasesFrom == "" && files.Digest().String() == r.Digest {
		return false
	}

	var suite *Suite
	var err error
	if r.CasesFrom == "" {
		suite, err = CasesOf(r.Skill, files)
	} else {
		suite, err = CasesAt(r.Skill, r.CasesFrom)
	}
	return err != nil || suite.Digest != r.CasesDigest
}
