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

	"github.com/knack/knack/internal/blob"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/private"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Fleet acts for one person.
type Fleet struct {
	Gate  *gate.Gate
	Actor string
}

var system = gate.Place{Dir: registry.System}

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

// CheckID refuses what could not be a folder's name in a sandbox, or is a route's.
func CheckID(id string) error {
	invalid := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' || unicode.IsUpper(r)
	}
	switch {
	case skill.Slug(id) == "" || utf8.RuneCountInString(id) > 64 || id[0] == '-' || strings.ContainsFunc(id, invalid):
		return fmt.Errorf("the id %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores", id)
	case slices.Contains([]string{"scan", "sync", "assignments", "migrate-blob"}, id):
		return fmt.Errorf("the id %s is the name of a route; choose another", id)
	}
	return nil
}

// A Written is a change to one skill.
type Written struct {
	History int64 // 0 if it was so already
	Scan    *scan.Report
	Digest  string
	// LeftBehind are the private files in the folder or archive that was given.
	LeftBehind []private.Omission
}

// change gives edit a skill as it is, and commits what comes back. After a rival's change it
// starts again, so each sees the last.
func (f *Fleet) change(ctx context.Context, id, action string, force bool, edit func(old shelf.State) (shelf.State, error)) (Written, error) {
	for {
		old, next, err := f.edited(id, action, edit)
		if err != nil || next.Equal(old) {
			return Written{}, err
		}
		check := f.Gate.Check
		if action == "rollback" || next.Tree.ID() == old.Tree.ID() {
			check = f.Gate.Return
		}
		checked, err := check(ctx, shelf.Change{Path: id, Name: skill.Slug(id), Old: old, New: next})
		if err != nil {
			return Written{}, err
		}
		w := Written{Scan: checked.Scan}
		if next.Tree != nil {
			w.Digest = next.Tree.Digest().String()
		}
		if checked.Waived = checked.Waived || force; checked.Blocked() {
			return w, blocked(checked.Scan)
		}
		w.History, err = f.Gate.Commit(ctx, system, gate.Reason{Action: action, Actor: f.Actor}, checked)
		if _, raced := errors.AsType[*shelf.ChangedError](err); !raced {
			return w, err
		}
	}
}

// edited lets a skill whose archive is lost be replaced or deleted, and mends that archive if it can.
func (f *Fleet) edited(id, action string, edit func(shelf.State) (shelf.State, error)) (old, next shelf.State, err error) {
	old, lost := f.Gate.Reader(system).Read(id, "", nil)
	if row := f.Gate.Registry.Last().Row(system.Dir, id); lost != nil && (row == nil || !errors.Is(lost, blob.ErrLost)) {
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
	if next.Tree.ID() == old.Tree.ID() && (lost != nil || action == "register") { // memory may have what the disk has lost
		err = f.Gate.Archives.Put(next.Tree)
	}
	return old, next, err
}

func blocked(r *scan.Report) error {
	why := "part of it could not be scanned"
	if r.Verdict == scan.Danger {
		why = fmt.Sprintf("%s at %s:%d", r.Findings[0].Rule, text.Line(r.Findings[0].File), r.Findings[0].Line)
	}
	return gate.Blockedf("the scan's verdict is %s (%s); read the findings with 'knack scan', and if they are harmless, use force", r.Verdict, why)
}

// Delete reports whether the skill was there. It fails while any agent has it enabled.
func (f *Fleet) Delete(ctx context.Context, id string) (deleted bool, err error) {
	w, err := f.change(ctx, id, "delete", false, func(old shelf.State) (shelf.State, error) {
		if old.Tree != nil && old.Registered.BuiltIn {
			return shelf.State{}, fmt.Errorf("%s is built in, and would be back at the next start; turn it off with: knack fleet disable %[1]s --all", id)
		}
		return shelf.State{}, nil
	})
	return w.History != 0, err
}

// Assign turns a skill on or off for an agent, or for store.Everyone.
func (f *Fleet) Assign(ctx context.Context, agent, id string, enabled bool) error {
	err := CheckID(id)
	if err == nil {
		err = f.Gate.Store.Assign(ctx, store.Assignment{Agent: agent, Skill: id, Enabled: enabled, Created: time.Now()})
	}
	if errors.Is(err, store.ErrNotRegistered) || CheckID(id) != nil {
		return &UnknownError{id}
	}
	return err
}

// Rollback gives a skill what an entry of history left it with, or for 0 what it had before
// its last change. It also unlinks the skill, or the next sync would reverse that.
func (f *Fleet) Rollback(ctx context.Context, id string, to int64) (Written, error) {
	history, err := f.Gate.Store.History(ctx, store.Filter{ID: to, Name: cmp.Or(skill.Slug(id), "-")})
	history = slices.DeleteFunc(history, func(op store.Operation) bool { return op.Shelf != system.Dir || op.Changes[0].Path != id })
	if err != nil {
		return Written{}, err
	} else if len(history) == 0 && (to == 0 && !f.Gate.Reader(system).Has(id) || CheckID(id) != nil) {
		return Written{}, &UnknownError{id}
	}
	var version store.Version
	if len(history) > 0 {
		if version = history[0].Changes[0].Old; to != 0 {
			version = history[0].Changes[0].New
		}
	}
	if version.Tree == "" {
		return Written{}, fmt.Errorf("history has no such version of %s; 'knack history %[1]s' lists its changes", id)
	}
	next := shelf.State{Origin: gate.OriginOf(version)}
	next.Registered.Link, next.Registered.BuiltIn, next.Registered.Stamp = "", false, 0
	if next.Tree, err = f.Gate.Archives.Get(version.Tree); err != nil {
		return Written{}, err
	}
	return f.change(ctx, id, "rollback", false, func(shelf.State) (shelf.State, error) { return next, nil })
}
