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
	"github.com/knack/knack/internal/storage/parallel"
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

// Install puts skills on a shelf. One that is there from the same source is updated.
func (m *Manager) Install(ctx context.Context, s Shelf, picks []Pick, opts Options) (*Report, error) {
	d, err := m.open(ctx, s, gate.Install)
	if err != nil {
		return nil, err
	}
	outcomes := make([]*Outcome, len(picks))
	parallel.Each(len(picks), func(i int) {
		o := d.outcome(picks[i].Skill.Name)
		if j := slices.IndexFunc(picks[:i], func(p Pick) bool { return p.Skill.Name == o.Name }); j >= 0 {
			o.fail(Refused, fault.Invalidf("it was named twice"))
		} else if err := m.planInstall(ctx, d, picks[i], opts, o); err != nil {
			o.fail(Failed, err)
		}
		outcomes[i] = o
	})
	return m.apply(ctx, d, outcomes, opts)
}

func (m *Manager) planInstall(ctx context.Context, d *desk, pick Pick, opts Options, o *Outcome) error {
	old, err := d.reader.Read(o.Name, o.Name, d.lock)
	if err != nil {
		return err
	}
	known := old.Known()
	same := known != nil && d.specOf(known).SameAs(pick.Source.Spec)
	namesakes := slices.DeleteFunc(slices.Clone(d.entries), func(e *shelf.Entry) bool { return e.Name != o.Name || e.Path == o.Name })
	if err := m.mayInstall(d, o.Name, old, same, namesakes); err != nil && !opts.Force {
		o.fail(Refused, err)
		return nil
	}
	if same && old.Tree != nil {
		return m.planUpdate(ctx, d, old, pick, opts, o)
	}
	files, record, err := m.load(ctx, d, pick, o)
	if err != nil {
		return err
	}
	if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known); err != nil {
		return err
	}
	for _, e := range namesakes {
		// The records of the new skill's name are about to be the new skill's.
		record := gate.RecordName(d.reader, e)
		if record == o.Name {
			record = ""
		}
		err := m.planRemoval(ctx, d, e.Path, record, o)
		if err != nil {
			return err
		}
	}
	if o.Status = Installed; old.Tree != nil || len(namesakes) > 0 {
		o.Status = Replaced
	}
	if err := m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(files, record)}, o); err != nil {
		return err
	}
	// A hub or an index names the folder, and the header may say otherwise.
	if called := o.Validation.Name; called != o.Name && !opts.Force {
		others := slices.DeleteFunc(slices.Clone(d.entries), func(e *shelf.Entry) bool { return e.Name != called })
		if err := m.mayInstall(d, called, shelf.State{}, false, others); err != nil {
			o.fail(Refused, fmt.Errorf("it calls itself %s, and %w", called, err))
		}
	}
	return nil
}

func (m *Manager) mayInstall(d *desk, name string, old shelf.State, sameSource bool, namesakes []*shelf.Entry) error {
	wayOut := "; 'install --force' replaces it, and keeps it in history"
	if !m.Actor.IsPerson() {
		wayOut = "; only a person can replace it"
	}
	switch known := old.Known(); {
	case len(namesakes) > 0:
		return fault.Invalidf("%s already has that name%s", d.reader.Path(namesakes[0].Path), wayOut)
	case sameSource:
		return nil
	case known.Damaged() && old.Tree != nil:
		return fault.Invalidf("its receipt %s is damaged, so its source is not known%s", origin.ReceiptPath(d.Location(), name), wayOut)
	case known != nil && (old.Tree != nil || old.Locked != nil):
		return fault.Invalidf("it is already installed from %s%s", cmp.Or(known.Source, "elsewhere"), wayOut)
	case old.Tree != nil:
		return fault.Invalidf("%s is already there, and knack did not install it%s", d.reader.Path(name), wayOut)
	case m.MayAdd != nil:
		return m.MayAdd(name)
	}
	return nil
}

// load returns a pick's files, and the record that they would have on a shelf.
func (m *Manager) load(ctx context.Context, d *desk, pick Pick, o *Outcome) (*tree.Tree, *origin.Record, error) {
	files, err := pick.Skill.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	if pick.Revision != "" && files.Revision().String() != pick.Revision {
		return nil, nil, fault.Invalidf("its source gave other files than the %s that was scanned for the bundled registry", pick.Revision)
	}
	omitted := pick.Skill.LeftBehind()
	if len(omitted) > 0 {
		o.Warnings = append(o.Warnings, private.Describe(omitted))
	}
	o.upstream, o.official = files, pick.Revision != "" || pick.Source.Official
	spec := pick.Source.Spec
	if spec.Path = pick.Skill.Path; spec.Path == "." {
		spec.Path = ""
	}
	record := m.recordOf(d, spec, files)
	record.Tap = pick.Tap
	return files, record, nil
}

func (m *Manager) recordOf(d *desk, spec source.Spec, files *tree.Tree) *origin.Record {
	r := &origin.Record{
		Source: source.Redact(spec.Location), Kind: string(spec.Kind), Ref: spec.Ref, Path: spec.Path, Commit: spec.Commit,
		Digest: files.Digest().String(), Revision: files.Revision().String(), Author: m.Actor.Name(),
	}
	if strings.HasPrefix(spec.Location, "ssh://") {
		r.Source = spec.Location // its user is no secret, and is needed
	}
	if relative, err := filepath.Rel(d.Root(), spec.Location); spec.Kind == source.Path && d.Root() != "" && err == nil {
		r.Source = filepath.ToSlash(relative)
	}
	return r
}
