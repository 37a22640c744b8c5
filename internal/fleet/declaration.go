package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A Declaration says what the registry should hold. It is what a source has, and what an export gives.
type Declaration struct {
	Source  InstalledSource `json:"source,omitzero" doc:"Where it was read, for history."`
	Fetched bool            `json:"fetched,omitempty" doc:"The source is no folder of the operator's, so its skills are a third party's."`
	Skills  []DeclaredSkill `json:"skills,omitempty"`

	// Where one of these is nil, the declaration says nothing about it, so none of it is pruned.
	Groups      map[string][]string            `json:"groups,omitzero" doc:"Each group's agents."`
	Assignments map[string]DeclaredAssignments `json:"assignments,omitzero" doc:"By the skill's ID."`
}

// A DeclaredSkill is one skill of a [Declaration].
type DeclaredSkill struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Metadata    json.RawMessage `json:"metadata,omitempty" doc:"If it is left out, it stays as it is."`
	Archive     []byte          `json:"archive" doc:"A tar, tar.gz or zip."`
	Trust       catalog.Trust   `json:"trust,omitempty" enum:"community,reviewed" doc:"For a third party's skill, the trust that it has where it comes from."`
	Source      InstalledSource `json:"source,omitzero" doc:"For a third party's skill, where it comes from."`
}

// Registration returns the request that would register the skill by itself.
func (s DeclaredSkill) Registration() Registration {
	return Registration{
		ID:          s.ID,
		Name:        s.Name,
		Description: s.Description,
		Metadata:    s.Metadata,
		Archive:     s.Archive,
		Trust:       s.Trust,
		Source:      s.Source,
	}
}

// DeclaredAssignments say for whom one skill is on (true) or off (false).
type DeclaredAssignments struct {
	All    *bool           `json:"all,omitempty"`
	Groups map[string]bool `json:"groups,omitempty"`
	Agents map[string]bool `json:"agents,omitempty" doc:"What an admin has set for each agent."`
	Owners map[string]bool `json:"owners,omitempty" doc:"What each agent's owner has set."`
}

// Check refuses a declaration that no registry could match.
func (d Declaration) Check() error {
	if len(d.Source.Location) > 2000 || len(d.Source.Commit) > 200 {
		return fault.Invalidf("the limits are 2,000 bytes for the source's location and 200 for its commit")
	}
	seen := map[string]bool{}
	for _, declared := range d.Skills {
		if err := declared.Registration().check(); err != nil {
			return fmt.Errorf("%.80s: %w", declared.ID, err)
		}
		if seen[declared.ID] {
			return fault.Invalidf("two skills have the id %s; give one another under skills in fleet.yaml", declared.ID)
		}
		seen[declared.ID] = true
	}

	for _, group := range slices.Sorted(maps.Keys(d.Groups)) {
		if err := checkNames([]string{group}, d.Groups[group]); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.Assignments)) {
		if err := d.Assignments[id].check(); err != nil {
			return fmt.Errorf("the assignments of %.80s: %w", id, err)
		}
	}
	return nil
}

func (a DeclaredAssignments) check() error {
	for agent, enabled := range a.Owners {
		if byAdmin, isSet := a.Agents[agent]; enabled && isSet && !byAdmin {
			return fault.Invalidf("an owner cannot turn on what an admin has turned off, as for %.80s", agent)
		}
	}
	agents := slices.AppendSeq(slices.Collect(maps.Keys(a.Agents)), maps.Keys(a.Owners))
	return checkNames(slices.Collect(maps.Keys(a.Groups)), agents)
}

func checkNames(groups, agents []string) error {
	for _, group := range groups {
		if err := gate.CheckGroup(group); err != nil {
			return err
		}
	}
	for _, agent := range agents {
		if err := catalog.CheckAgent(agent); err != nil {
			return err
		}
	}
	return nil
}

// Export returns what the registry holds. It leaves out the files of the skills that come with knack.
func (f *Fleet) Export(ctx context.Context) (Declaration, error) {
	state, assignments, err := f.present(ctx)
	if err != nil {
		return Declaration{}, err
	}

	d := Declaration{Groups: map[string][]string{}, Assignments: map[string]DeclaredAssignments{}}
	for _, row := range state.Rows(registry.System) {
		if row.Records.Registered.BuiltIn {
			continue
		}
		declared, err := f.exportSkill(row)
		if err != nil {
			return Declaration{}, fmt.Errorf("%s: %w", row.Path, err)
		}
		d.Skills = append(d.Skills, declared)
	}
	for _, id := range slices.Sorted(maps.Keys(state.Agents)) {
		for _, group := range state.Groups(id) {
			d.Groups[group] = append(d.Groups[group], id)
		}
	}
	for _, assignment := range assignments {
		d.Assignments[assignment.Skill] = d.Assignments[assignment.Skill].with(assignment)
	}
	return d, nil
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
