package learn

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/store"
)

// Over a network each request of a conversation may reach another replica. So what a local
// conversation remembers in memory is kept here as traces in the database, for a day.

// untrustedTrace is the kind of trace that names an unreviewed skill which a model has loaded.
// The word is stored, and replicas of different versions must agree on it.
const untrustedTrace = "stranger"

// UntrustedLoads counts a day of one agent's requests as one conversation.
type UntrustedLoads struct {
	service *Service
	agent   string
}

// UntrustedLoads returns the record of the unreviewed skills that an agent's model has lately read.
func (s *Service) UntrustedLoads(agent string) UntrustedLoads {
	return UntrustedLoads{service: s, agent: agent}
}

// Add records a skill that the model is about to read.
func (l UntrustedLoads) Add(ctx context.Context, name string) error {
	db, err := l.service.Loads.Store(ctx)
	if err != nil {
		return err
	}
	return db.Trace(ctx, l.agent, untrustedTrace, time.Now(), false, name)
}

// Names returns the recorded skills, in order.
func (l UntrustedLoads) Names(ctx context.Context) ([]string, error) {
	return l.service.traces(ctx, l.agent, untrustedTrace)
}

func (s *Service) traces(ctx context.Context, agent, kind string) ([]string, error) {
	db, err := s.Loads.Store(ctx)
	if err != nil {
		return nil, err
	}
	found, err := db.Traces(ctx, agent, kind)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(found, func(_ string, at time.Time) bool { return time.Since(at) > store.TraceLife })
	return slices.Sorted(maps.Keys(found)), nil
}

// A RemoteTurn is a whole turn, as a host tells of it afterwards.
type RemoteTurn struct {
	// Conversation is the host's ID for the conversation. With one, an offer is not repeated.
	Conversation string
	Message      string
	Calls        []Call
	Reply        string
}

// ReportTurn returns the offer that a turn has earned, or nil, and a note for the model's next turn.
func (s *Service) ReportTurn(
	ctx context.Context, agent string, turn RemoteTurn,
) (offer *Offer, note string, err error) {
	offers, record := s.Switches(ctx, agent)
	remembersOffers := offers && turn.Conversation != ""
	offeredTrace := "offered " + cachefile.Name(turn.Conversation)

	var offered []string
	if remembersOffers {
		offered, err = s.traces(ctx, agent, offeredTrace)
		if err != nil {
			return nil, "", err
		}
	}

	observer := &Observer{Offered: slices.Clone(offered)}
	observer.Begin(turn.Message, record)
	for _, call := range turn.Calls {
		observer.Observe(call)
	}
	offer, err = s.EndTurn(ctx, agent, observer, turn.Reply)
	if err != nil || !remembersOffers || slices.Equal(offered, observer.Offered) {
		return offer, observer.Note, err
	}

	db, err := s.Loads.Store(ctx)
	if err != nil {
		return offer, observer.Note, err
	}
	const replace = true
	return offer, observer.Note, db.Trace(ctx, agent, offeredTrace, time.Now(), replace, observer.Offered...)
}
