package gate

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Mend is a skill whose header is to be mended. The gate works out the new document itself, so
// a fix brings in no text that the scan would have to judge.
type Mend struct {
	Skill *skill.Skill
	// Path is the document's in a folder, and the skill's in the database. Record is as in [shelf.Change].
	Path   string
	Record string
	// Files reads the whole skill. It is called only if that name has been reviewed.
	Files func() (*tree.Tree, error)
}

// FixHeaders mends documents on one shelf, as one entry of history. A skill keeps its records, and
// an agent's review of it carries over. If some cannot be mended, the others still are.
func (g *Gate) FixHeaders(ctx context.Context, actor Actor, agent string, ref shelf.Ref, mends []Mend) (int64, error) {
	op := g.Begin(actor, ref, Fix)
	err := op.Permit(ctx)
	if err != nil {
		return 0, err
	}
	grants, err := g.store.Grants(ctx)
	if err != nil {
		return 0, err
	}

	checked := make([]*Checked, len(mends))
	failures := make([]error, len(mends))
	parallel.Each(len(mends), func(i int) { checked[i], failures[i] = op.checkMend(ctx, agent, mends[i], grants) })

	checked = slices.DeleteFunc(checked, func(c *Checked) bool { return c == nil })
	id, err := op.Commit(ctx, checked...)
	return id, errors.Join(append(failures, err)...)
}

func (op Operation) checkMend(ctx context.Context, agent string, mend Mend, grants []store.Grant) (*Checked, error) {
	reader := op.gate.Reader(op.shelf)
	old, err := reader.Read(mend.Path, mend.Record, nil)
	if err != nil {
		return nil, err
	}
	before, err := mend.Skill.ReadFile(layout.Entry)
	if err != nil {
		return nil, err
	}
	after := mend.Skill.Mend()

	files := withDocument(old.Tree, before, after)
	if files == nil {
		return nil, &shelf.ChangedError{Path: reader.Path(mend.Path)}
	}
	next := shelf.State{Tree: files, Origin: old.Origin}
	change := shelf.Change{Path: mend.Path, Name: mend.Record, Old: old, New: next}
	checked := &Checked{operation: op, change: change, opened: mend.Skill}

	isReviewed := slices.ContainsFunc(grants, func(grant store.Grant) bool { return grant.Name == mend.Skill.Name })
	if !isReviewed {
		return checked, nil
	}
	base, err := mend.Files()
	if err != nil {
		return nil, err
	}
	draft := Draft{Agent: agent, Skill: mend.Skill.Name, Base: base, Files: withDocument(base, before, after)}
	if draft.Files == nil {
		return checked, nil
	}

	checked.upstream = draft.Files // a later review compares with the archive of what was trusted
	err = op.carryReview(ctx, draft, checked)
	if err != nil {
		return nil, err
	}
	return checked, nil
}

// withDocument replaces a skill's document. It returns nil if that does not hold the expected bytes.
func withDocument(files *tree.Tree, before, after []byte) *tree.Tree {
	if files == nil || after == nil {
		return nil
	}
	at := slices.IndexFunc(files.Files, func(file tree.File) bool {
		isDocument := file.Path == "." || path.Dir(file.Path) == "." && layout.IsEntry(file.Path)
		return isDocument && file.Mode.IsRegular() && bytes.Equal(file.Content, before)
	})
	if at < 0 {
		return nil
	}

	changed := slices.Clone(files.Files)
	changed[at].Content = after
	mended, _ := tree.New(changed) // the paths are those of a tree
	return mended
}

// StartSkill puts a person's new skill at a path where nothing is.
func (g *Gate) StartSkill(ctx context.Context, actor Actor, ref shelf.Ref, at string, files *tree.Tree) (int64, error) {
	op := g.Begin(actor, ref, Start)
	err := op.Permit(ctx)
	if err != nil {
		return 0, err
	}

	// A new skill has no records, and takes none away: its change names none.
	change := shelf.Change{Path: at, New: shelf.State{Tree: files}}
	opened, err := files.Open(path.Base(at), g.limits)
	if err != nil {
		return 0, fault.Mark(fault.Invalid, err)
	}
	report, err := g.scan(ctx, files)
	if err != nil {
		return 0, err
	}
	if report.Verdict == scan.Danger {
		return 0, fault.Blockedf("the scan's verdict is danger (%s); reword the description", report.Findings[0].Rule)
	}

	// The database keys a skill's row by its name.
	if !ref.IsFolder() {
		change.Name = at
	}
	return op.Commit(ctx, &Checked{operation: op, change: change, opened: opened, scan: report})
}
