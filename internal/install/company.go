package install

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// A company is the skills that will lie on a shelf after one command: those that are installed, those that were
// asked for, and the companions that come along because another skill links to them or requires them.
type company struct {
	mu      sync.Mutex
	byName  map[string]*member
	byPlace map[string][]*member
	loaded  bool // the installed skills have been entered

	view func() (*catalog.View, error)
}

// A member is one skill of a company.
type member struct {
	name  string
	spec  source.Spec    // with the skill's own path
	known *origin.Record // nil unless it is installed
	// pick is the skill as the source of a skill that needs it has it. It is zero if no skill has looked it up.
	pick Pick

	outcome *Outcome             // nil if this command leaves the skill alone
	plan    func(*Outcome) error // fills in the outcome, and can do so again
	// displaces says that another skill lies under the member's name now.
	displaces bool
	// unusable says why other skills can count only on the files that it has now.
	unusable error
}

// placeOf returns what tells a source's skills apart. A folder on this machine is the same skill, whichever folder
// above it was given as the source.
func placeOf(spec source.Spec) string {
	if spec.Kind == source.Path {
		return filepath.Join(spec.Location, filepath.FromSlash(spec.Path))
	}
	return cmp.Or(spec.Path, ".")
}

func specOfPick(pick Pick) source.Spec {
	spec := pick.Source.Spec
	spec.Path = pick.Skill.Path
	return spec
}

// isSameFolder reports whether a spec and a pick are one folder on this machine.
func isSameFolder(spec source.Spec, pick Pick) bool {
	other := specOfPick(pick)
	return spec.Kind == source.Path && other.Kind == source.Path && placeOf(spec) == placeOf(other)
}

func (m *Manager) newCompany(ctx context.Context) *company {
	return &company{
		byName:  map[string]*member{},
		byPlace: map[string][]*member{},
		view:    sync.OnceValues(func() (*catalog.View, error) { return m.Catalog.View(ctx) }),
	}
}

// enter adds a member, unless its name is taken. The caller holds the lock, or is alone.
func (c *company) enter(mem *member) {
	if c.byName[mem.name] != nil {
		return
	}
	c.byName[mem.name] = mem
	if mem.spec.Location != "" {
		c.byPlace[placeOf(mem.spec)] = append(c.byPlace[placeOf(mem.spec)], mem)
	}
}

// lockCompany enters the installed skills when they are first needed, since most skills need no other.
func (d *openShelf) lockCompany() (unlock func()) {
	c := d.company
	c.mu.Lock()
	if c.loaded {
		return c.mu.Unlock
	}

	c.loaded = true
	records := d.records()
	for name, mem := range c.byName {
		mem.displaces = mem.pick.Skill != nil && !d.isInstalledAs(mem.pick, records[name])
	}

	for name, record := range records {
		mem := cmp.Or(c.byName[name], &member{name: name})
		if !mem.displaces {
			mem.known = record
		}
		if mem.pick.Skill == nil {
			mem.spec = d.specOf(record)
			delete(c.byName, name)
			c.enter(mem)
		}
	}
	return c.mu.Unlock
}

// records returns the record in force of each installed skill.
func (d *openShelf) records() map[string]*origin.Record {
	if d.LockFile() != "" {
		return d.lock
	}

	records := map[string]*origin.Record{}
	for _, name := range d.reader.Receipts() {
		if record := d.reader.Receipt(name); record != nil && record.HasSource() {
			records[name] = record
		}
	}
	return records
}

// find returns the member that is a pick's skill, under whichever name, or nil. Its own name comes first.
func (c *company) find(pick Pick) *member {
	spec := specOfPick(pick)

	var found *member
	for _, mem := range c.byPlace[placeOf(spec)] {
		if spec.Kind != source.Path && !mem.spec.SameAs(spec) {
			continue
		}
		if mem.name == pick.Skill.Name {
			return mem
		}
		if found == nil || mem.name < found.name {
			found = mem
		}
	}
	return found
}

// hasSkill reports whether a skill lies on the shelf now.
func (d *openShelf) hasSkill(name string) bool {
	return d.reader.Has(name) || len(d.entriesNamed(name)) > 0
}

// hasNow reports whether a member lies on the shelf with some paths now. The caller holds the lock, or is alone.
func (d *openShelf) hasNow(name string, paths ...string) bool {
	if mem := d.company.byName[name]; mem != nil && mem.displaces {
		return false
	}
	lacks := func(inSkill string) bool { return !d.reader.Has(path.Join(name, inSkill)) }
	return d.hasSkill(name) && !slices.ContainsFunc(paths, lacks)
}

// willHave reports whether a skill will be there, with some paths, if its outcome is committed as it stands.
func (d *openShelf) willHave(name string, paths ...string) bool {
	mem := d.company.byName[name]
	if mem == nil || mem.outcome == nil || len(mem.outcome.checked) == 0 {
		return d.hasNow(name, paths...)
	}

	files := mem.outcome.change().New.Tree
	lacks := func(inSkill string) bool {
		_, err := fs.Stat(files.FS(), inSkill)
		return err != nil
	}
	return files != nil && !slices.ContainsFunc(paths, lacks)
}

// change returns the change to the outcome's own skill, which follows any removal of namesakes.
func (o *Outcome) change() shelf.Change { return o.checked[len(o.checked)-1].Change() }

// admit makes a newcomer a member, if its name is free. The caller holds the lock.
func (m *Manager) admit(d *openShelf, pick Pick) (*member, error) {
	name := pick.Skill.Name
	if d.company.byName[name] != nil || d.hasSkill(name) {
		return nil, fault.Conflictf("another skill has that name")
	}
	if m.MayAdd != nil {
		if err := m.MayAdd(name); err != nil {
			return nil, err
		}
	}

	pick.indirect = true
	mem := &member{name: name, spec: specOfPick(pick), pick: pick}
	d.company.enter(mem)
	return mem, nil
}

// elsewhere returns the skill that a name means on another shelf, or nil, and whether it is from a pick's source.
func (m *Manager) elsewhere(d *openShelf, name string, from source.Spec) (found *catalog.Skill, sameSource bool) {
	view, err := d.company.view()
	if err != nil {
		return nil, false
	}

	for _, other := range view.Namesakes(name) {
		location := other.Shelf.Path(".")
		if other.Name != name || other.Danger != nil || location == d.Location() {
			continue
		}
		there := m.forReading(Shelf{Ref: m.Gate.Shelf(location)})
		receipt := there.reader.Receipt(name)
		return other, receipt != nil && there.specOf(receipt).SameAs(from)
	}
	return nil, false
}

// companionOf returns the pick for a skill that another's source offers. One that the bundled registry has
// scanned at that commit is taken as the registry's.
func companionOf(from *source.Source, found *source.Skill) Pick {
	pick := Pick{Source: from, Skill: found}
	for _, offer := range source.Bundled() {
		isSame := offer.Name == found.Name && offer.Spec.SameAs(from.Spec) && offer.Spec.Path == found.Path
		if isSame && offer.Spec.Commit == from.Spec.Commit {
			pick.Tap = offer.Tap
			pick.Revision = offer.Revision
		}
	}
	return pick
}
