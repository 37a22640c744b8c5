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
	// Upkeep says that the model reads skills to tidy them, which is no use of them.
	Upkeep bool
	// Log takes the place of the session's own memory of strangers, where each request may
	// reach another process. It may be nil.
	Log UntrustedLoads

	mu        sync.Mutex
	strangers []string
	opened    []string
	mustAsk   bool
}

// A UntrustedLoads is the unreviewed skills that an agent's model has lately read.
type UntrustedLoads interface {
	Add(ctx context.Context, name string) error
	Names(ctx context.Context) ([]string, error)
}

// Read notes a skill whose text is about to go to the model. After an error, it must not.
func (s *Session) Read(ctx context.Context, l *catalog.Loaded) error {
	if l.Trust != catalog.Community {
		return nil
	} else if s.Log != nil {
		return s.Log.Add(ctx, l.Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.strangers, l.Name) {
		s.strangers = append(s.strangers, l.Name)
	}
	return nil
}

// Open lets the model load a skill that a person has started, run its scripts and edit it,
// even if it is user-only. Close ends that.
func (s *Session) Open(l *catalog.Loaded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, l.Listed.Name)
}

// Close is for the end of a turn.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = nil
}

// MustAsk makes every later write wait for a yes. It is for text that anyone may have
// had a hand in.
func (s *Session) MustAsk() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mustAsk = true
}

func (s *Session) circumstances() learn.Circumstances {
	s.mu.Lock()
	defer s.mu.Unlock()
	return learn.Circumstances{Unreviewed: slices.Clone(s.strangers), MustAsk: s.mustAsk, Opened: slices.Clone(s.opened)}
}

func (s *Session) load(view *catalog.View, name string) (*catalog.Loaded, error) {
	return view.Load(name, s.circumstances().Audience(view, name))
}
