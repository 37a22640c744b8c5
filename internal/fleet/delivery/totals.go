package delivery

import "sync/atomic"

// Totals count the syncs that one process has ended since it started. A sync with nothing to send does not count.
type Totals struct{ Delivered, Failed uint64 }

type counters struct{ delivered, failed atomic.Uint64 }

func (c *counters) totals() Totals {
	return Totals{Delivered: c.delivered.Load(), Failed: c.failed.Load()}
}

// Totals returns the counts for the sandboxes that this process writes to, and for those that pull from it.
func (s *Syncer) Totals() (pushed, pulled Totals) { return s.pushed.totals(), s.pulled.totals() }

func (r *syncRun) counters() *counters {
	if r.target.pulls() {
		return &r.syncer.pulled
	}
	return &r.syncer.pushed
}
