package install

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// Check fails if a shelf cannot be installed in, before anything is fetched for it.
func (m *Manager) Check(s Shelf, opts Options) error {
	if _, err := m.Gate.Reader(s.Ref).ReadLock(); err != nil {
		return err
	}
	_, err := m.chooseClients(s, opts.Clients, nil)
	return err
}

// Install puts skills on a shelf. A skill that is already there from the same source is updated.
func (m *Manager) Install(ctx context.Context, s Shelf, picks []Pick, opts Options) (*Report, error) {
	d, err := m.open(ctx, s, gate.Install)
	if err != nil {
		return nil, err
	}

	picks = m.arrange(ctx, d, picks, opts)
	members := make([]*member, len(picks))
	named := map[string]bool{}
	for i, pick := range picks {
		isRepeated := named[pick.Name()]
		named[pick.Name()] = true

		plan := func(o *Outcome) error {
			if isRepeated {
				o.fail(Refused, fault.Invalidf("it was named twice"))
				return nil
			}
			return m.planArranged(ctx, d, pick, opts, o)
		}
		members[i] = &member{name: pick.Name(), spec: specOfPick(pick), pick: pick, plan: plan}
	}
	return m.apply(ctx, d, m.planAll(ctx, d, "Scanning", members, opts), opts)
}

func (m *Manager) planInstall(ctx context.Context, d *openShelf, pick Pick, opts Options, o *Outcome) error {
	old, err := d.reader.Read(o.Name, o.Name, d.lock)
	if err != nil {
		return err
	}
	known := old.Known()
	sameSource := d.isInstalledAs(pick, known)
	namesakes := slices.DeleteFunc(d.entriesNamed(o.Name), func(e *shelf.Entry) bool { return e.Path == o.Name })

	err = m.mayInstall(d, o.Name, old, sameSource, namesakes)
	if err != nil && !opts.Force {
		o.fail(Refused, err)
		return nil
	}
	if sameSource && old.Tree != nil {
		return m.planUpdate(ctx, d, old, pick, opts, o)
	}

	files, record, err := m.load(ctx, d, pick, nil, o)
	if err != nil {
		return err
	}
	record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known)
	if err != nil {
		return err
	}
	if err := m.planRemovingNamesakes(ctx, d, namesakes, o); err != nil {
		return err
	}

	next := lockable{files: files, record: record}
	if sameSource {
		next, err = m.carryPatch(ctx, d, old, next, opts, o)
		if err != nil || o.Error != "" {
			return err
		}
	} else if old.Locked.IsPatched() {
		o.warnf("%s was for the skill that this one replaces, and is removed with it", patchFileOf(o.Name))
	}

	o.Status = Installed
	if old.Tree != nil || len(namesakes) > 0 {
		o.Status = Replaced
	}
	change := shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: next.state(d, next.files)}
	if err := m.check(ctx, d, change, o); err != nil {
		return err
	}

	// A hub or an index names the folder, and the header may say otherwise.
	headerName := o.Validation.Name
	if headerName != o.Name && !opts.Force {
		if err := m.mayInstall(d, headerName, shelf.State{}, false, d.entriesNamed(headerName)); err != nil {
			o.fail(Refused, fmt.Errorf("it calls itself %s, and %w", headerName, err))
		}
	}
	return nil
}

// planRemovingNamesakes removes the skills that have the new skill's name in other folders.
func (m *Manager) planRemovingNamesakes(ctx context.Context, d *openShelf, namesakes []*shelf.Entry, o *Outcome) error {
	for _, entry := range namesakes {
		// The records under the new skill's name are about to be the new skill's.
		record := gate.RecordName(d.reader, entry)
		if record == o.Name {
			record = ""
		}
		if err := m.planRemoval(ctx, d, entry.Path, record, o); err != nil {
			return err
		}
	}
	return nil
}

// mayInstall refuses a name that another skill has, or that the actor may not bring in.
func (m *Manager) mayInstall(
	d *openShelf, name string, old shelf.State, sameSource bool, namesakes []*shelf.Entry,
) error {
	remedy := "'install --force' replaces it, and keeps it in history"
	if !m.Actor.IsPerson() {
		remedy = "only a person can replace it"
	}

	refuse := func(format, subject string) error { return fault.Hintf(fault.Invalidf(format, subject), "%s", remedy) }

	known := old.Known()
	switch {
	case len(namesakes) > 0:
		return refuse("%s already has that name", d.reader.Path(namesakes[0].Path))
	case sameSource:
		return nil
	case known.Damaged() && old.Tree != nil:
		receipt := origin.ReceiptPath(d.Location(), name)
		return refuse("its receipt %s is damaged, so its source is not known", receipt)
	case known != nil && (old.Tree != nil || old.Locked != nil):
		return refuse("it is already installed from %s", cmp.Or(known.Source, "elsewhere"))
	case old.Tree != nil:
		return refuse("%s is already there, and knack did not install it", d.reader.Path(name))
	case m.MayAdd != nil:
		return m.MayAdd(name)
	}
	return nil
}

// load returns a pick's files as they would lie on a shelf, and their record. Known is the record of the same
// skill as it is installed now, or nil.
func (m *Manager) load(
	ctx context.Context, d *openShelf, pick Pick, known *origin.Record, o *Outcome,
) (*tree.Tree, *origin.Record, error) {
	files, err := pick.Skill.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	if pick.Revision != "" && files.Revision().String() != pick.Revision {
		return nil, nil, fault.Invalidf("its source gave other files than the %s "+
			"that was scanned for the bundled registry", pick.Revision)
	}

	omitted := pick.Skill.LeftBehind()
	if len(omitted) > 0 {
		o.Warnings = append(o.Warnings, private.Describe(omitted))
	}

	spec := pick.Source.Spec
	spec.Path = pick.Skill.Path
	if spec.Path == "." {
		spec.Path = ""
	}
	record := m.recordOf(d, spec, files)
	record.Tap = pick.Tap
	record.Plugins = pick.Plugins
	m.examineOffered(d, files, record, o)
	files, err = m.adapt(ctx, d, pick, files, known, record, o)
	if err != nil {
		return nil, nil, err
	}

	// Nobody has vouched for files from outside the skill, nor for the skill under another name.
	// Changes that are only repeated come from a lock, which anyone may have written.
	isOwnWork := len(record.Adaptations) == 0 || !o.repeated && len(o.Copied) == 0 && record.SourceName == ""
	o.official = (pick.Revision != "" || pick.Source.Official) && isOwnWork
	o.upstream = files
	o.warnOfUnsignedCopies(record)
	return files, record, nil
}

// recordOf describes files and their source. In a project, a folder's path is relative to the root.
func (m *Manager) recordOf(d *openShelf, spec source.Spec, files *tree.Tree) *origin.Record {
	record := &origin.Record{
		Source:   source.Redact(spec.Location),
		Kind:     string(spec.Kind),
		Ref:      spec.Ref,
		Tag:      spec.Tag,
		Path:     spec.Path,
		Commit:   spec.Commit,
		Digest:   files.Digest().String(),
		Revision: files.Revision().String(),
		Author:   m.Actor.Name(),
	}
	if strings.HasPrefix(spec.Location, "ssh://") {
		record.Source = spec.Location // its user is no secret, and is needed
	}
	if spec.Kind == source.Path && d.Root() != "" {
		if relative, err := filepath.Rel(d.Root(), spec.Location); err == nil {
			record.Source = filepath.ToSlash(relative)
		}
	}
	return record
}
