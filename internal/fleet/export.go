package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// Export returns what the registry holds. It leaves out the files of the skills that come with knack. It also leaves
// out the recalled skills, whose IDs it returns, since another gateway would not know of the recall.
func (f *Fleet) Export(ctx context.Context) (d Declaration, recalledIDs []string, err error) {
	state, assignments, err := f.present(ctx)
	if err != nil {
		return d, nil, err
	}
	recalled, err := f.recalledSkills(state)
	if err != nil {
		return d, nil, err
	}

	d = Declaration{Groups: map[string][]string{}, Assignments: map[string]DeclaredAssignments{}}
	for _, row := range state.Rows(registry.System) {
		if row.Records.Registered.BuiltIn || recalled[row.Path] {
			continue
		}
		declared, err := f.exportSkill(row)
		if err != nil {
			return d, nil, fmt.Errorf("%s: %w", row.Path, err)
		}
		d.Skills = append(d.Skills, declared)
	}
	for _, id := range slices.Sorted(maps.Keys(state.Agents)) {
		for _, group := range state.Groups(id) {
			d.Groups[group] = append(d.Groups[group], id)
		}
	}
	for _, assignment := range assignments {
		// Every gateway has a bundled skill, which would be on there without its assignments.
		if !recalled[assignment.Skill] || state.Row(registry.System, assignment.Skill).BuiltIn() {
			d.Assignments[assignment.Skill] = d.Assignments[assignment.Skill].with(assignment)
		}
	}
	return d, slices.Sorted(maps.Keys(recalled)), nil
}

// recalledSkills returns the IDs of the registered skills that a recall covers.
func (f *Fleet) recalledSkills(state *registry.State) (map[string]bool, error) {
	recalled := map[string]bool{}
	for _, row := range state.Rows(registry.System) {
		found, err := f.Registry.RecallOf(state, row)
		if err != nil {
			return nil, err
		}
		if found != nil {
			recalled[row.Path] = true
		}
	}
	return recalled, nil
}

// present returns the registry's state, and the assignments as they are stored at that same revision.
func (f *Fleet) present(ctx context.Context) (*registry.State, []store.Assignment, error) {
	// A fleet that never rests gets the last reading, which a commit still checks.
	const attempts = 3

	for attempt := 1; ; attempt++ {
		state, err := f.Registry.Now(ctx)
		if err != nil {
			return nil, nil, err
		}
		assignments, err := f.Store.Assignments(ctx, "", "")
		if err != nil {
			return nil, nil, err
		}
		revision, err := f.Store.Revision(ctx)
		if err != nil || revision == state.Revision || attempt == attempts {
			return state, assignments, err
		}
	}
}

func (f *Fleet) exportSkill(row *registry.Row) (DeclaredSkill, error) {
	stored, err := f.Registry.Tree(row.Tree)
	if err != nil {
		return DeclaredSkill{}, err
	}
	files, _, err := stored.Shared("") // an earlier release registered private files too
	if err != nil {
		return DeclaredSkill{}, err
	}
	archive, err := blob.Pack(files)
	if err != nil {
		return DeclaredSkill{}, err
	}

	registered := row.Records.Registered
	declared := DeclaredSkill{
		ID:          row.Path,
		Name:        registered.Name,
		Description: registered.Description,
		Metadata:    registered.Metadata,
		Archive:     archive,
	}
	if row.IsThirdParty() {
		declared.Trust = catalog.Community
	}
	return declared, nil
}

// with adds one stored assignment.
func (a DeclaredAssignments) with(stored store.Assignment) DeclaredAssignments {
	put := func(choices *map[string]bool, name string, enabled bool) {
		if *choices == nil {
			*choices = map[string]bool{}
		}
		(*choices)[name] = enabled
	}

	group, isGroup := store.GroupOf(stored.Agent)
	switch {
	case stored.Agent == store.Everyone:
		a.All = &stored.Enabled
	case isGroup:
		put(&a.Groups, group, stored.Enabled)
	default:
		if stored.AdminChoice != store.Unchosen {
			put(&a.Agents, stored.Agent, stored.AdminChoice == store.On)
		}
		if stored.AdminChoice != store.ChoiceOf(stored.Enabled) {
			put(&a.Owners, stored.Agent, stored.Enabled)
		}
	}
	return a
}
