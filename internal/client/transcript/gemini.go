package transcript

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// A geminiRecord is a message, a whole conversation, or a change to one. A message is written again whenever one of
// its calls changes.
type geminiRecord struct {
	Timestamp time.Time
	ToolCalls []geminiCall
	Messages  []geminiRecord
	Set       *geminiRecord `json:"$set"`
}

type geminiCall struct {
	ID, Name, Status string
	Timestamp        time.Time
	Args             struct {
		Name string
		Path string `json:"file_path"`
	}
}

// geminiSession also matches a subagent's session, which lies in a folder below chats.
var geminiSession = regexp.MustCompile(`^[^/]+/chats/.+\.jsonl?$`)

func isGeminiSession(path string) bool { return geminiSession.MatchString(path) }

func readGemini(ctx context.Context, path string) ([]Load, error) {
	if isTestFolder(geminiProjectOf(path)) {
		return nil, nil
	}

	// Older versions keep a session as one document.
	if filepath.Ext(path) == ".json" {
		data, err := disk.ReadFile(path, longestLine)
		return decode[geminiRecord](data).loads(), err
	}

	var loads []Load
	err := eachRecord(ctx, path, []string{"activate_skill", "SKILL.md"}, func(record *geminiRecord) {
		loads = append(loads, record.loads()...)
	})
	return loads, err
}

// geminiProjectOf returns the folder in which a session took place, or "" if that is unknown.
func geminiProjectOf(session string) string {
	chats := filepath.Dir(session)
	if filepath.Base(chats) != "chats" {
		chats = filepath.Dir(chats)
	}
	project, _ := disk.ReadFile(filepath.Join(filepath.Dir(chats), ".project_root"), 1<<16)
	return string(project)
}

func (r *geminiRecord) loads() []Load {
	var loads []Load
	if r.Set != nil {
		loads = r.Set.loads()
	}
	for _, message := range r.Messages {
		loads = append(loads, message.loads()...)
	}

	for _, call := range r.ToolCalls {
		if slices.Contains([]string{"error", "cancelled"}, call.Status) {
			continue
		}
		at := cmp.Or(call.Timestamp, r.Timestamp)
		load := Load{At: at, id: cmp.Or(call.ID, at.String())}
		switch call.Name {
		case "activate_skill":
			load.Name = call.Args.Name
		case "read_file":
			load.Name = skillAt(call.Args.Path)
		}
		loads = append(loads, load)
	}
	return loads
}
