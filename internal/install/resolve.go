package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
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
	return m.fetch(ctx, spec, false)
}

// offersOf asks each tap once.
func (m *Manager) offersOf(ctx context.Context, tap store.Tap) ([]source.Offer, error) {
	m.mu.Lock()
	if m.taps == nil {
		m.taps = map[string]func() ([]source.Offer, error){}
	}
	if m.taps[tap.Name] == nil {
		m.taps[tap.Name] = sync.OnceValues(func() ([]source.Offer, error) { return m.readTap(ctx, tap) })
	}
	once := m.taps[tap.Name]
	m.mu.Unlock()
	return once()
}

func (m *Manager) readTap(ctx context.Context, tap store.Tap) ([]source.Offer, error) {
	spec, err := source.Parse(tap.Source, "", m.Fetcher.Hub)
	var offers []source.Offer
	if err == nil {
		offers, err = m.Fetcher.Tap(ctx, tap.Name, spec)
	}
	if err != nil {
		return nil, fmt.Errorf("the tap %s is unreachable: %w", tap.Name, err)
	}
	return offers, nil
}

// offerOf returns what one tap says of a name now, or nil if it says nothing.
func (m *Manager) offerOf(ctx context.Context, tapName, name string) *source.Offer {
	var offers []source.Offer
	if tapName == source.BundledTap {
		offers = source.Bundled()
	} else if tapName != "" {
		taps, _ := m.Store.Taps(ctx) // without its tap, a skill still has its source
		if i := slices.IndexFunc(taps, func(t store.Tap) bool { return t.Name == tapName }); i >= 0 {
			offers, _ = m.offersOf(ctx, taps[i])
		}
	}
	if i := slices.IndexFunc(offers, func(o source.Offer) bool { return o.Name == name && o.Err == nil }); i >= 0 {
		return &offers[i]
	}
	return nil
}

// Offers returns the first offer of each name, the bundled registry's and then
// each tap's, and an error for each tap that did not answer.
func (m *Manager) Offers(ctx context.Context) (offers []source.Offer, unreachable []error) {
	taps, err := m.Store.Taps(ctx)
	each, errs := make([][]source.Offer, len(taps)), make([]error, len(taps))
	var wg sync.WaitGroup
	for i, tap := range taps {
		wg.Go(func() { each[i], errs[i] = m.offersOf(ctx, tap) })
	}
	wg.Wait()
	seen := map[string]bool{}
	offers = slices.DeleteFunc(append(source.Bundled(), slices.Concat(each...)...), func(o source.Offer) bool {
		known := seen[o.Name]
		seen[o.Name] = true
		return known
	})
	return offers, slices.DeleteFunc(append(errs, err), func(err error) bool { return err == nil })
}

// Picks finds what a name means, a source, or a name in a source. Only a source alone gives several.
func (m *Manager) Picks(ctx context.Context, s Shelf, name, location string, force bool) (picks []Pick, err error) {
	if name == "" && location == "" {
		return nil, fault.Invalidf("give a skill's name, or a source such as owner/repo")
	} else if location == "" {
		pick, err := m.resolve(ctx, s, name, force)
		return []Pick{pick}, err
	}
	from, err := m.Open(ctx, location)
	if err != nil {
		return nil, err
	} else if name != "" {
		named, err := from.Find(name)
		return []Pick{{Source: from, Skill: named}}, err
	}
	for _, each := range from.Skills {
		picks = append(picks, Pick{Source: from, Skill: each})
	}
	return picks, nil
}

// NameAndSource puts a lone word where it belongs, whichever of the two it was given as.
func NameAndSource(name, location string) (string, string) {
	if name != "" && location != "" {
		return name, location
	} else if source.IsName(name + location) {
		return name + location, ""
	}
	return "", name + location
}

// resolve finds the skill that a bare name means: in the bundled registry, then in
// each tap, and then in the source that it was installed from.
func (m *Manager) resolve(ctx context.Context, s Shelf, given string, force bool) (Pick, error) {
	name := skill.Slug(given)
	d := &desk{Shelf: s, reader: m.Gate.Reader(s.Ref)}
	lock, _ := d.reader.ReadLock() // Check has refused a damaged one
	receipt := m.Gate.Reader(s.Ref).Receipt(name)
	known := cmp.Or(lock[name], receipt)
	if known != nil && known.Source != "" && !force {
		return m.latest(ctx, d, name, known)
	}
	offer, err := m.lookUp(ctx, name)
	if errors.Is(err, ErrNoOffer) && known != nil {
		return m.latest(ctx, d, name, known)
	} else if err != nil {
		return Pick{}, err
	}
	pick := Pick{Tap: offer.Tap, Revision: offer.Revision}
	if pick.Source, err = m.fetch(ctx, offer.Spec, offer.Trusted); err != nil {
		return pick, err
	}
	if pick.Skill, err = pick.Source.Find(name); err != nil && len(pick.Source.Skills) == 1 {
		pick.Skill, err = pick.Source.Skills[0], nil // a tap may have its own name for it
	}
	if err != nil {
		err = notFoundError{err}
	}
	return pick, err
}

// ErrNoOffer is a name that nothing offers.
var ErrNoOffer error = notFoundError{errors.New("neither the bundled registry nor a tap has it")}

// lookUp stops at a tap that does not answer, since a later one's namesake is another skill.
func (m *Manager) lookUp(ctx context.Context, name string) (*source.Offer, error) {
	taps, err := m.Store.Taps(ctx)
	var names []string
	for next, offers := 0, source.Bundled(); err == nil; next++ {
		for _, o := range offers {
			if names = append(names, o.Name); o.Name == name {
				return &o, o.Err
			}
		}
		if next == len(taps) {
			return nil, fmt.Errorf("%w%s; give its source with --source, or a path as ./%s", ErrNoOffer, text.Suggest(text.Nearest(name, slices.Values(names), 3)), name)
		}
		if offers, err = m.offersOf(ctx, taps[next]); err != nil {
			err = fmt.Errorf("%w; it may have this name, so use --source, or: knack tap remove %s", err, taps[next].Name)
		}
	}
	return nil, err
}

// AddTap checks that a tap answers, and returns it with how many skills it offers.
func (m *Manager) AddTap(ctx context.Context, arg, name string) (store.Tap, int, error) {
	spec, err := m.parse(arg)
	if err != nil {
		return store.Tap{}, 0, err
	}
	tap := store.Tap{Name: skill.Slug(cmp.Or(name, tapName(spec.Location))), Source: source.Redact(strings.TrimSpace(arg))}
	if spec.Kind == source.Path || strings.HasPrefix(spec.Location, "ssh://") || spec.IsLocal() {
		tap.Source = spec.String()
	}
	offers, err := m.Fetcher.Tap(ctx, tap.Name, spec)
	if err == nil && len(offers) == 0 && !strings.HasSuffix(spec.Location, ".json") {
		err = fault.Invalidf("%s has neither a skills_registry.json nor any skill", tap.Source)
	}
	if err != nil {
		return tap, 0, err
	}
	taps, err := m.Store.Taps(ctx)
	if i := slices.IndexFunc(taps, func(t store.Tap) bool { return t.Source == tap.Source }); i >= 0 {
		return taps[i], len(offers), err
	}
	for n, stem := 2, tap.Name; err == nil; n++ {
		added := false
		if tap.Name != source.BundledTap && tap.Name != "" {
			added, err = m.Gate.AddTap(ctx, m.Actor, tap)
		}
		if added {
			break
		} else if name != "" && err == nil {
			err = fault.Invalidf("the name %q is taken; choose another with --name", tap.Name)
		}
		tap.Name = fmt.Sprintf("%s-%d", stem, n)
	}
	return tap, len(offers), err
}

func tapName(location string) string {
	location, _, _ = strings.Cut(strings.ReplaceAll(location, `\`, "/"), "?")
	if strings.HasSuffix(location, ".json") {
		location = path.Dir(location)
	}
	return cmp.Or(skill.Slug(strings.TrimSuffix(path.Base(location), ".git")), "tap")
}
