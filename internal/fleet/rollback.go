package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Rollback gives a skill what an entry of history left it with. For the entry 0 that is the version
// before the present one, so each rollback goes further back and none returns to a version that was left.
//
// A linked skill stays linked. The gate notes the version that is being left, and syncs skip it.
// Unless shown is "", the rollback fails if the skill is not at that version.
func (f *Fleet) Rollback(ctx context.Context, id string, to int64, shown string) (Written, error) {
	if CheckID(id) != nil {
		return Written{}, &UnknownError{ID: id}
	}

	req := request{action: gate.Rollback, shown: shown}
	return f.change(ctx, id, req, func(present shelf.State) (shelf.State, error) {
		history, err := f.historyOf(ctx, id)
		if err != nil {
			return present, err
		}
		if len(history) == 0 && present.Tree == nil {
			return present, &UnknownError{ID: id}
		}

		version := versionAfter(history, to)
		if to == 0 {
			version = f.previousShipped(history)
		}
		if version.Tree == "" {
			return present, fault.Hintf(fault.Invalidf("history has no such version of %s", id),
				"'knack history %s --files' lists its changes", id)
		}
		return f.restored(version, present)
	})
}

// restored returns a past version with the link that the skill has now.
func (f *Fleet) restored(version store.Version, present shelf.State) (shelf.State, error) {
	files, err := f.Gate.Archived(version.Tree)
	if err != nil {
		return present, err
	}
	next := shelf.State{Tree: files, Origin: gate.OriginOf(version)}

	source := cmp.Or(present.Registered, &origin.Registration{})
	next.Registered.Link = source.Link
	next.Registered.BuiltIn = source.BuiltIn
	next.Registered.Stamp = source.Stamp
	next.Registered.Skip = source.Skip
	return next, nil
}

// historyOf returns the entries that changed a registered skill, the latest first. Each has that one change.
func (f *Fleet) historyOf(ctx context.Context, id string) ([]store.Operation, error) {
	history, err := f.Store.History(ctx, store.Filter{Shelves: []string{registry.System}, Path: id})
	for i, op := range history {
		history[i].Changes = []store.Change{changeAt(op, id)}
	}
	return history, err
}

func versionAfter(history []store.Operation, entry int64) store.Version {
	for _, op := range history {
		if op.ID == entry {
			return op.Changes[0].New
		}
	}
	return store.Version{}
}

// previousShipped is previousVersion over the files that would be shipped now. An earlier release
// registered private files too, and a version that differs only by those is the same version.
func (f *Fleet) previousShipped(history []store.Operation) store.Version {
	shipped := map[string]string{}  // by archive, the ID of its files less the private ones
	archives := map[string]string{} // the reverse
	asShipped := func(version store.Version) store.Version {
		if shipped[version.Tree] == "" {
			shipped[version.Tree] = f.shippedID(version.Tree)
			archives[shipped[version.Tree]] = version.Tree
		}
		return store.Version{Tree: shipped[version.Tree], Origin: version.Origin}
	}

	compared := slices.Clone(history)
	for i, op := range history {
		change := op.Changes[0]
		compared[i].Changes = []store.Change{{Old: asShipped(change.Old), New: asShipped(change.New)}}
	}

	previous := previousVersion(compared)
	previous.Tree = archives[previous.Tree]
	return previous
}

// shippedID returns the ID of an archive's files less the private ones, or the archive's own if it cannot be read.
func (f *Fleet) shippedID(archive string) string {
	if archive == "" {
		return ""
	}
	files, err := f.Gate.Archived(archive)
	if err != nil {
		return archive
	}
	shared, _, err := files.Shared("")
	if err != nil {
		return archive
	}
	return shared.ID()
}

// previousVersion replays history as a stack: a change pushes its version, and going back, by a
// rollback or an undo, pops to the version that it restored. It returns the version below the top.
func previousVersion(history []store.Operation) store.Version {
	if len(history) == 0 {
		return store.Version{}
	}
	stack := []store.Version{history[len(history)-1].Changes[0].Old}

	for _, op := range slices.Backward(history) {
		version := op.Changes[0].New
		at := lastIndexOf(stack, version)
		goesBack := op.Undoes != 0 || op.Action == gate.Rollback.Name()
		top := stack[len(stack)-1]
		if at >= 0 && (goesBack || at == len(stack)-1) {
			stack = stack[:at]
		}
		if goesBack && at >= 0 && !sameToAgents(top, version) {
			// The version that is left may have been registered more than once.
			stack = slices.DeleteFunc(stack, func(earlier store.Version) bool { return sameToAgents(earlier, top) })
		}
		stack = append(stack, version)
	}

	// A skill that was deleted and registered again goes back to the version before the deletion.
	for _, version := range slices.Backward(stack[:len(stack)-1]) {
		if version.Tree != "" && !sameToAgents(version, stack[len(stack)-1]) {
			return version
		}
	}
	return store.Version{}
}

func lastIndexOf(stack []store.Version, version store.Version) int {
	for i, other := range slices.Backward(stack) {
		if sameToAgents(other, version) {
			return i
		}
	}
	return -1
}

// sameToAgents reports whether two versions have the same files, name and description.
func sameToAgents(a, b store.Version) bool {
	if a.Tree != b.Tree {
		return false
	}
	first := cmp.Or(gate.OriginOf(a).Registered, &origin.Registration{})
	second := cmp.Or(gate.OriginOf(b).Registered, &origin.Registration{})
	return first.Name == second.Name && first.Description == second.Description
}
