package registry

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// The names of the registry's shelves.
const (
	System  = shelf.SystemName
	Commons = shelf.CommonsName
)

// Private returns the name of an agent's own shelf.
func Private(agent string) string { return shelf.OwnPrefix + agent }

// Workspace returns the name of the shelf that mirrors an agent's own skills in its sandbox.
func Workspace(agent string) string { return shelf.WorkspacePrefix + agent }

// A Row is one skill on a shelf in the database.
type Row struct {
	Path string
	store.Version
	Records          shelf.Origin
	Entry            *shelf.Entry
	Revision         string
	Created, Updated time.Time
}

// factsVersion lets a release that reads skills otherwise tell which rows to read again.
const factsVersion = 1

// facts are what a listing needs of a skill, so that listing reads no archive.
type facts struct {
	Version     int                 `json:"version"`
	Name        string              `json:"name"`
	Description string              `json:"description"`
	Slash       string              `json:"slash"`
	UserFacing  *bool               `json:"userFacing,omitempty"`
	UserOnly    bool                `json:"userOnly,omitempty"`
	Summarized  bool                `json:"summarized,omitempty"`
	Marked      bool                `json:"marked,omitempty"`
	Requires    *skill.Requirements `json:"requires,omitempty"`
	Warnings    []skill.Finding     `json:"warnings,omitempty"`
	Loose       bool                `json:"loose,omitempty"`
	Digest      string              `json:"digest"`
	Revision    string              `json:"revision"`
	Procedure   string              `json:"procedure,omitempty"`
}

// open reads a tree under the name and description that it was registered with, if any.
func open(rowPath string, t *tree.Tree, r *origin.Registration, limits skill.Limits) (*skill.Skill, error) {
	s, err := t.Open(layout.Stem(path.Base(rowPath), !t.IsFolder()), limits)
	if err != nil || r == nil {
		return s, err
	}

	name := cmp.Or(skill.Slug(r.Name), skill.Slug(rowPath))
	if s.Slash == s.Name {
		s.Slash = name
	}
	s.Name = name
	s.Description = text.Fold(r.Description)
	s.Summarized = false
	return s, nil
}

// Facts returns what a listing needs of a skill, as the JSON that is stored beside its row. It returns ""
// for a state without a skill.
func Facts(at string, state shelf.State, limits skill.Limits) (string, error) {
	if state.Tree == nil {
		return "", nil
	}
	s, err := open(at, state.Tree, state.Registered, limits)
	if err != nil {
		return "", err
	}

	e := new(shelf.Entry).Redescribe(s)
	data, err := json.Marshal(facts{
		Version:     factsVersion,
		Name:        e.Name,
		Description: e.Description,
		Slash:       e.Slash,
		UserFacing:  e.UserFacing,
		UserOnly:    e.UserOnly,
		Summarized:  e.Summarized,
		Marked:      e.Marked,
		Requires:    e.Requires,
		Warnings:    e.Warnings,
		Loose:       !state.Tree.IsFolder(),
		Digest:      state.Tree.Digest().String(),
		Revision:    state.Tree.Revision().String(),
		Procedure:   procedureOf(at, state, limits),
	})
	return string(data), err
}

// rowOf decodes a stored row.
func rowOf(stored store.Row) *Row {
	var f facts
	_ = json.Unmarshal([]byte(stored.Facts), &f) // Facts wrote it
	records := shelf.DecodeOrigin(stored.Origin)

	place := layout.Place{
		Path: strings.TrimPrefix(stored.Path, shelf.Archive+"/"),
		// The search index knows a version by its stamp, so a row is given one that changes with it.
		Doc: layout.Stamp{
			Size:  int64(crc32.ChecksumIEEE([]byte(stored.Tree + stored.Origin))),
			Mtime: stored.Updated.UnixNano(),
		},
	}
	if !f.Loose {
		place.Entry = layout.Entry
	}

	entry := &shelf.Entry{
		Place:       place,
		Name:        f.Name,
		Description: f.Description,
		Slash:       f.Slash,
		UserFacing:  f.UserFacing,
		UserOnly:    f.UserOnly,
		Summarized:  f.Summarized,
		Marked:      f.Marked,
		Replaces:    records.Registered != nil && records.Registered.Standard,
		Settled:     true,
		Requires:    f.Requires,
		Warnings:    f.Warnings,
		Tree:        stored.Tree,
		Digest:      f.Digest,
		Procedure:   f.Procedure,
	}
	if registered := records.Registered; registered != nil && registered.Rollout != nil {
		entry.Path = strings.TrimPrefix(stored.Path, store.RolloutPrefix)
		entry.Candidate = &shelf.Candidate{Rollout: registered.Rollout, HasReceipt: records.Receipt != nil}
	}
	return &Row{
		Path:     stored.Path,
		Version:  stored.Version,
		Records:  records,
		Entry:    entry,
		Revision: f.Revision,
		Created:  stored.Created,
		Updated:  stored.Updated,
	}
}

// BuiltIn reports whether the row is one of knack's own skills, or has replaced one.
func (r *Row) BuiltIn() bool {
	registered := r.Records.Registered
	return registered != nil && (registered.BuiltIn || registered.Standard)
}

func (r *Row) part() Part {
	switch {
	case shelf.IsArchived(r.Path):
		return Archived
	case r.BuiltIn():
		return BuiltIn
	}
	return Live
}
