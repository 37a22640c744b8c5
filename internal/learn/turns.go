package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

// A Step is one of its calls.
type Step struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Failed    bool   `json:"failed,omitempty"`
}

// excerpt masks before it cuts, since half a secret has no shape.
func excerpt(s string, limit int) string {
	const margin = 8 << 10
	return text.Shorten(secret.Mask(strings.TrimSpace(strings.ToValidUTF8(s[:min(len(s), 4*limit+margin)], ""))), limit)
}

// spell writes JSON as "key: value" text, since escapes would hide a secret's shape.
func spell(raw json.RawMessage, depth int) string {
	const deepest = 6
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	var s string
	var parts []string
	switch {
	case depth > deepest:
		return "…"
	case json.Unmarshal(raw, &s) == nil:
		return s
	case json.Unmarshal(raw, &fields) == nil:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			value := spell(fields[key], depth+1)
			if probe := key + "=x"; secret.Mask(probe) != probe { // the key says that all of it is one
				value = secret.Masked
			}
			parts = append(parts, key+": "+value)
		}
		return strings.Join(parts, "\n")
	case json.Unmarshal(raw, &items) == nil:
		for _, item := range items {
			parts = append(parts, spell(item, depth+1))
		}
		return strings.Join(parts, " ")
	}
	return string(raw)
}

func (t *Turn) add(c Call) {
	if t != nil && len(t.Steps) < mostSteps {
		t.Steps = append(t.Steps, Step{text.Shorten(c.Tool, 80), excerpt(spell(c.Arguments, 0), longestArguments), c.Failed})
	}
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
		if b.WriteString("- " + s.Tool); s.Failed {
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
	Days  int // for which a turn is kept
	Most  int // turns
	Now   func() time.Time
}

// Expire deletes every agent's turns that are past their time.
func (d *TurnLog) Expire(ctx context.Context) error {
	return d.Store.ForgetTurns(ctx, d.Now().AddDate(0, 0, -d.Days), "")
}

// Erase deletes all of this agent's.
func (d *TurnLog) Erase(ctx context.Context) error {
	return d.Store.ForgetTurns(ctx, time.Time{}, d.Agent)
}

// Add records a turn that has just ended.
func (d *TurnLog) Add(ctx context.Context, t *Turn) error {
	t.Version, t.Time = turnVersion, d.Now().UTC()
	data, _ := json.Marshal(t) // plain data
	if err := d.Store.AddTurn(ctx, d.Agent, t.Time, string(data), d.Most); err != nil {
		return err
	}
	return d.Expire(ctx)
}

// Turns returns those on record, the latest first.
func (d *TurnLog) Turns(ctx context.Context) ([]*Turn, error) {
	if err := d.Expire(ctx); err != nil {
		return nil, err
	}
	rows, err := d.Store.Turns(ctx, d.Agent)
	turns := []*Turn{}
	for _, row := range rows {
		if t := new(Turn); json.Unmarshal([]byte(row), t) == nil && t.Version == turnVersion {
			turns = append(turns, t)
		}
	}
	return turns, err
}
