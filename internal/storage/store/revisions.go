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
)

// begin takes the next revision, and so makes every other writer of one wait. Revisions
// therefore commit in order, and what this transaction then reads cannot change under it.
func (t *transaction) begin() {
	if t.revision == 0 {
		t.revision = t.next("revision")
	}
}

func (t *transaction) revise(topic, item string) {
	t.begin()
	t.exec(`INSERT INTO revisions (topic, item, revision) VALUES ($1, $2, $3)
		ON CONFLICT (topic, item) DO UPDATE SET revision = excluded.revision`, topic, item, t.revision)
}

// Revised counts this Store's own revisions, so that its process need not wait to hear of them.
func (s *Store) Revised() int64 { return s.revised.Load() }

// Revision returns the latest.
func (s *Store) Revision(ctx context.Context) (int64, error) {
	found, err := rows(ctx, s, oneNumber, `SELECT value FROM counters WHERE name = 'revision'`)
	return append(found, 0)[0], err
}

// ChangedSince returns the items of each topic that have changed after a revision.
func (s *Store) ChangedSince(ctx context.Context, revision int64) (map[string][]string, error) {
	pairs, err := rows(ctx, s, twoTexts, `SELECT topic, item FROM revisions WHERE revision > $1`, revision)
	return grouped(pairs), err
}

func twoTexts(pair *[2]string) []any { return []any{&pair[0], &pair[1]} }

func grouped(pairs [][2]string) map[string][]string {
	groups := map[string][]string{}
	for _, pair := range pairs {
		groups[pair[0]] = append(groups[pair[0]], pair[1])
	}
	return groups
}
