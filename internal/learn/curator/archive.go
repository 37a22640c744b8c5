package curator

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// A Change is one skill that a person has moved.
type Change struct {
	Name    string       `json:"name"`
	Status  string       `json:"status"` // restored, promoted, replaced, current or forgotten
	Path    string       `json:"path"`
	History int64        `json:"history,omitempty"`
	Scan    *scan.Report `json:"scan,omitempty"`
	// LeftBehind are the private files that a promotion did not copy.
	LeftBehind []private.Omission `json:"leftBehind,omitempty"`

	Restored  *ArchivedSkill  `json:"restored,omitempty" doc:"The archived skill that a restore took."`
	Namesakes []ArchivedSkill `json:"namesakes,omitempty" doc:"The skills of that name that stay archived."`

	// The rest is of a promotion.
	DryRun   bool   `json:"dryRun,omitempty"`
	Unread   bool   `json:"unread,omitempty" doc:"No agent of this installation reads the commons."`
	Blocked  bool   `json:"blocked,omitempty" doc:"In a dry run: the scan's verdict needs force."`
	Replaces string `json:"replaces,omitempty" doc:"The version that the commons had, or none."`
	Patch    string `json:"patch,omitempty" doc:"In a dry run: from that version to the new one."`
}

// archivePath returns where the nth archived skill of a name goes: deploy, deploy-2, deploy-3.
func archivePath(name string, n int) string {
	if n > 1 {
		name += "-" + strconv.Itoa(n)
	}
	return path.Join(shelf.Archive, name)
}

// generation returns the n with which archivePath gives an archived skill's path.
func generation(archived *gate.Surveyed) int {
	suffix := strings.TrimPrefix(archived.Record, archived.Name)
	n, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-")) // the first has no number
	return max(n, 1)
}

// checkArchiving returns the changes that move the skills which a report archives.
func (c *Curator) checkArchiving(ctx context.Context, library *Library, report *Report) ([]*gate.Checked, error) {
	var leaving []*Action
	for _, action := range report.Actions {
		if action.Action == Archive && action.Status == Planned {
			leaving = append(leaving, action)
		}
	}
	c.chooseArchivePaths(library, leaving)

	operation := c.operation(report.Kind)
	moves := make([][]*gate.Checked, len(leaving))
	err := parallel.Try(len(leaving), func(i int) error {
		action := leaving[i]
		from := action.skill.surveyed
		state, err := c.Gate.Reread(c.Shelf, from)
		if err != nil {
			return err
		}
		moves[i], err = c.checkMove(ctx, operation, from, state, action.Path, path.Base(action.Path))
		return err
	})
	return slices.Concat(moves...), err
}

// chooseArchivePaths gives each skill a free path, after those of its archived namesakes.
func (c *Curator) chooseArchivePaths(library *Library, leaving []*Action) {
	lastGeneration := map[string]int{}
	for _, found := range library.surveyed {
		if found.Archived() {
			lastGeneration[found.Name] = max(lastGeneration[found.Name], generation(found))
		}
	}

	reader := c.Gate.Reader(c.Shelf)
	chosen := map[string]bool{}
	for _, action := range leaving {
		n := lastGeneration[action.Name] + 1
		for chosen[archivePath(action.Name, n)] || reader.Has(archivePath(action.Name, n)) {
			n++
		}
		action.Path = archivePath(action.Name, n)
		action.Tree = action.skill.surveyed.Tree
		chosen[action.Path] = true
	}
}

// checkMove returns the two changes that move a skill to a free path: its arrival, and then its departure.
func (c *Curator) checkMove(
	ctx context.Context, operation gate.Operation, from *gate.Surveyed, state shelf.State, toPath, toRecord string,
) ([]*gate.Checked, error) {
	reader := c.Gate.Reader(c.Shelf)
	old, err := reader.Read(toPath, toRecord, nil) // which may have the records of a skill deleted by hand
	if err != nil {
		return nil, err
	}
	if old.Tree != nil {
		return nil, fault.Conflictf("%s is in the way, and is not overwritten; remove or rename it first",
			reader.Path(toPath))
	}

	// A skill that was moved away by hand has left its receipt at the path that it now returns to.
	arriving := state
	if state.Receipt == nil && !state.ByAgent() {
		arriving.Receipt = old.Receipt
	}
	arrival, err := operation.Check(ctx, shelf.Change{Path: toPath, Name: toRecord, Old: old, New: arriving})
	if err != nil {
		return nil, err
	}
	departure, err := operation.Check(ctx, shelf.Change{Path: from.At, Name: from.Record, Old: state})
	if err != nil {
		return nil, err
	}
	return []*gate.Checked{arrival, departure}, nil
}

// Restore brings an archived skill back, which starts its idle time anew. Unless version is "", the
// skill must be that version.
func (c *Curator) Restore(ctx context.Context, archived *gate.Surveyed, version string) (*Change, error) {
	reader := c.Gate.Reader(c.Shelf)
	live, err := c.namesakes(ctx, archived.Name)
	if err != nil {
		return nil, err
	}
	if len(live) > 0 {
		return nil, fault.Conflictf("another %s is at %s, and is not overwritten; remove that skill first, "+
			"which keeps it in history", archived.Name, text.Line(reader.Path(live[0].At)))
	}

	state, err := reader.Read(archived.At, archived.Record, nil)
	if err != nil {
		return nil, err
	}
	err = ExpectVersion(c.Gate, archived.Name, version, state.Tree)
	if err != nil {
		return nil, err
	}
	inArchive, err := c.ListArchived(ctx, archived.Name)
	if err != nil {
		return nil, err
	}

	to := archived.Name
	if archived.Entry.Loose() {
		to += ".md"
	}
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Unarchive)
	move, err := c.checkMove(ctx, operation, archived, state, to, archived.Name)
	if err != nil {
		return nil, err
	}

	history, err := operation.Commit(ctx, move...)
	change := &Change{
		Name:    archived.Name,
		Status:  "restored",
		Path:    reader.Path(to),
		History: history,
		Scan:    move[0].Scan(),
	}
	for _, listed := range inArchive {
		if listed.ID == archiveID(archived) {
			change.Restored = &listed
		} else {
			change.Namesakes = append(change.Namesakes, listed)
		}
	}
	return change, err
}

// namesakes returns the skills that have a name and are not archived.
func (c *Curator) namesakes(ctx context.Context, name string) ([]*gate.Surveyed, error) {
	err := c.Gate.Settle(ctx, c.Shelf)
	if err != nil {
		return nil, err
	}

	const archived = false
	all, err := c.Gate.List(ctx, c.Shelf, archived)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(found *gate.Surveyed) bool { return found.Name != name }), nil
}
