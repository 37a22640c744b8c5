package doctor

import (
	"context"
	"time"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
)

// Evidence returns what is known of whether one of an agent's skills helps.
func (d *Doctor) Evidence(ctx context.Context, agent string, s *catalog.Skill) (trial.Evidence, error) {
	files, _, err := s.SharedTree()
	if err == nil {
		files, err = files.Plain(d.Gate.Limits()) // as a test reads them
	}
	if err != nil {
		return trial.Evidence{}, err
	}
	db, err := d.Database.Peek(ctx)
	if err != nil {
		return trial.Evidence{}, err
	}
	return trial.EvidenceFor(ctx, db, agent, s.Name, files, d.Model)
}

func (q *inquiry) explainTests(ctx context.Context, s *catalog.Skill) {
	// Other checks tell of files or a database that cannot be read.
	evidence, _ := q.Evidence(ctx, q.agent, s)

	if r := evidence.Result; r != nil {
		switch {
		case evidence.Stale != "":
			q.add("test", Info, "its test is stale, since "+evidence.Stale+"; it was "+describeResult(r),
				"knack test "+text.ShellWord(s.Name))
		case r.Verdict == trial.Hurts:
			q.add("test", Warning, describeResult(r), "read its transcripts on the skill's page in 'knack serve'")
		case r.Verdict == trial.Helps:
			q.add("test", OK, describeResult(r), "")
		default:
			q.add("test", Info, describeResult(r), "")
		}
	}
	if r := evidence.Challenger; r != nil {
		q.add("test", Info, "another version was tested against this one, and for that version it is "+r.Summary(), "")
	}
	for _, claim := range evidence.Claims {
		q.add("claim", Info, claim.String(), "")
	}
}

func describeResult(r *trial.Result) string {
	return r.Summary() + ", " + r.Setting() + ", on " + r.Time.Format(time.DateOnly)
}
