package install

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
)

// A removal is one path to take off a shelf.
type removal struct {
	name    string // for the report
	path    string
	record  string
	version string // the tree that a person was shown, or "" for any

	// staysIn are the skill's other plugins, if it only leaves a set.
	staysIn []origin.Membership
	// ofSet says that the skill's plugin was named, and not the skill.
	ofSet bool
	// isNamed says that the skill leaves its last set, and stays since it was installed by its name.
	isNamed bool
	// isNeeded says that the skill leaves its last set, and stays as the companion of a skill that needs it.
	isNeeded bool
}

func (r removal) hasPathOf(other removal) bool { return r.path == other.path }

func (r removal) stays() bool { return len(r.staysIn) > 0 || r.isNamed || r.isNeeded }

// Remove takes away the skill or the plugin's set that each name means. History keeps it.
func (m *Manager) Remove(ctx context.Context, names []string) (*Report, error) {
	report := &Report{Skills: []*Outcome{}}
	names, sets := m.splitSets(names)
	all, err := m.resolveNames(ctx, m.Shelves, names)
	if err != nil {
		return report, err
	}

	byShelf := map[Shelf][]removal{}
	var failures []*Outcome
	for _, r := range all {
		s, found, err := m.findRemoval(r)
		if err != nil {
			failures = append(failures, m.unremovable(r.name, err))
		} else if !slices.ContainsFunc(byShelf[s], found.hasPathOf) {
			byShelf[s] = append(byShelf[s], found)
		}
	}

	for _, s := range m.Shelves {
		removals := byShelf[s]
		for _, member := range setRemovals(s, sets) {
			if !slices.ContainsFunc(byShelf[s], member.hasPathOf) {
				removals = append(removals, member)
			}
		}
		removed, err := m.removeFrom(ctx, s, removals)
		report.Add(removed)
		if err != nil {
			return report, err
		}
	}
	report.Skills = append(report.Skills, failures...)
	return report, nil
}

// RemoveSkill removes a skill that the catalog has found, if its files are still those of a version.
func (m *Manager) RemoveSkill(
	ctx context.Context, from shelf.Ref, found *catalog.Skill, version string,
) (*Report, error) {
	target := removal{
		name:    found.Name,
		path:    found.Path,
		record:  gate.RecordName(m.Gate.Reader(from), found.Entry),
		version: version,
	}
	// The version of a skill whose files are links names what they lead to, and only the links are removed.
	if found.HasLinkedDocument() {
		target.version = ""
	}
	return m.removeFrom(ctx, Shelf{Ref: from}, []removal{target})
}

// findRemoval goes down the shelves until one has the name's skill, or what is left of such a skill.
func (m *Manager) findRemoval(r resolved) (Shelf, removal, error) {
	for _, s := range m.shelvesFor(r) {
		reader := m.Gate.Reader(s.Ref)

		found := r.on(s)
		if found == nil {
			leftover, ok := r.leftoverOn(reader)
			if ok {
				return s, leftover, nil
			}
			continue
		}

		// A folder's name is enough to read a skill, but a repeated removal must not go on to another one.
		if found.Name != r.name && !r.isRecordedOn(reader) {
			return s, removal{}, notFoundf("no skill has that name; "+
				"the folder %s holds %s, which goes with: knack remove %[2]s",
				reader.Path(found.Path), found.Name)
		}

		first := r.skills[0]
		if found != first && !m.ShelfChosen {
			return s, removal{}, fault.Conflictf("that name means the %s skill at %s, which knack does not remove; "+
				"to remove the one at %s, choose its folder with -g or --library",
				first.Tier, first.Location(), found.Location())
		}
		return s, removal{name: found.Name, path: found.Path, record: gate.RecordName(reader, found.Entry)}, nil
	}
	if r.member != "" {
		return Shelf{}, removal{}, notFoundf("no record says that %s came from that plugin; "+
			"to remove it all the same, run: knack remove %[1]s", r.member)
	}
	return Shelf{}, removal{}, notFoundf("no folder that knack writes has a skill of that name; " +
		"'knack why NAME' says where one is")
}

// leftoverOn finds a skill that cannot be read, or the records of one whose folder is gone.
func (r resolved) leftoverOn(reader shelf.Reader) (removal, bool) {
	if r.name == "" {
		return removal{}, false
	}
	for _, path := range []string{r.name, r.name + ".md"} {
		isHere := func(p catalog.Problem) bool { return p.Path == reader.Path(path) }
		if slices.ContainsFunc(r.unreadable, isHere) {
			return removal{name: r.name, path: path, record: r.name}, true
		}
	}

	// A folder of that name that has a document is a skill of another name, and not what was asked for.
	if reader.Has(r.name + "/" + layout.Entry) {
		return removal{}, false
	}
	return removal{name: r.name, path: r.name, record: r.name}, r.isRecordedOn(reader)
}

// isRecordedOn reports whether a skill was installed on a shelf under this name.
func (r resolved) isRecordedOn(reader shelf.Reader) bool {
	lock, _ := reader.ReadLock() // opening the shelf tells of a damaged lock
	return lock[r.name] != nil || reader.Receipt(r.name) != nil
}

// unremovable reports a name that no shelf has, unless clients' links to it are left to remove.
func (m *Manager) unremovable(name string, err error) *Outcome {
	outcome := &Outcome{Name: name}
	outcome.fail(Failed, err)
	if errors.Is(err, ErrNotFound) && m.Actor.IsPerson() {
		m.removeDangling(outcome)
	}
	return outcome
}

func (m *Manager) removeFrom(ctx context.Context, s Shelf, removals []removal) (*Report, error) {
	if len(removals) == 0 {
		return nil, nil
	}
	d, err := m.open(ctx, s, gate.Remove)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(removals, func(a, b removal) int { return strings.Compare(a.name, b.name) })
	d.markNeeded(removals)

	outcomes := make([]*Outcome, len(removals))
	parallel.Each(len(removals), func(i int) {
		r := removals[i]
		outcome := &Outcome{Name: r.name, Status: Removed, Path: d.reader.Path(r.path)}
		outcomes[i] = outcome

		if r.stays() && d.reader.Has(r.path) {
			if err := m.planStaying(ctx, d, r, outcome); err != nil {
				outcome.fail(Failed, err)
			}
			return
		}
		err := m.planRemoval(ctx, d, r.path, r.record, outcome)
		if err != nil {
			outcome.fail(Failed, err)
			return
		}
		// A version names the files that a link leads to, and only the link is removed.
		old := outcome.checked[0].Change().Old.Tree
		if r.version != "" && old.ID() != r.version && !old.IsLink() {
			outcome.fail(Failed, &shelf.ChangedError{Path: outcome.Path})
		}
	})
	m.planGaps(ctx, d, removals, outcomes)
	return m.apply(ctx, d, outcomes, Options{})
}

func (m *Manager) planRemoval(ctx context.Context, d *openShelf, path, record string, o *Outcome) error {
	old, err := d.reader.Read(path, record, d.lock)
	if err != nil {
		return err
	}
	if old.Known() == nil && old.Tree != nil && path == record && d.IsFolder() && m.Actor.IsAdmin() {
		old.LinkedBy = m.linkedClients(d.Shelf, record)
	}
	return m.check(ctx, d, shelf.Change{Path: path, Name: record, Old: old}, o)
}
