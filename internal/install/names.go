package install

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/skill"
)

// A resolved is a name with what the catalog says that it means.
type resolved struct {
	name string
	// skills are the namesakes, highest first. The name may also be that of a receipt or of an
	// entry in the lock, whose folder is missing or unreadable.
	skills []*catalog.Skill
	// unreadable are the paths that would be skills of that name.
	unreadable []catalog.Problem
	// member is the SKILL of a name that was given as PLUGIN:SKILL, if there is such a skill.
	member string
}

// resolveNames asks the catalog once, after any change that a crash cut off has been settled.
func (m *Manager) resolveNames(ctx context.Context, shelves []Shelf, names []string) ([]resolved, error) {
	if len(names) == 0 {
		return nil, nil
	}
	err := m.settle(ctx, shelves...)
	if err != nil {
		return nil, err
	}
	view, err := m.Catalog.View(ctx)
	if err != nil {
		return nil, err
	}

	all := make([]resolved, len(names))
	for i, name := range names {
		all[i] = resolved{
			name:       skill.Slug(name),
			skills:     view.NamesakesAndRecalled(name),
			unreadable: view.ProblemsNamed(name),
		}
		if _, member, _ := strings.Cut(name, ":"); member != "" && len(view.Namesakes(member)) > 0 {
			all[i].member = skill.Slug(member)
		}
	}
	return all, nil
}

// on returns the highest of the name's skills that lies on a shelf, or nil.
func (r resolved) on(s Shelf) *catalog.Skill {
	for _, found := range r.skills {
		if found.Shelf.Path(".") == s.Location() && found.Path != "." {
			return found
		}
	}
	return nil
}

// chooseInstalled returns the records of the names that are installed on this shelf, and the other names.
func (d *openShelf) chooseInstalled(installed []string, names []resolved) (records []string, rest []resolved) {
	for _, r := range names {
		record := r.name
		found := r.on(d.Shelf)
		if found != nil && slices.Contains(installed, gate.RecordName(d.reader, found.Entry)) {
			record = gate.RecordName(d.reader, found.Entry)
		}

		if slices.Contains(installed, record) {
			records = append(records, record)
		} else {
			rest = append(rest, r)
		}
	}
	slices.Sort(records)
	return slices.Compact(records), rest
}
