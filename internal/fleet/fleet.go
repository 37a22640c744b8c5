// Package fleet keeps the registered skills, and says which agents have them.
//
// Every registered skill has an archive, which is what agents get. A linked one also names a
// folder on a server, which a sync reads again.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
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
	registration := r.Records.Registered
	return Skill{
		ID:          r.Entry.Path,
		Slug:        r.Entry.Path,
		Name:        registration.Name,
		Description: registration.Description,
		Path:        cmp.Or(registration.Link, pointer(r.Entry.Path)),
		Source:      "system",
		Metadata:    registration.Metadata,
		Digest:      r.Entry.Digest,
		Created:     r.Created,
		Updated:     r.Updated,
	}
}

// An UnknownError is an ID that is not registered.
type UnknownError struct{ ID string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("no skill with the id %.80q is registered; %s", e.ID, e.Hint())
}

// Hint implements [fault.Hinter].
func (e *UnknownError) Hint() string { return "'knack fleet list' shows those that are" }

// FaultKind marks the error for the surfaces.
func (e *UnknownError) FaultKind() fault.Kind { return fault.NotFound }

// CheckID refuses an ID that could not be a folder's name in a sandbox, or that is the name of a route.
func CheckID(id string) error {
	const maxRunes = 64

	badLength := skill.Slug(id) == "" || utf8.RuneCountInString(id) > maxRunes
	if badLength || strings.HasPrefix(id, "-") || strings.ContainsFunc(id, isForbiddenInID) {
		return fault.Invalidf("the id %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores", id)
	}
	if slices.Contains([]string{"scan", "sync", "assignments", "migrate-blob"}, id) {
		return fault.Invalidf("the id %s is the name of a route; choose another", id)
	}
	return nil
}

func isForbiddenInID(r rune) bool {
	allowed := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_'
	return !allowed || unicode.IsUpper(r)
}

// Delete unregisters a skill, and returns the entry of history, or 0 if the skill was not there.
// It fails while any agent has the skill enabled, or if the skill is not at the version shown, unless that is "".
func (f *Fleet) Delete(ctx context.Context, id, shown string) (history int64, err error) {
	req := request{action: gate.Delete, shown: shown}
	written, err := f.change(ctx, id, req, func(old shelf.State) (shelf.State, error) {
		if old.Tree != nil && old.Registered.BuiltIn {
			builtIn := fault.Invalidf("%s is built in, and would be back at the next start", id)
			return shelf.State{}, fault.Hintf(builtIn, "turn it off with: knack fleet disable %s --all", id)
		}
		return shelf.State{}, nil
	})
	return written.History, err
}
