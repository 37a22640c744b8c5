package store_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

func keepingTests(t *testing.T, open opener) {
	s := open.must(t)
	ctx := t.Context()
	now := time.Now()

	for i := range 21 {
		id := strconv.Itoa(i)
		testkit.Must(t, s.AddTestResult(ctx, store.TestResult{
			ID: id, Agent: "ops", Skill: "pdf", Digest: id, At: now.Add(time.Duration(i) * time.Second),
			Summary: id, Attempts: "runs of " + id,
		}))
	}
	own, err := s.TestSummaries(ctx, "ops", "pdf", "")
	same(t, []string{own[0], own[len(own)-1]}, err, []string{"20", "1"})
	ofContent, err := s.TestSummaries(ctx, "other", "pdf", "7")
	same(t, ofContent, err, []string{"7"})
	attempts, err := s.TestAttempts(ctx, "7")
	same(t, attempts, err, "runs of 7")

	testkit.Must(t, s.PutTestRun(ctx, "key", "first", now.Add(-time.Hour)))
	testkit.Must(t, s.PutTestRun(ctx, "key", "second", now.Add(-time.Hour)))
	run, err := s.TestRun(ctx, "key", now.Add(-time.Hour))
	same(t, run, err, "second")
	run, err = s.TestRun(ctx, "key", now.Add(time.Hour))
	same(t, run, err, "")
}
