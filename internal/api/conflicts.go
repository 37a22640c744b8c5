package api

import (
	"context"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

// FileContent is a file's bytes, as text if they can travel so.
type FileContent struct {
	Text   string `json:"text,omitempty"`
	Binary []byte `json:"binary,omitempty" doc:"In base64, for a file that is not UTF-8 text."`
}

// ContentOf chooses the form in which some bytes travel.
func ContentOf(data []byte) FileContent {
	if !utf8.Valid(data) || text.IsBinary(string(data)) {
		return FileContent{Binary: data}
	}
	return FileContent{Text: string(data)}
}

// Bytes returns the file's bytes.
func (c FileContent) Bytes() []byte {
	if c.Binary != nil {
		return c.Binary
	}
	return []byte(c.Text)
}

// A FileConflict is a file that both a person and an update have changed.
type FileConflict struct {
	Path   string       `json:"path"`
	Base   *FileContent `json:"base,omitempty" doc:"Absent if the file is new, or the first version is not known."`
	Ours   *FileContent `json:"ours,omitempty" doc:"Absent if the file was deleted here."`
	Theirs *FileContent `json:"theirs,omitempty" doc:"Absent if the update deletes the file."`
	Merged *FileContent `json:"merged,omitempty" doc:"With conflict markers. Absent unless both sides are text."`
}

// A Resolution settles the conflict in one file.
type Resolution struct {
	Path string      `json:"path"`
	Take tree.Choice `json:"take" enum:"ours,theirs,content,current,delete" doc:"Current is the file as it is now."`
	FileContent
}

func resolutionsOf(given []Resolution) []tree.Resolution {
	var all []tree.Resolution
	for _, r := range given {
		all = append(all, tree.Resolution{Path: r.Path, Take: r.Take, Content: r.Bytes()})
	}
	return all
}

// A ConflictsInput names an installed skill.
type ConflictsInput struct {
	NameInput
	To      string `query:"to" doc:"The branch, tag or range of versions to check in place of the skill's own."`
	Global  bool   `query:"global" doc:"Look only in the agent's own folder."`
	Library bool   `query:"library" doc:"Look only in the folder that only knack reads."`
}

// Conflicts are a dry run of an update, and the files that keep it from being made.
type Conflicts struct {
	Update *Fetched       `json:"update"`
	Files  []FileConflict `json:"files"`
}

// GetConflicts returns the three sides of each file in which an update conflicts with local edits.
var GetConflicts = define(&Route[ConflictsInput, Conflicts]{
	ID:      "get-conflicts",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/updates/{name}/conflicts",
	Role:    Admin,
	Summary: "Get the three sides of each file in which an update conflicts with local edits",
	Handle:  getConflicts,
})

func getConflicts(ctx context.Context, c *Call, in *ConflictsInput) (Conflicts, error) {
	m, err := c.managerAt(ctx, Placement{Global: in.Global, Library: in.Library})
	if err != nil {
		return Conflicts{}, err
	}
	report, err := m.Update(ctx, []string{in.Name}, install.Options{DryRun: true, To: in.To})
	if err != nil {
		return Conflicts{}, err
	}

	update := report.Skills[0]
	out := Conflicts{Update: c.fetchedOf(update, true), Files: []FileConflict{}}
	for _, conflict := range update.ConflictingFiles() {
		file := FileConflict{
			Path:   conflict.Path,
			Base:   sideOf(conflict.Base),
			Ours:   sideOf(conflict.Ours),
			Theirs: sideOf(conflict.Theirs),
		}
		marked, err := conflict.Marked(ctx)
		if err != nil {
			return Conflicts{}, err
		}
		if marked != nil {
			file.Merged = new(ContentOf(marked))
		}
		out.Files = append(out.Files, file)
	}
	return out, nil
}

func sideOf(file *tree.File) *FileContent {
	if file == nil {
		return nil
	}
	return new(ContentOf(file.Content))
}
