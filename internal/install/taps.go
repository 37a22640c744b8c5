package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Taps returns the taps in which a name is looked up for a shelf: those of the project's knack.yaml files, the
// nearest first, then those of the home's, and then the stored ones. A project's count only for its own shelves.
func (m *Manager) Taps(ctx context.Context, s Shelf) ([]store.Tap, error) {
	policies, err := m.Gate.PoliciesIn(s.Root())
	if err != nil {
		return nil, err
	}

	var taps []store.Tap
	for _, p := range slices.Backward(policies) {
		for _, tap := range p.Taps {
			taps = append(taps, store.Tap{Name: tap.Name, Source: tap.Source, File: p.File})
		}
	}
	stored, err := m.Store.Taps(ctx)
	return append(taps, stored...), err
}

// offersOf asks each tap once. It does not contact a tap that the shelf's policies refuse.
func (m *Manager) offersOf(ctx context.Context, s Shelf, tap store.Tap) ([]source.Offer, error) {
	fetcher, err := m.fetcherFor(s, true)
	if err != nil {
		return nil, err
	}

	offers, err := m.taps.do(under(fetcher.Policies, tap), func() ([]source.Offer, error) {
		return readTap(ctx, fetcher, tap)
	})
	if isViolation(err) {
		return nil, fmt.Errorf("the tap %s was passed over, since %w", tap.Name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the tap %s is unreachable: %w", tap.Name, err)
	}
	return offers, nil
}

func readTap(ctx context.Context, fetcher *source.Fetcher, tap store.Tap) ([]source.Offer, error) {
	dir := ""
	if tap.File != "" {
		dir = filepath.Dir(tap.File)
	}
	spec, err := source.Parse(tap.Source, dir, fetcher.Hub)
	if err != nil {
		return nil, err
	}
	return fetcher.Tap(ctx, tap.Name, spec)
}

// unreachableTap returns the error that ends a look-up at a tap that does not answer.
func unreachableTap(tap store.Tap, cause error) error {
	if tap.File != "" {
		return fault.Hintf(cause, "it may have this name, so use --source, or mend the tap in %s", tap.File)
	}
	return fault.Hintf(cause, "it may have this name, so use --source, or: knack tap remove %s", tap.Name)
}

// offerOf returns what one tap offers under a name now, or nil. A tap that is gone or does not
// answer is no error, since a skill still has its source without it.
func (m *Manager) offerOf(ctx context.Context, s Shelf, tapName, name string) *source.Offer {
	var offers []source.Offer
	if tapName == source.BundledTap {
		offers = source.Bundled()
	} else if tapName != "" {
		taps, _ := m.Taps(ctx, s)
		i := slices.IndexFunc(taps, func(t store.Tap) bool { return t.Name == tapName })
		if i < 0 {
			return nil
		}
		offers, _ = m.offersOf(ctx, s, taps[i])
	}

	for _, offer := range offers {
		if offer.Name == name && offer.Err == nil {
			return &offer
		}
	}
	return nil
}

// Offers returns the first offer of each name, the bundled registry's and then
// each tap's, and an error for each tap that did not answer. It leaves out what the policies refuse.
func (m *Manager) Offers(ctx context.Context) (offers []source.Offer, unreachable []error) {
	ask := func(tap store.Tap) ([]source.Offer, error) { return m.offersOf(ctx, m.firstShelf(), tap) }
	return m.gatherOffers(ctx, ask)
}

func (m *Manager) gatherOffers(
	ctx context.Context, ask func(store.Tap) ([]source.Offer, error),
) (offers []source.Offer, unreachable []error) {
	taps, listErr := m.Taps(ctx, m.firstShelf())

	byTap := make([][]source.Offer, len(taps))
	errs := make([]error, len(taps))
	var wg sync.WaitGroup
	for i, tap := range taps {
		wg.Go(func() { byTap[i], errs[i] = ask(tap) })
	}
	wg.Wait()

	seen := map[string]bool{}
	for _, offer := range slices.Concat(source.Bundled(), slices.Concat(byTap...)) {
		if !seen[offer.Name] && m.checkOffer(m.firstShelf(), offer) == nil {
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
// later tap's namesake is another skill. It passes over the taps and offers that the shelf's policies refuse.
func (m *Manager) lookUp(ctx context.Context, s Shelf, word string) (*source.Offer, error) {
	taps, err := m.Taps(ctx, s)
	if err != nil {
		return nil, err
	}
	name := word
	if !source.IsQualified(word) {
		name = skill.Slug(word)
	}

	var others []string
	var withoutSkills *source.Offer
	var refusedOffer, refusedTap error
	find := func(offers []source.Offer) *source.Offer {
		for _, offer := range offers {
			if offer.Name != name {
				others = append(others, offer.Name)
				continue
			}
			if err := m.checkOffer(s, offer); err != nil {
				refusedOffer = cmp.Or(refusedOffer, err)
				return nil
			}
			return &offer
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
		offers, err := m.offersOf(ctx, s, tap)
		if isViolation(err) {
			refusedTap = cmp.Or(refusedTap, err)
			continue
		}
		if err != nil {
			return nil, unreachableTap(tap, err)
		}
		if offer := find(offers); offer != nil {
			return offer, offer.Err
		}
	}
	switch {
	case refusedOffer != nil:
		return nil, refusedOffer
	case withoutSkills != nil:
		return withoutSkills, nil // installing it says why it brings nothing
	case refusedTap != nil:
		return nil, fmt.Errorf("%w; %w", ErrNoOffer, refusedTap)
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

	// The tap serves every project, so only the home's policy has a say.
	fetcher, err := m.fetcherFor(Shelf{}, true)
	if err != nil {
		return tap, nil, err
	}
	offers, err := fetcher.Tap(ctx, tap.Name, spec)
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
