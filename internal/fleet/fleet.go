// Package fleet keeps the registered skills, and says which agents have them.
//
// Every registered skill has an archive, which is what agents get. A linked one also names a
// folder on a server, which a sync reads again.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Fleet acts for one person.
type Fleet struct {
	Gate  *gate.Gate
	Actor gate.Actor
	// Store and Registry are for reading. Every change goes through Gate.
	Store    *store.Store
	Registry *registry.Mirror
}

var system = shelf.SystemRef()

// A Skill is a row of the registry, in OpenHermit's shape.
type Skill struct {
	ID          string          `json:"id"`
	Slug        string          `json:"slug"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Path        string          `json:"path" doc:"A folder on a server, or a blob: pointer."`
	Source      string          `json:"source" enum:"system,user"`
	Owner       string          `json:"ownerAgentId,omitempty"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Digest      string          `json:"digest,omitempty"`
	Created     time.Time       `json:"createdAt"`
	Updated     time.Time       `json:"updatedAt"`
}

func pointer(id string) string { return "blob:skills/system/" + id + ".tar.gz" }

// SkillOf describes a row of the system shelf.
func SkillOf(r *registry.Row) Skill {
	said := r.Records.Registered
	return Skill{r.Path, r.Path, said.Name, said.Description, cmp.Or(said.Link, pointer(r.Path)), "system", "", said.Metadata, r.Entry.Digest, r.Created, r.Updated}
}

// An UnknownError is an ID that is not registered.
type UnknownError struct{ ID string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("no skill with the id %.80q is registered; 'knack fleet list' shows those that are", e.ID)
}

// FaultKind marks the error for the surfaces.
func (e *UnknownError) FaultKind() fault.Kind { return fault.NotFound }

// CheckID refuses what could not be a folder's name in a sandbox, or is a route's.
func CheckID(id string) error {
	invalid := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' || unicode.IsUpper(r)
	}
	switch {
	case skill.Slug(id) == "" || utf8.RuneCountInString(id) > 64 || id[0] == '-' || strings.ContainsFunc(id, invalid):
		return fault.Invalidf("the id %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores", id)
	case slices.Contains([]string{"scan", "sync", "assignments", "migrate-blob"}, id):
		return fault.Invalidf("the id %s is the name of a route; choose another", id)
	}
	return nil
}

// A Written is a change to one skill.
type Written struct {
	History int64 // 0 if it was so already
	Scan    *scan.Report
	Digest  string
	// Unreviewed says that the files are a third party's, and that no review for every agent covers them.
	Unreviewed bool
	// LeftBehind are the private files in the folder or archive that was given.
	LeftBehind []private.Omission
}

// A request is what the actor asks of one change, besides its content.
type request struct {
	action gate.Action
	force  bool // accept whatever the scan says
	review bool // the actor has reviewed the new files
}

// change gives edit a skill as it is, and commits what comes back. After a rival's change it
// starts again, so each change sees the last.
func (f *Fleet) change(ctx context.Context, id string, req request, edit func(old shelf.State) (shelf.State, error)) (Written, error) {
	for {
		written, err := f.tryChange(ctx, id, req, edit)
		_, raced := errors.AsType[*shelf.ChangedError](err)
		if !raced || ctx.Err() != nil {
			return written, err
		}
	}
}

func (f *Fleet) tryChange(ctx context.Context, id string, req request, edit func(old shelf.State) (shelf.State, error)) (Written, error) {
	old, next, err := f.edited(id, req.action, edit)
	if err != nil || next.Equal(old) && !req.review {
		return Written{}, err
	}

	operation := f.Gate.Begin(f.Actor, system, req.action)
	checked, err := operation.Check(ctx, shelf.Change{Path: id, Name: skill.Slug(id), Old: old, New: next})
	if err != nil {
		return Written{}, err
	}
	checked.Accept(gate.Consent{Danger: req.force})
	if req.review {
		err = checked.Review()
		if err != nil {
			return Written{}, err
		}
	}

	written := Written{Scan: checked.Scan()}
	if next.Tree != nil {
		written.Digest = next.Tree.Digest().String()
	}
	written.History, err = operation.Commit(ctx, checked)
	if err != nil || checked.Change().New.Receipt == nil {
		return written, err
	}

	grants, err := f.Store.Grants(ctx)
	covers := func(g store.Grant) bool {
		return g.Agent == "" && g.Name == checked.SkillName() && g.Digest == written.Digest
	}
	written.Unreviewed = !slices.ContainsFunc(grants, covers)
	return written, err
}

// edited lets a skill whose archive is lost be replaced or deleted, and mends that archive if it can.
func (f *Fleet) edited(id string, action gate.Action, edit func(shelf.State) (shelf.State, error)) (old, next shelf.State, err error) {
	old, lost := f.Gate.Reader(system).Read(id, "", nil)
	if row := f.Registry.Last().Row(registry.System, id); lost != nil && (row == nil || !errors.Is(lost, blob.ErrLost)) {
		return old, next, lost
	} else if lost != nil {
		digest, _ := skill.ParseDigest(row.Tree) // it is an archive's ID
		old.Tree = tree.Lost(digest)
	}
	next, err = edit(old)
	if err == nil && lost == nil { // an earlier version, or an edit, may hold private files
		next.Tree, _, err = next.Tree.Shared("")
	}
	if lost != nil && next.Tree == old.Tree {
		return old, next, lost
	} else if err != nil || next.Tree == nil || old.Tree == nil || next.Registered == old.Registered {
		return old, next, err
	}
	next.Registered.Standard = !next.Registered.BuiltIn && (old.Registered.BuiltIn || old.Registered.Standard)
	if next.Tree.ID() == old.Tree.ID() && (lost != nil || action == gate.Register) { // memory may have what the disk has lost
		err = f.Gate.MendArchive(next.Tree)
	}
	return old, next, err
}

// Delete reports whether the skill was there. It fails while any agent has it enabled.
func (f *Fleet) Delete(ctx context.Context, id string) (deleted bool, err error) {
	w, err := f.change(ctx, id, request{action: gate.Delete}, func(old shelf.State) (shelf.State, error) {
		if old.Tree != nil && old.Registered.BuiltIn {
			return shelf.State{}, fault.Invalidf("%s is built in, and would be back at the next start; turn it off with: knack fleet disable %[1]s --all", id)
		}
		return shelf.State{}, nil
	})
	return w.History != 0, err
}

// Assign turns a skill on or off for an agent, or for store.Everyone.
func (f *Fleet) Assign(ctx context.Context, agent, id string, enabled bool) error {
	if CheckID(id) != nil {
		return &UnknownError{ID: id}
	}
	return unknownIfUnregistered(id, f.Gate.Assign(ctx, f.Actor, agent, id, enabled))
}

// Unassign drops an agent's own assignment, or the one for store.Everyone.
func (f *Fleet) Unassign(ctx context.Context, agent, id string) error {
	err := CheckID(id)
	if err != nil {
		return err
	}
	return unknownIfUnregistered(id, f.Gate.Unassign(ctx, f.Actor, agent, id))
}

// Exceptions returns the agents whose own assignment of a skill is not the one given, by ID.
func (f *Fleet) Exceptions(ctx context.Context, id string, enabled bool) ([]string, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	follows := func(agent string) bool { return state.Selection(agent, enabled).Has(id) == enabled }
	return slices.DeleteFunc(state.Known(), follows), nil
}

func unknownIfUnregistered(id string, err error) error {
	if errors.Is(err, store.ErrNotRegistered) {
		return &UnknownError{ID: id}
	}
	return err
}
