package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	spec, err := m.parse(arg)
	if err != nil {
		return nil, err
	}
	return m.fetch(ctx, m.firstShelf(), spec, false)
}

// Picks finds the skills that a name, a source, or a name in a source means. A plugin's name gives several.
// If a source alone is given, and it does not offer exactly one skill, Picks returns that source to choose from.
// It does so also with the error for a source that offers nothing.
func (m *Manager) Picks(
	ctx context.Context, s Shelf, name, location string, force bool,
) (picks []Pick, collection *source.Source, err error) {
	if name == "" && location == "" {
		return nil, nil, fault.Invalidf("give a skill's name, or a source such as owner/repo")
	}
	if location == "" {
		picks, err = m.resolve(ctx, s, name, force)
		if !errors.Is(err, ErrNoOffer) || !source.IsQualified(name) || strings.HasSuffix(name, ":") {
			return picks, nil, err
		}

		// No tap has such a plugin, so the word may be git's host:path.
		asPlugin := fault.WithoutHint(err)
		picks, collection, err = m.Picks(ctx, s, "", name, force)
		if err != nil && collection == nil {
			err = fault.Hintf(fault.NotFoundf("%s; as a repository: %s", asPlugin.Error(), err.Error()),
				"give the plugin's source with --source")
		}
		return picks, collection, err
	}

	spec, err := m.parse(location)
	if err != nil {
		return nil, nil, err
	}
	// The name in owner/repo@name means what any name does, so it may be a plugin's.
	name = cmp.Or(name, spec.Only)
	spec.Only = ""

	from, err := m.fetch(ctx, s, spec.For(name), false)
	switch {
	case err != nil:
		return nil, nil, err
	case name != "":
		picks, err = m.PicksIn(ctx, s, from, name)
		return picks, nil, err
	case len(from.Skills) == 1:
		return Everything(from, location), nil, nil
	}
	return nil, from, NothingOffered(from)
}

// NameAndSource puts a lone word where it belongs, whichever of the two it was given as.
func NameAndSource(name, location string) (string, string) {
	if name != "" && location != "" {
		return name, location
	}

	word := cmp.Or(name, location)
	if source.IsName(word) || source.IsQualified(word) {
		return word, ""
	}
	return "", word
}

// resolve finds the skills that a word means without a source. What is installed stays with its source unless
// forced. Otherwise the bundled registry comes first, then each tap, and then the recorded source.
func (m *Manager) resolve(ctx context.Context, s Shelf, word string, force bool) ([]Pick, error) {
	d := m.forReading(s)
	if !force {
		if picks, isRecorded, err := m.resolveRecorded(ctx, d, word); isRecorded {
			return picks, err
		}
	}

	offer, err := m.lookUp(ctx, s, word)
	if errors.Is(err, ErrNoOffer) {
		if picks, isRecorded, err := m.resolveRecorded(ctx, d, word); isRecorded {
			return picks, err
		}
		if known := d.knownRecord(word); known != nil && !source.IsQualified(word) {
			_, err = m.latest(ctx, d, skill.Slug(word), known) // which says why the record has no source
		}
	}
	if err != nil {
		return nil, err
	}
	return m.picksOfOffer(ctx, d, offer, word)
}

// resolveSkill is resolve for a name that must mean one skill. Of a plugin of that name it takes only its namesake.
func (m *Manager) resolveSkill(ctx context.Context, s Shelf, name string) (Pick, error) {
	picks, err := m.resolve(ctx, s, name, false)
	if err != nil {
		return Pick{}, err
	}
	if picks[0].chosen.Plugin == "" {
		return picks[0], nil
	}

	i := slices.IndexFunc(picks, func(pick Pick) bool { return pick.Skill.Name == name })
	if i < 0 {
		return Pick{}, ErrNoOffer
	}
	member := picks[i]
	alone := member.Plugins[0]
	alone.Alone = true
	return Pick{Source: member.Source, Skill: member.Skill, Tap: member.Tap, Plugins: []origin.Membership{alone}}, nil
}

// resolveRecorded finds what a word means in the source of the installed skill or set of that name, if any.
func (m *Manager) resolveRecorded(
	ctx context.Context, d *openShelf, word string,
) (picks []Pick, isRecorded bool, err error) {
	if known := d.knownRecord(word); known != nil && known.Source != "" && !source.IsQualified(word) {
		pick, err := m.latest(ctx, d, skill.Slug(word), known)
		return []Pick{pick}, true, err
	}

	plugin, member, _ := strings.Cut(word, ":")
	for _, set := range d.sets() {
		if set.Plugin != skill.Slug(plugin) {
			continue
		}
		first := set.records[set.names[0]]
		in := market{trusted: isTrusted(first)}
		if in.Source, err = m.fetch(ctx, d.Shelf, d.marketSpec(set.Membership), in.trusted); err != nil {
			return nil, true, err
		}
		picks, err = m.picksIn(ctx, d, in, set.Plugin+":"+member)
		return fromTap(picks, first.Tap), true, err
	}
	return nil, false, nil
}

// picksOfOffer returns the skills that a word means in the tap that offers it.
func (m *Manager) picksOfOffer(ctx context.Context, d *openShelf, offer *source.Offer, word string) ([]Pick, error) {
	var err error
	if offer.From == nil {
		name := skill.Slug(word)
		pick := Pick{Tap: offer.Tap, Revision: offer.Revision}
		pick.Source, err = m.fetch(ctx, d.Shelf, offer.Spec.For(name), offer.Trusted)
		if err != nil {
			return nil, err
		}
		pick.Skill, err = findOffered(pick.Source, name)
		return []Pick{pick}, err
	}

	in := market{Source: offer.From, trusted: true}
	if source.IsRange(in.Spec.Ref) {
		// The skill or plugin may have tags of its own.
		spec := offer.Spec
		spec.Path = in.Spec.Path
		if in.Source, err = m.fetch(ctx, d.Shelf, spec.For(word), true); err != nil {
			return nil, err
		}
	}
	picks, err := m.picksIn(ctx, d, in, word)
	return fromTap(picks, offer.Tap), err
}

func fromTap(picks []Pick, tap string) []Pick {
	for i := range picks {
		picks[i].Tap = tap
	}
	return picks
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

// A movedError says that a tap or a marketplace now points a name at another source than the skill came from.
type movedError struct{ by, to string }

func (e movedError) Error() string {
	return fmt.Sprintf("%s now points it at %s, which is not where it came from", e.by, e.to)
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

	if len(r.Plugins) > 0 {
		pick, err := m.latestMember(ctx, d, name, r, isTrusted(r))
		pick.As = alias
		return pick, err
	}

	spec := d.specOf(r)
	scannedRevision := ""
	if offer := m.offerOf(ctx, d.Shelf, r.Tap, name); offer != nil {
		if !offer.Spec.SameAs(spec) {
			moved := movedError{by: "the tap " + r.Tap, to: offer.Spec.String()}
			return Pick{}, fault.Hintf(moved, "if you trust that, run: knack install --force %s", name)
		}
		if r.Tap == source.BundledTap {
			spec.Commit = offer.Spec.Commit
			scannedRevision = offer.Revision
		}
	}

	pick, err := m.pickFrom(ctx, d.Shelf, spec, name, isTrusted(r))
	pick.As = alias
	pick.Tap = r.Tap
	pick.Revision = scannedRevision
	return pick, err
}

// isTrusted reports whether a person chose a record's source, so that it need not be public.
func isTrusted(r *origin.Record) bool {
	return r.Author == gate.PersonName || strings.HasPrefix(r.Author, "admin:") || r.Tap != ""
}

// pickFrom reads the whole source once for all its skills, and then looks by path and by name.
func (m *Manager) pickFrom(ctx context.Context, s Shelf, spec source.Spec, name string, trusted bool) (Pick, error) {
	if err := m.checkFetch(s, spec); err != nil {
		return Pick{}, err // although other folders of the source may be allowed
	}

	wholeSpec := spec
	wholeSpec.Path = ""
	whole, wholeErr := m.fetch(ctx, s, wholeSpec, trusted)
	if wholeErr != nil && !errors.Is(wholeErr, source.ErrEmpty) {
		return Pick{}, wholeErr
	}
	if wholeErr == nil {
		if found := whole.At(cmp.Or(spec.Path, ".")); found != nil {
			return Pick{Source: whole, Skill: found}, nil
		}
	}

	// A skill within another, or a loose file, is found only when it is asked for by its path.
	if spec.Path != "" {
		exact, err := m.fetch(ctx, s, spec, trusted)
		if errors.Is(err, source.ErrSubmodule) {
			return Pick{}, err // the skill may well still be there
		}
		if err == nil && exact.At(spec.Path) != nil {
			return Pick{Source: exact, Skill: exact.At(spec.Path)}, nil
		}
	}
	if wholeErr != nil {
		return Pick{}, wholeErr
	}

	if spec.Path == "" {
		named, err := whole.Find(name)
		return Pick{Source: whole, Skill: named}, err
	}
	moved, err := whole.Successor(name, spec.Path)
	return Pick{Source: whole, Skill: moved}, err
}
