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

// offersOf asks each tap once.
func (m *Manager) offersOf(ctx context.Context, tap store.Tap) ([]source.Offer, error) {
	m.mu.Lock()
	if m.taps == nil {
		m.taps = map[string]func() ([]source.Offer, error){}
	}
	once := m.taps[tap.Name]
	if once == nil {
		once = sync.OnceValues(func() ([]source.Offer, error) { return m.readTap(ctx, tap) })
		m.taps[tap.Name] = once
	}
	m.mu.Unlock()

	offers, err := once()
	if err != nil {
		return nil, fmt.Errorf("the tap %s is unreachable: %w", tap.Name, err)
	}
	return offers, nil
}

func (m *Manager) readTap(ctx context.Context, tap store.Tap) ([]source.Offer, error) {
	spec, err := source.Parse(tap.Source, "", m.Fetcher.Hub)
	if err != nil {
		return nil, err
	}
	return m.Fetcher.Tap(ctx, tap.Name, spec)
}

// offerOf returns what one tap offers under a name now, or nil. A tap that is gone or does not
// answer is no error, since a skill still has its source without it.
func (m *Manager) offerOf(ctx context.Context, tapName, name string) *source.Offer {
	var offers []source.Offer
	if tapName == source.BundledTap {
		offers = source.Bundled()
	} else if tapName != "" {
		taps, _ := m.Store.Taps(ctx)
		i := slices.IndexFunc(taps, func(t store.Tap) bool { return t.Name == tapName })
		if i < 0 {
			return nil
		}
		offers, _ = m.offersOf(ctx, taps[i])
	}

	for _, offer := range offers {
		if offer.Name == name && offer.Err == nil {
			return &offer
		}
	}
	return nil
}

// Offers returns the first offer of each name, the bundled registry's and then
// each tap's, and an error for each tap that did not answer.
func (m *Manager) Offers(ctx context.Context) (offers []source.Offer, unreachable []error) {
	return m.gatherOffers(ctx, func(tap store.Tap) ([]source.Offer, error) { return m.offersOf(ctx, tap) })
}

func (m *Manager) gatherOffers(
	ctx context.Context, ask func(store.Tap) ([]source.Offer, error),
) (offers []source.Offer, unreachable []error) {
	taps, listErr := m.Store.Taps(ctx)

	byTap := make([][]source.Offer, len(taps))
	errs := make([]error, len(taps))
	var wg sync.WaitGroup
	for i, tap := range taps {
		wg.Go(func() { byTap[i], errs[i] = ask(tap) })
	}
	wg.Wait()

	seen := map[string]bool{}
	for _, offer := range slices.Concat(source.Bundled(), slices.Concat(byTap...)) {
		if !seen[offer.Name] {
			seen[offer.Name] = true
			offers = append(offers, offer)
		}
	}
	for _, err := range append(errs, listErr) {
		if err != nil {
			unreachable = append(unreachable, err)
		}
	}
	return offers, unreachable
}

// ErrNoOffer is a name that nothing offers.
var ErrNoOffer error = notFoundError{errors.New("neither the bundled registry nor a tap has it")}

// lookUp returns the first offer of a name. It stops at a tap that does not answer, since a
// later tap's namesake is another skill.
func (m *Manager) lookUp(ctx context.Context, word string) (*source.Offer, error) {
	taps, err := m.Store.Taps(ctx)
	if err != nil {
		return nil, err
	}
	name := word
	if !source.IsQualified(word) {
		name = skill.Slug(word)
	}

	var others []string
	var withoutSkills *source.Offer
	find := func(offers []source.Offer) *source.Offer {
		for _, offer := range offers {
			if offer.Name == name {
				return &offer
			}
			others = append(others, offer.Name)
		}

		if len(offers) == 0 || offers[0].From == nil {
			return nil
		}
		whole := &offers[0] // which leads to all of its tap
		if whole.From.Answers(name) {
			return whole
		}
		if _, err := whole.From.Plugin(name); err == nil && withoutSkills == nil {
			withoutSkills = whole
		}
		return nil
	}

	if offer := find(source.Bundled()); offer != nil {
		return offer, offer.Err
	}
	for _, tap := range taps {
		offers, err := m.offersOf(ctx, tap)
		if err != nil {
			return nil, fault.Hintf(err, "it may have this name, so use --source, or: knack tap remove %s", tap.Name)
		}
		if offer := find(offers); offer != nil {
			return offer, offer.Err
		}
	}
	if withoutSkills != nil {
		return withoutSkills, nil // installing it says why it brings nothing
	}

	suggestion := text.Suggest(text.Nearest(name, slices.Values(others), 3))
	missing := fmt.Errorf("%w%s", ErrNoOffer, suggestion)
	return nil, fault.Hintf(missing, "give its source with --source, or a path as ./%s", name)
}

// AddTap checks that a tap answers and stores it, unless its source is a tap already.
// It returns the tap, and what the tap offers.
func (m *Manager) AddTap(ctx context.Context, arg, name string) (store.Tap, []source.Offer, error) {
	spec, err := m.parse(arg)
	if err != nil {
		return store.Tap{}, nil, err
	}
	tap := store.Tap{
		Name:   skill.Slug(cmp.Or(name, tapName(spec.Location))),
		Source: source.Redact(strings.TrimSpace(arg)),
	}
	if spec.Kind == source.Path || strings.HasPrefix(spec.Location, "ssh://") || spec.IsLocal() {
		tap.Source = spec.String()
	}

	offers, err := m.Fetcher.Tap(ctx, tap.Name, spec)
	if err != nil {
		return tap, nil, err
	}
	if len(offers) == 0 && !strings.HasSuffix(spec.Location, ".json") {
		return tap, nil, fault.Invalidf("%s has neither a skills_registry.json nor any skill to offer", tap.Source)
	}

	taps, err := m.Store.Taps(ctx)
	if err != nil {
		return tap, nil, err
	}
	for _, existing := range taps {
		if existing.Source == tap.Source {
			return existing, offers, nil
		}
	}
	tap, err = m.storeTap(ctx, tap, name != "")
	return tap, offers, err
}

// storeTap adds a tap. A name that is taken gets a number, unless a person chose the name.
func (m *Manager) storeTap(ctx context.Context, tap store.Tap, nameChosen bool) (store.Tap, error) {
	stem := tap.Name
	for n := 2; ; n++ {
		if tap.Name != source.BundledTap && tap.Name != "" {
			added, err := m.Gate.AddTap(ctx, m.Actor, tap)
			if added || err != nil {
				return tap, err
			}
		}
		if nameChosen {
			return tap, fault.Invalidf("the name %q is taken; choose another with --name", tap.Name)
		}
		tap.Name = fmt.Sprintf("%s-%d", stem, n)
	}
}

// tapName derives a tap's name from its repository, or from the folder of its registry file.
func tapName(location string) string {
	location = strings.ReplaceAll(location, `\`, "/")
	location, _, _ = strings.Cut(location, "?")
	if strings.HasSuffix(location, ".json") {
		location = path.Dir(location)
	}

	base := strings.TrimSuffix(path.Base(location), ".git")
	return cmp.Or(skill.Slug(base), "tap")
}
