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

// A Row is one skill.
type Row struct {
	Path string
	store.Version
	Records          shelf.Origin
	Entry            *shelf.Entry
	Revision         string
	Created, Updated time.Time
}

const factsVersion = 1

// facts are what a listing needs of a skill, so that listing reads no archive.
type facts struct {
	Version     int                 `json:"version"` // so that a release which reads skills otherwise can tell the rows to read again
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
}

// open reads a tree under the name and description that it was registered with, if any.
func open(at string, t *tree.Tree, r *origin.Registration, limits skill.Limits) (*skill.Skill, error) {
	s, err := t.Open(layout.Stem(path.Base(at), !t.IsFolder()), limits)
	if err != nil || r == nil {
		return s, err
	}
	name := cmp.Or(skill.Slug(r.Name), skill.Slug(at))
	if s.Slash == s.Name {
		s.Slash = name
	}
	s.Name, s.Description, s.Summarized = name, text.Fold(r.Description), false
	return s, nil
}

// Facts returns what is stored beside a row.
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
	})
	return string(data), err
}

func rowOf(stored store.Row) *Row {
	var f facts
	_ = json.Unmarshal([]byte(stored.Facts), &f) // Facts wrote it
	e := &shelf.Entry{
		Name: f.Name, Description: f.Description, Slash: f.Slash, UserFacing: f.UserFacing, UserOnly: f.UserOnly, Summarized: f.Summarized,
		Marked: f.Marked, Requires: f.Requires, Warnings: f.Warnings, Tree: stored.Tree, Digest: f.Digest, Settled: true,
	}
	if e.Path = strings.TrimPrefix(stored.Path, shelf.Archive+"/"); !f.Loose {
		e.Entry = layout.Entry
	}
	// The search index knows a version by its stamp.
	e.Doc = layout.Stamp{Size: int64(crc32.ChecksumIEEE([]byte(stored.Tree + stored.Origin))), Mtime: stored.Updated.UnixNano()}
	records := shelf.DecodeOrigin(stored.Origin)
	e.Replaces = records.Registered != nil && records.Registered.Standard
	return &Row{stored.Path, stored.Version, records, e, f.Revision, stored.Created, stored.Updated}
}

// BuiltIn reports whether it is one of knack's own skills, or has replaced one.
func (r *Row) BuiltIn() bool {
	said := r.Records.Registered
	return said != nil && (said.BuiltIn || said.Standard)
}
