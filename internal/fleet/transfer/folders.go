package transfer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// copyFolders turns the skills in the agents' folders and the commons into rows of the plan, and
// sends their archives.
func (t *transfer) copyFolders(ctx context.Context) error {
	proposals, err := t.store.Proposals(ctx, 0)
	if err != nil {
		return err
	}
	for _, proposal := range proposals { // whose agent may have no folder yet
		t.plan.Shelves[proposal.Shelf] = registry.Private(proposal.Agent)
	}

	shelves := t.shelves()
	t.noteUnwritten(shelves[registry.Private(catalog.DefaultAgent)])
	for name, dirs := range shelves {
		err = t.copyShelf(ctx, name, dirs)
		if err != nil {
			return err
		}
	}
	return nil
}

// shelves returns, for each shelf of the target, the folders that it takes the place of.
func (t *transfer) shelves() map[string][]string {
	folders := t.from.Folders
	shelves := map[string][]string{
		registry.Commons:                       {folders.Commons},
		registry.Private(catalog.DefaultAgent): {folders.UserSkills, folders.Library()},
	}

	agents, _ := os.ReadDir(disk.Under(folders.Home, "agents")) // there may be none
	for _, entry := range agents {
		agent := entry.Name()
		if catalog.CheckAgent(agent) == nil && agent != catalog.DefaultAgent {
			shelves[registry.Private(agent)] = folders.Private(agent)
		}
	}
	return shelves
}

// noteUnwritten names the user's folders that hold something and are not copied.
func (t *transfer) noteUnwritten(copied []string) {
	for _, dir := range t.from.Folders.Private(catalog.DefaultAgent) {
		entries, _ := os.ReadDir(dir) // a missing folder holds nothing
		if len(entries) > 0 && !slices.Contains(copied, dir) {
			t.note("left out " + dir + ", which knack only reads; register the skills there that you need")
		}
	}
}

// A destination is one shelf of the target.
type destination struct {
	name  string
	taken map[string]bool // the paths that have a row
}

func (t *transfer) copyShelf(ctx context.Context, name string, dirs []string) error {
	t.plan.Shelves[dirs[0]] = name
	to := destination{name: name, taken: map[string]bool{}}

	for _, dir := range slices.Compact(dirs) {
		if dir == "" {
			continue
		}
		pins, err := t.gate.Pins(t.gate.Shelf(dir))
		if err != nil {
			return err
		}
		t.plan.Pins[name] = slices.AppendSeq(t.plan.Pins[name], maps.Keys(pins))

		for _, part := range []registry.Part{registry.Live, registry.Archived} {
			err = t.copyPart(ctx, to, dir, part)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// copyPart copies the live or the archived skills of one folder.
func (t *transfer) copyPart(ctx context.Context, to destination, dir string, part registry.Part) error {
	view, err := t.from.Catalogs.InFolder(ctx, dir, part)
	if err != nil {
		return err
	}
	for _, problem := range view.Problems {
		t.note(problem.String())
	}

	reader := t.gate.Reader(t.gate.Shelf(dir))
	for _, winner := range view.Skills {
		for _, s := range append([]*catalog.Skill{winner}, winner.Shadows...) {
			rowPath := cmp.Or(gate.RecordName(reader, s.Entry), s.Name)
			if part == registry.Archived {
				rowPath = path.Join(shelf.Archive, rowPath)
			}
			if to.taken[rowPath] {
				t.note("left out " + s.Location() + ", which a namesake shadows")
				continue
			}
			to.taken[rowPath] = true

			err = t.copySkill(ctx, to.name, rowPath, s)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Location(), err)
			}
		}
	}
	return nil
}

func (t *transfer) copySkill(ctx context.Context, shelfName, rowPath string, s *catalog.Skill) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	state, err := t.gate.Copy(s)
	if err != nil {
		return err
	}
	facts, err := registry.Facts(rowPath, state, t.gate.Limits())
	if err != nil {
		return err
	}

	receipt := state.Receipt
	if receipt != nil && receipt.HasSource() && receipt.Revision != "" {
		t.mergeBases = append(t.mergeBases, receipt.Revision)
	}
	row := store.Row{
		Path:    rowPath,
		Version: registry.VersionOf(state),
		Facts:   facts,
		Updated: time.Unix(0, s.Doc.Mtime),
	}
	t.plan.Rows[shelfName] = append(t.plan.Rows[shelfName], row)
	t.copied.Skills++
	return t.send(state.Tree)
}
