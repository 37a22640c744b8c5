package install

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
)

const (
	// offerLifetime is how long a tap's answer serves searches.
	offerLifetime = time.Minute
	// tapPatience is how long after a tap was asked a search still waits for it.
	tapPatience = 3 * time.Second
)

var errNoAnswerYet = errors.New("it has not answered yet; look again in a moment")

// RecentOffers keeps what taps have answered, so that a search as one types does not fetch them for each key.
// Its zero value is ready, and it is safe for concurrent use.
type RecentOffers struct {
	mu      sync.Mutex
	answers map[store.Tap]*tapAnswer
}

type tapAnswer struct {
	asked time.Time
	ready chan struct{} // closed once offers and err are set

	offers []source.Offer
	err    error
}

// Offers is [Manager.Offers] from recent answers. A slow tap counts as unreachable for now, and is
// still waited for in the background until life ends.
func (r *RecentOffers) Offers(ctx, life context.Context, m *Manager) ([]source.Offer, []error) {
	return m.gatherOffers(ctx, func(tap store.Tap) ([]source.Offer, error) {
		answer := r.ask(life, m, tap)
		select {
		case <-answer.ready:
		case <-time.After(time.Until(answer.asked.Add(tapPatience))):
		}

		select {
		case <-answer.ready:
			return answer.offers, answer.err
		default:
			return nil, fmt.Errorf("the tap %s is slow: %w", tap.Name, errNoAnswerYet)
		}
	})
}

// ask returns a tap's recent answer, which may still be on its way.
func (r *RecentOffers) ask(ctx context.Context, m *Manager, tap store.Tap) *tapAnswer {
	r.mu.Lock()
	defer r.mu.Unlock()

	if answer := r.answers[tap]; answer != nil {
		return answer
	}
	if r.answers == nil {
		r.answers = map[store.Tap]*tapAnswer{}
	}
	answer := &tapAnswer{asked: time.Now(), ready: make(chan struct{})}
	r.answers[tap] = answer

	go func() {
		answer.offers, answer.err = m.offersOf(ctx, m.firstShelf(), tap)
		close(answer.ready)
		time.AfterFunc(offerLifetime, func() { r.forget(tap) })
	}()
	return answer
}

func (r *RecentOffers) forget(tap store.Tap) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.answers, tap)
}
