package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/secret"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// How much of a turn is kept, in characters and calls.
const (
	longestMessage   = 1000
	longestArguments = 400
	mostSteps        = 30
	turnVersion      = 1
)

// A Turn is what distill learns from. It has no tool's result, and no secret that
// could be recognised.
type Turn struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	Steps   []Step    `json:"steps"`
	Reply   string    `json:"reply"`
}

// A Step is one call in a turn.
type Step struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Failed    bool   `json:"failed,omitempty"`
}

// excerpt returns the start of a text, up to a limit of characters, with its secrets masked. It masks
// somewhat more than it keeps and cuts afterwards, since half a secret could not be recognised.
func excerpt(s string, limit int) string {
	const margin = 8 << 10
	start := s[:min(len(s), utf8.UTFMax*limit+margin)]
	start = strings.TrimSpace(strings.ToValidUTF8(start, ""))
	return text.Shorten(secret.Mask(start), limit)
}

// plainText writes JSON as "key: value" text, since JSON's escapes would hide a secret's shape.
func plainText(raw json.RawMessage, depth int) string {
	const deepest = 6
	if depth > deepest {
		return "…"
	}

	var s string
	if json.Unmarshal(raw, &s) == nil {
		return s
	}

	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) == nil {
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			value := secret.Masked
			if !namesSecret(key) {
				value = plainText(fields[key], depth+1)
			}
			lines = append(lines, key+": "+value)
		}
		return strings.Join(lines, "\n")
	}

	var items []json.RawMessage
	if json.Unmarshal(raw, &items) == nil {
		var words []string
		for _, item := range items {
			words = append(words, plainText(item, depth+1))
		}
		return strings.Join(words, " ")
	}
	return string(raw)
}

// namesSecret reports whether a key, such as "password", says that its whole value is a secret.
func namesSecret(key string) bool {
	assignment := key + "=x"
	return secret.Mask(assignment) != assignment
}

// add does nothing for a nil turn, which is one that is not being recorded.
func (t *Turn) add(call Call) {
	if t == nil || len(t.Steps) >= mostSteps {
		return
	}
	t.Steps = append(t.Steps, Step{
		Tool:      text.Shorten(call.Tool, 80),
		Arguments: excerpt(plainText(call.Arguments, 0), longestArguments),
		Failed:    call.Failed,
	})
}

// finish returns nil for a turn that was only talk.
func (t *Turn) finish(reply string) *Turn {
	if t == nil || len(t.Steps) == 0 {
		return nil
	}
	t.Reply = excerpt(reply, longestMessage)
	return t
}

func (t *Turn) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\nUser: %s\n", t.Time.Format("2006-01-02 15:04"), t.Message)
	for _, s := range t.Steps {
		b.WriteString("- " + s.Tool)
		if s.Failed {
			b.WriteString(" (failed)")
		}
		b.WriteString(": " + strings.ReplaceAll(s.Arguments, "\n", "\n  ") + "\n")
	}
	return b.String() + "Agent: " + t.Reply + "\n\n"
}

// A TurnLog is one agent's recorded turns.
type TurnLog struct {
	Store *store.Store
	Agent string
	Days  int // how long a turn is kept
	Most  int // how many turns are kept
	Now   func() time.Time
}

// Expire deletes every agent's turns that are past their time.
func (l *TurnLog) Expire(ctx context.Context) error {
	return l.Store.ForgetTurns(ctx, l.Now().AddDate(0, 0, -l.Days), "")
}

// Erase deletes all of this agent's turns.
func (l *TurnLog) Erase(ctx context.Context) error {
	return l.Store.ForgetTurns(ctx, time.Time{}, l.Agent)
}

// Add records a turn that has just ended.
func (l *TurnLog) Add(ctx context.Context, t *Turn) error {
	t.Version = turnVersion
	t.Time = l.Now().UTC()
	data, _ := json.Marshal(t) // plain data
	if err := l.Store.AddTurn(ctx, l.Agent, t.Time, string(data), l.Most); err != nil {
		return err
	}
	return l.Expire(ctx)
}

// Turns returns the turns on record, the latest first. It leaves out any in a format that it does not know.
func (l *TurnLog) Turns(ctx context.Context) ([]*Turn, error) {
	err := l.Expire(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := l.Store.Turns(ctx, l.Agent)
	if err != nil {
		return nil, err
	}

	turns := []*Turn{}
	for _, row := range rows {
		var turn Turn
		err = json.Unmarshal([]byte(row), &turn)
		if err == nil && turn.Version == turnVersion {
			turns = append(turns, &turn)
		}
	}
	return turns, nil
}
