package store

import "context"

// The topics of revisions. Any other is the name of a shelf, whose items are its paths.
const (
	TopicAssignments = "assignments" // by agent, or by agent/skill
	TopicAgents      = "agents"      // by ID
	TopicTokens      = "tokens"
	TopicGrants      = "grants"
	TopicPins        = "pins"
	TopicSandboxes   = "sandboxes"
	TopicSwitches    = "switches" // by agent
)

// begin takes the next revision, and so makes every other transaction that takes one wait. Revisions
// therefore commit in order, and what this transaction then reads cannot change under it.
func (t *transaction) begin() {
	if t.revision == 0 {
		t.revision = t.next("revision")
	}
}

// revise records that the transaction changes one item of a topic, or for "" any of them.
func (t *transaction) revise(topic, item string) {
	t.begin()
	t.exec(`INSERT INTO revisions (topic, item, revision) VALUES ($1, $2, $3)
		ON CONFLICT (topic, item) DO UPDATE SET revision = excluded.revision`, topic, item, t.revision)
}

// Revised counts this Store's own revisions, so that its process need not wait to hear of them.
func (s *Store) Revised() int64 { return s.revised.Load() }

// Revision returns the database's latest revision.
func (s *Store) Revision(ctx context.Context) (int64, error) {
	return firstRow(ctx, s, oneNumber, `SELECT value FROM counters WHERE name = 'revision'`)
}

// ChangedSince returns the items of each topic that have changed after a revision.
func (s *Store) ChangedSince(ctx context.Context, revision int64) (map[string][]string, error) {
	return groups(ctx, s, `SELECT topic, item FROM revisions WHERE revision > $1`, revision)
}
