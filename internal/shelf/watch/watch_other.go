//go:build !linux

package watch

// A Watcher has nothing to watch with on this system.
type Watcher struct{}

// New returns nil.
func New() *Watcher { return nil }

// Close does nothing.
func (*Watcher) Close() error { return nil }

// NewSet returns nil.
func (*Watcher) NewSet() *Set { return nil }

// A Set is always stale on this system.
type Set struct{}

// Stale reports true.
func (*Set) Stale() bool { return true }

// Renew calls read.
func (*Set) Renew(read func()) { read() }

// Folder does nothing.
func (*Set) Folder(string, Filter) {}

// Path does nothing.
func (*Set) Path(string) {}
