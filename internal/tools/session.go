package tools

import (
	"context"
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
)

// A Session is what the tools of one conversation share. It is safe for concurrent use.
type Session struct {
	Catalog *catalog.Catalog
	// Upkeep says that the model reads skills to tidy them, which does not count as using them.
	Upkeep bool
	// Log takes the place of the session's own memory of unreviewed skills, where each request may
	// reach another process. It may be nil.
	Log UntrustedLoads

	mu         sync.Mutex
	unreviewed []string // the unreviewed skills that the model has read
	opened     []string // the skills that a person has started in this turn
	mustAsk    bool
}

// UntrustedLoads records the unreviewed skills that an agent's model has lately read.
type UntrustedLoads interface {
	Add(ctx context.Context, name string) error
	Names(ctx context.Context) ([]string, error)
}

// Read notes a skill whose text is about to go to the model. After an error, the text must be held back.
func (s *Session) Read(ctx context.Context, loaded *catalog.Loaded) error {
	if loaded.Trust != catalog.Community {
		return nil
	}
	if s.Log != nil {
		return s.Log.Add(ctx, loaded.Name)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.unreviewed, loaded.Name) {
		s.unreviewed = append(s.unreviewed, loaded.Name)
	}
	return nil
}

// Open lets the model load a skill that a person has started, run its scripts and edit it,
// even if the skill is user-only. That lasts until Close.
func (s *Session) Open(loaded *catalog.Loaded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, loaded.Listed.Name)
}

// Close hides the opened skills again, at the end of a turn.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = nil
}

// MustAsk makes every later save wait for a yes. Call it before the model reads text that anyone
// may have had a hand in.
func (s *Session) MustAsk() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mustAsk = true
}

func (s *Session) circumstances() learn.Circumstances {
	s.mu.Lock()
	defer s.mu.Unlock()
	return learn.Circumstances{
		Unreviewed: slices.Clone(s.unreviewed),
		MustAsk:    s.mustAsk,
		Opened:     slices.Clone(s.opened),
	}
}

func (s *Session) load(view *catalog.View, name string) (*catalog.Loaded, error) {
	return view.Load(name, s.circumstances().Audience(view, name))
}
