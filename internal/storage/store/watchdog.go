package store

import (
	"context"
	"fmt"
	"time"

	"github.com/knack/knack/internal/storage/outage"
)

// A watchdog ends the context of a query or transaction when the server has been silent for too long.
type watchdog struct {
	server Server
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // nil for SQLite
}

// startWatchdog returns a watchdog, which the caller must stop.
func (s *Store) startWatchdog(ctx context.Context) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{server: s.server, ctx: ctx, cancel: cancel}

	timeout := s.server.StatementTimeout
	if timeout > 0 {
		w.timer = time.AfterFunc(timeout, func() {
			cancel(outage.Of("the database", fmt.Errorf("it said nothing for %v", timeout)))
		})
	}
	return w
}

// reset gives the server the whole timeout again.
func (w *watchdog) reset() {
	if w.timer != nil {
		w.timer.Reset(w.server.StatementTimeout)
	}
}

// bePatient allows the time that a step over a whole table may take.
func (w *watchdog) bePatient() {
	w.server.StatementTimeout = 10 * time.Minute
	w.reset()
}

// stop ends the watch, and returns err, which may be nil, as an outage if it is one, or with the way out
// if it is SQLite's. Every error of a statement passes through here.
func (w *watchdog) stop(err error) error {
	defer w.cancel(nil)
	if w.timer != nil {
		w.timer.Stop()
	}

	switch {
	case err == nil:
		return nil
	case w.ctx.Err() != nil:
		return context.Cause(w.ctx)
	case w.server.IsAway != nil && w.server.IsAway(err):
		return outage.Of("the database", err)
	}
	return w.server.file.explain(err)
}
