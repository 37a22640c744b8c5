// Package shelf is a place that holds skills: a folder on disk, a bundle in any other file system, or a
// shelf in the registry. A shelf lists and opens its skills, and a [Writer] changes a folder's. Which skill
// a name means, and who may see it, is for the catalog to say.
package shelf

import (
	"context"
	"io/fs"
	"path"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/skill"
)

// A Shelf lists skills and opens them. It is safe for concurrent use.
type Shelf interface {
	// List returns the shelf as it is now. It returns the same Listing for as
	// long as nothing has changed, and callers must not modify it. A skill that
	// cannot be read is a problem in the listing, not an error.
	List(ctx context.Context) (*Listing, error)
	// Open reads a skill afresh.
	Open(e *Entry) (*skill.Skill, error)
	// Files returns a file system with a skill's files, and the name in it of the skill's folder or loose file.
	Files(e *Entry) (fs.FS, string)
	// Tree returns an exact copy of a skill's files in memory. For a linked skill it follows the link.
	Tree(e *Entry) (*tree.Tree, error)
	// Path names a path of this shelf for people.
	Path(rel string) string
	// Folder returns a real folder with an open skill's files, or "".
	Folder(e *Entry, s *skill.Skill) string
	// SearchIndex returns the index that all who search this shelf share.
	SearchIndex() *search.Index
}

// A Listing is a shelf at one moment.
type Listing struct {
	Entries  []*Entry // shallowest first, then by path
	Problems []Problem
}

// A Problem is a skill or folder that was passed over.
type Problem struct {
	Path   string // in the shelf
	Loose  bool
	Reason string
}

// An Entry is what is known of a skill without opening it again.
type Entry struct {
	layout.Place
	Name, Description string
	Slash             string
	UserFacing        *bool
	UserOnly          bool
	Summarized        bool
	Marked            bool // its header says that another installer put it there
	Replaces          bool // an operator has put it in place of a bundled skill
	// Settled says that any later change to the document will change its stamp.
	Settled  bool
	Requires *skill.Requirements // nil if it needs nothing
	Warnings []skill.Finding
	// Tree and Digest are set only by a shelf on which an entry's content can never change.
	Tree, Digest string
	// Candidate is set on a version that some agents get in place of the listing's other entry at this path.
	Candidate *Candidate
	// Procedure is the hash by which a recall finds copies, if such a shelf has kept it.
	Procedure string

	nested []string // for the skill at the top of a collection, the skills below
	// version tells contents apart where the stamp cannot. It is 0 where it can.
	version uint64
}

// A Candidate is what sets a rollout's version apart from the one that it may replace.
type Candidate struct {
	*origin.Rollout
	HasReceipt bool // which a shelf's receipts by path cannot say, since both versions have one path
}

// Redescribe returns a copy of e with the fields of a skill just opened from it.
func (e *Entry) Redescribe(s *skill.Skill) *Entry {
	described := &Entry{
		Place:    e.Place,
		Settled:  e.Settled,
		Replaces: e.Replaces,
		Tree:     e.Tree,
		Digest:   e.Digest,
		nested:   e.nested,
		version:  e.version,

		Candidate: e.Candidate,

		Name:        s.Name,
		Description: s.Description,
		Slash:       s.Slash,
		UserFacing:  s.UserFacing,
		UserOnly:    s.UserOnly,
		Summarized:  s.Summarized,
		Warnings:    s.Warnings,
		Marked:      origin.IsMarked(s),
	}
	if !s.Requires.IsZero() {
		described.Requires = new(s.Requires)
	}
	return described
}

// Options are what all shelves of one home share.
type Options struct {
	Limits  skill.Limits
	Cache   string         // a folder for disposable files; "" to write nothing
	Watcher *watch.Watcher // nil to look at the disk on every List
	Own     OwnFolders
}

// open reads the skill at name in fsys, which holds the entry's folder.
func (e *Entry) open(fsys fs.FS, name, folder string, limits skill.Limits) (*skill.Skill, error) {
	if !e.Loose() {
		name = path.Join(name, e.Entry)
	}
	return skill.Open(layout.Without(fsys, e.nested), name, skill.WithLimits(limits), skill.WithFolderName(folder))
}
