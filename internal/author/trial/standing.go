package trial

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Evidence is what is known of whether one version of a skill helps.
type Evidence struct {
	// Result is the latest for these files, or else the latest for an earlier version.
	Result *Result `json:"result,omitempty"`
	Stale  string  `json:"stale,omitempty" doc:"Why the result no longer holds."`
	// Challenger is the latest test in which these files were the baseline, as for an update that was stopped.
	Challenger *Result `json:"challenger,omitempty" doc:"A later test of another version against this one."`
	Claims     []Claim `json:"claims,omitempty" doc:"Reports that ship inside the skill. knack has not checked them."`
}

// EvidenceFor gathers the evidence for a skill's files, which are without its private ones. LoopModel is the model
// that the settings name for knack's own loop, or "".
func EvidenceFor(
	ctx context.Context, db *store.Store, agent, name string, files *tree.Tree, loopModel string,
) (Evidence, error) {
	e := Evidence{Claims: claimsIn(files)}
	digest := files.Digest().String()
	results, err := Results(ctx, db, agent, name, digest)
	if err != nil {
		return e, err
	}

	isChallenger := func(r *Result) bool { return r.AgainstDigest == digest && r.Digest != digest }
	if len(results) > 0 && isChallenger(results[0]) {
		e.Challenger = results[0]
	}
	results = slices.DeleteFunc(results, isChallenger)
	if len(results) == 0 {
		return e, nil
	}

	e.Result = results[max(0, slices.IndexFunc(results, func(r *Result) bool { return r.Digest == digest }))]
	now := Current{Files: files}
	if e.Result.Runner == runner.Loop {
		now.Model = loopModel
	}
	e.Stale = e.Result.Stale(now)
	return e, nil
}

// ByID returns one stored result.
func ByID(ctx context.Context, db *store.Store, id string) (*Result, error) {
	summary, err := db.TestSummary(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &Result{}
	if json.Unmarshal([]byte(summary), r) != nil || r.Version != formatVersion {
		return nil, fault.NotFoundf("there is no test result %.40q; only the latest of each skill are kept", id)
	}
	return r, nil
}

// Setting words what a result was measured against, and with what.
func (r *Result) Setting() string {
	setting := "against no skill"
	if r.AgainstDigest != "" {
		setting = "against another version"
	}
	setting += ", with the runner " + r.Runner
	if r.Model != "" {
		setting += " and the model " + r.Model
	}
	return setting
}
