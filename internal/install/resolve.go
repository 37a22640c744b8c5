package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

func (m *Manager) parse(arg string) (source.Spec, error) {
	dir := m.Places.WorkDir
	if m.Guarded.Guard != nil {
		dir = "" // so that no answer tells what is on this machine
	}
	return source.Parse(arg, dir, m.Fetcher.Hub)
}

// Open fetches a source that the actor names.
func (m *Manager) Open(ctx context.Context, arg string) (*source.Source, error) {
	return m.openFor(ctx, arg, "")
}

// openFor is Open for a skill or plugin that is asked for by name, whose own tags a range then looks at.
func (m *Manager) openFor(ctx context.Context, arg, name string) (*source.Source, error) {
	spec, err := m.parse(arg)
	if err != nil {
		return nil, err
	}
	return m.fetch(ctx, spec.For(name), false)
}

// Picks finds the skills that a name, a source, or a name in a source means. Only a source alone gives several.
func (m *Manager) Picks(ctx context.Context, s Shelf, name, location string, force bool) ([]Pick, error) {
	if name == "" && location == "" {
		return nil, fault.Invalidf("give a skill's name, or a source such as owner/repo")
	}
	if location == "" {
		pick, err := m.resolve(ctx, s, name, force)
		return []Pick{pick}, err
	}

	from, err := m.openFor(ctx, location, name)
	if err != nil {
		return nil, err
	}
	if name != "" {
		named, err := from.Find(name)
		return []Pick{{Source: from, Skill: named}}, err
	}

	var picks []Pick
	for _, each := range from.Skills {
		picks = append(picks, Pick{Source: from, Skill: each})
	}
	return picks, nil
}

// NameAndSource puts a lone word where it belongs, whichever of the two it was given as.
func NameAndSource(name, location string) (string, string) {
	if name != "" && location != "" {
		return name, location
	}

	word := cmp.Or(name, location)
	if source.IsName(word) {
		return word, ""
	}
	return "", word
}

// resolve finds the skill that a bare name means. An installed skill stays with its source unless
// forced. Otherwise the bundled registry comes first, then each tap, and then the recorded source.
func (m *Manager) resolve(ctx context.Context, s Shelf, given string, force bool) (Pick, error) {
	name := skill.Slug(given)
	d := m.forReading(s)
	lock, _ := d.reader.ReadLock() // Check has refused a damaged lock
	known := cmp.Or(lock[name], d.reader.Receipt(name))
	if known != nil && known.Source != "" && !force {
		return m.latest(ctx, d, name, known)
	}

	offer, err := m.lookUp(ctx, name)
	if errors.Is(err, ErrNoOffer) && known != nil {
		return m.latest(ctx, d, name, known)
	}
	if err != nil {
		return Pick{}, err
	}

	pick := Pick{Tap: offer.Tap, Revision: offer.Revision}
	pick.Source, err = m.fetch(ctx, offer.Spec.For(name), offer.Trusted)
	if err != nil {
		return pick, err
	}
	pick.Skill, err = findOffered(pick.Source, name)
	return pick, err
}

// findOffered finds the skill that a tap offers under a name. A tap may have its own name for a
// source's only skill.
func findOffered(from *source.Source, name string) (*source.Skill, error) {
	named, err := from.Find(name)
	if err == nil {
		return named, nil
	}
	if len(from.Skills) == 1 {
		return from.Skills[0], nil
	}
	return nil, notFoundError{err}
}

// A movedError says that a tap now points a name at another source than the skill came from.
type movedError struct{ tap, to string }

func (e movedError) Error() string {
	return fmt.Sprintf("the tap %s now points it at %s, which is not where it came from", e.tap, e.to)
}

// FaultKind implements [fault.Error].
func (e movedError) FaultKind() fault.Kind { return fault.Invalid }

// latest finds a skill in its recorded source, wherever in that source the skill now lies.
func (m *Manager) latest(ctx context.Context, d *openShelf, name string, r *origin.Record) (Pick, error) {
	if r.Damaged() {
		return Pick{}, d.DamagedReceipt(name, false)
	}
	if r == nil || r.Source == "" {
		return Pick{}, fault.Hintf(fault.Invalidf("its source is not on record"),
			"install it again: knack install --force %s --source SOURCE", name)
	}
	if err := m.checkImportedSource(d, name, r); err != nil {
		return Pick{}, err
	}

	alias := ""
	if r.SourceName != "" {
		alias = name
		name = r.SourceName
	}

	spec := d.specOf(r)
	scannedRevision := ""
	if offer := m.offerOf(ctx, r.Tap, name); offer != nil {
		if !offer.Spec.SameAs(spec) {
			moved := movedError{tap: r.Tap, to: offer.Spec.String()}
			return Pick{}, fault.Hintf(moved, "if you trust that, run: knack install --force %s", name)
		}
		if r.Tap == source.BundledTap {
			spec.Commit = offer.Spec.Commit
			scannedRevision = offer.Revision
		}
	}

	trusted := r.Author == gate.PersonName || strings.HasPrefix(r.Author, "admin:") || r.Tap != ""
	pick, err := m.pickFrom(ctx, spec, name, trusted)
	pick.As = alias
	pick.Tap = r.Tap
	pick.Revision = scannedRevision
	return pick, err
}

// pickFrom reads the whole source once for all its skills, and then looks by path and by name.
func (m *Manager) pickFrom(ctx context.Context, spec source.Spec, name string, trusted bool) (Pick, error) {
	wholeSpec := spec
	wholeSpec.Path = ""
	whole, wholeErr := m.fetch(ctx, wholeSpec, trusted)
	if wholeErr != nil && !errors.Is(wholeErr, source.ErrEmpty) {
		return Pick{}, wholeErr
	}
	if wholeErr == nil {
		for _, s := range whole.Skills {
			if s.Path == cmp.Or(spec.Path, ".") {
				return Pick{Source: whole, Skill: s}, nil
			}
		}
	}

	// A namesake, or a loose file, is found only when it is asked for by its path.
	if spec.Path != "" {
		exact, err := m.fetch(ctx, spec, trusted)
		if errors.Is(err, source.ErrSubmodule) {
			return Pick{}, err // the skill may well still be there
		}
		if err == nil && exact.Skills[0].Path == spec.Path {
			return Pick{Source: exact, Skill: exact.Skills[0]}, nil
		}
	}
	if wholeErr != nil {
		return Pick{}, wholeErr
	}

	named, err := whole.Find(name)
	return Pick{Source: whole, Skill: named}, err
}
