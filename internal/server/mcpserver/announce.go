package mcpserver

import (
	"context"
	"time"

	"github.com/knack/knack/internal/catalog"
)

const (
	shortestPause = 500 * time.Millisecond
	// idleRatio keeps the checks for changes to 2% of a processor, also where folders cannot be watched.
	idleRatio = 50
)

// A skillFilter reports whether the client lists a skill by itself. It is nil if the client lists none.
type skillFilter = func(*catalog.Skill) bool

// announceChanges tells the client whenever its lists are out of date, until ctx ends. Answers do
// not depend on this, since each one looks for changes itself.
func (s *Server) announceChanges(ctx context.Context) {
	var previous time.Duration
	for {
		began := time.Now()
		s.announce(ctx)
		took := time.Since(began)

		// One slow check is a change being read; two in a row are the usual cost.
		pause := max(shortestPause, idleRatio*min(took, previous))
		previous = took

		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// announce notifies the client of the lists that have changed since the last announcement.
func (s *Server) announce(ctx context.Context) {
	view, omit, err := s.currentView(ctx)
	if err != nil {
		return // the client's next request reports the error
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	// A client's own folders can change the index while the view stays the same.
	if view == s.announcedView && omit == nil {
		return
	}

	// The SDK notifies when a feature is added, and adding a feature again replaces it.
	index := view.Index(omit).Text
	if index != s.announcedIndex {
		s.addTools()
	}
	if view != s.announcedView {
		s.addResources()
		s.addPrompts()
	}
	s.setAnnounced(view, index)
}

// currentView returns the agent's skills as they are now, and the filter of those to leave out of lists.
func (s *Server) currentView(ctx context.Context) (*catalog.View, skillFilter, error) {
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return nil, nil, err
	}
	omit, err := s.App.Catalogs.OmitFor(ctx, s.Client)
	if err != nil {
		return nil, nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.announcedView == nil && !s.Remote {
		s.setAnnounced(view, view.Index(omit).Text)
	}
	return view, omit, nil
}

// setAnnounced sets what later changes are measured from. The caller holds s.mu.
func (s *Server) setAnnounced(view *catalog.View, index string) {
	s.announcedView = view
	s.announcedIndex = index
	for _, problem := range view.Problems {
		s.warnOnce(problem.String())
	}
}

// warnOnce passes on a warning that has not been given before. The caller holds s.mu.
func (s *Server) warnOnce(warning string) {
	if s.warned[warning] {
		return
	}
	s.warned[warning] = true
	s.Warn(warning)
}
