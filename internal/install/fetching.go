package install

import (
	"context"
	"errors"
	"strings"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
)

// Every fetch is for a shelf, so that a source which that shelf's policies refuse is never contacted.
// The gate still has the last word on each skill.

// policiesOf reads a shelf's policies once for each command.
func (m *Manager) policiesOf(s Shelf) (policy.Set, error) {
	return m.policies.do(s, func() (policy.Set, error) { return m.Gate.Policies(m.Actor, s.Ref) })
}

// firstShelf returns the shelf that new skills go to, or the zero shelf, which only the home's policy governs.
func (m *Manager) firstShelf() Shelf {
	if len(m.Shelves) == 0 {
		return Shelf{}
	}
	return m.Shelves[0]
}

// fetcherFor returns a fetcher that keeps to a shelf's policies. Trusted says that a person chose the source.
func (m *Manager) fetcherFor(s Shelf, trusted bool) (*source.Fetcher, error) {
	fetcher := *m.Guarded
	if trusted {
		fetcher = *m.Fetcher
	}

	var err error
	fetcher.Policies, err = m.policiesOf(s)
	return &fetcher, err
}

// A governed is the key to what was fetched under some policies. Under others it is fetched again, since a source
// may lead on to addresses that only some of them allow.
type governed[K comparable] struct {
	key   K
	files string
}

func under[K comparable](policies policy.Set, key K) governed[K] {
	files := make([]string, len(policies))
	for i, p := range policies {
		files[i] = p.File
	}
	return governed[K]{key: key, files: strings.Join(files, "\n")}
}

// fetch asks each source once.
func (m *Manager) fetch(ctx context.Context, s Shelf, spec source.Spec, trusted bool) (*source.Source, error) {
	fetcher, err := m.fetcherFor(s, trusted)
	if err != nil {
		return nil, err
	}
	return m.fetches.do(under(fetcher.Policies, spec), func() (*source.Source, error) {
		return fetcher.Fetch(ctx, spec)
	})
}

// checkFetch returns why a shelf's policies refuse a source, or nil.
func (m *Manager) checkFetch(s Shelf, spec source.Spec) error {
	policies, err := m.policiesOf(s)
	if err != nil || !policies.HasSourceRules() {
		return err
	}
	return policies.CheckFetch(spec.Address())
}

// checkOrigin holds a record to a shelf's policies. The gate does so for every change, but never sees a skill whose
// files came with a clone.
func (m *Manager) checkOrigin(s Shelf, record *origin.Record) error {
	policies, err := m.policiesOf(s)
	if err != nil {
		return err
	}
	return gate.CheckOrigin(policies, s.Ref, record)
}

// checkOffer is checkFetch for an offer. One that cannot be used has no source to judge.
func (m *Manager) checkOffer(s Shelf, offer source.Offer) error {
	if offer.Err != nil {
		return nil //nolint:nilerr // whoever takes the offer reports its error
	}
	return m.checkFetch(s, offer.Spec)
}

func isViolation(err error) bool {
	_, ok := errors.AsType[*policy.Violation](err)
	return ok
}
