package store

import (
	"context"
	"strconv"
	"unicode/utf8"
)

// KindRecall is the kind of setting of a recall. Its agent is [Everyone], and the store does not read its JSON.
const KindRecall SettingKind = "recall"

// TopicRecalls is the topic of revisions that change a recall.
const TopicRecalls = "recalls"

// recalledVersionMark follows the skill's ID in the item of one version's recall.
const recalledVersionMark = "@"

// recallCondition chooses the "operations o" that changed a recall of a skill.
func recallCondition(id string, arg func(string) string) string {
	ofVersion := id + recalledVersionMark
	start := `SUBSTR(item, 1, ` + strconv.Itoa(utf8.RuneCountInString(ofVersion)) + `)`
	return `o.shelf = '' AND o.id IN (SELECT operation FROM setting_changes WHERE kind = ` + arg(string(KindRecall)) +
		` AND (item = ` + arg(id) + ` OR ` + start + ` = ` + arg(ofVersion) + `))`
}

// Recalls returns the JSON of every recall.
func (s *Store) Recalls(ctx context.Context) ([]string, error) {
	return rows(ctx, s, oneText, `SELECT content FROM recalls`)
}

// Recall returns the JSON of one recall, or "".
func (s *Settings) Recall(item string) string {
	found := txRows(s.tx, oneText, `SELECT content FROM recalls WHERE item = $1`, item)
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

// PutRecall stores the JSON of a recall, or for "" removes it.
func (s *Settings) PutRecall(item, content string) {
	before := s.Recall(item)
	if before == content {
		return
	}
	s.note(SettingKey{Kind: KindRecall, Agent: Everyone, Item: item}, before, content)
	s.tx.revise(TopicRecalls, "")

	if content == "" {
		s.tx.exec(`DELETE FROM recalls WHERE item = $1`, item)
		return
	}
	s.tx.exec(`INSERT INTO recalls (item, content) VALUES ($1, $2)
		ON CONFLICT (item) DO UPDATE SET content = excluded.content`, item, content)
}
