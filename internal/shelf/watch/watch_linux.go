package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// A Watcher is one inotify queue, which its sets share because a user may have
// only 128 of them. A nil Watcher gives nil sets.
type Watcher struct {
	mu   sync.Mutex
	fd   int // -1 once closed
	sets []*Set
	buf  [16 << 10]byte
}

// New opens a queue, or returns nil if the system has none to spare.
func New() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd}
}

// Close releases the queue. Its sets are stale from then on.
func (w *Watcher) Close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd < 0 {
		return nil
	}

	err := unix.Close(w.fd)
	w.fd = -1
	return err
}

// A Set is the paths that one reader depends on. A nil Set is always stale.
type Set struct {
	w           *Watcher
	watches     map[int32]interest // by watch descriptor
	targets     map[string]string  // during Renew, what each path seen by Path is a link to, or ""
	stale       bool
	unwatchable bool // some path cannot be watched, so none is
}

// An interest is the names that matter in one folder.
type interest struct {
	filters []Filter
	names   map[string]bool
}

// matches reports whether an event concerns the interest. The name "" stands for the watched path itself.
func (in interest) matches(name string) bool {
	if name == "" || in.names[name] {
		return true
	}
	return slices.ContainsFunc(in.filters, func(matters Filter) bool { return matters(name) })
}

// NewSet returns a set that is stale until its first Renew.
func (w *Watcher) NewSet() *Set {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &Set{w: w, stale: true}
	w.sets = append(w.sets, s)
	return s
}

// Stale reports whether anything may have changed since Renew began.
func (s *Set) Stale() bool {
	if s == nil {
		return true
	}
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	s.w.drain()
	return s.stale || s.unwatchable || s.w.fd < 0
}

// Renew calls read, which announces each path before it looks there, and then
// drops the watches that read did not ask for again.
func (s *Set) Renew(read func()) {
	if s == nil {
		read()
		return
	}

	s.w.mu.Lock()
	old := s.watches
	s.watches = make(map[int32]interest, len(old))
	s.targets = map[string]string{}
	s.stale = false
	s.w.mu.Unlock()

	read()

	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	s.targets = nil
	if s.unwatchable {
		// Hand the watches back: other programs share the user's limit.
		held := s.watches
		s.watches = nil
		s.w.release(held)
	}
	s.w.release(old)
}

// release removes those of some watches that no set uses any longer.
func (w *Watcher) release(watches map[int32]interest) {
	for wd := range watches {
		if !w.isInUse(wd) {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(wd)) // fails if the folder is gone, which is as good
		}
	}
}

func (w *Watcher) isInUse(wd int32) bool {
	for _, s := range w.sets {
		if _, ok := s.watches[wd]; ok {
			return true
		}
	}
	return false
}

const (
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	allEvents = nameEvents | unix.IN_MODIFY | unix.IN_CLOSE_WRITE
)

// lostEvents is the watch descriptor with which the kernel reports that its queue has overflowed.
const lostEvents = -1

// Folder watches the names in a folder that pass the filter, if it exists.
func (s *Set) Folder(path string, filter Filter) {
	if s == nil {
		return
	}
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	s.add(path, allEvents|unix.IN_ONLYDIR, func(in *interest) { in.filters = append(in.filters, filter) })
}

// add watches a path for some events, and calls note to record which names matter there.
func (s *Set) add(path string, events uint32, note func(*interest)) {
	if s.unwatchable {
		return
	}
	wd, err := unix.InotifyAddWatch(s.w.fd, path, events|unix.IN_MASK_ADD)
	switch {
	case err == nil:
		in := s.watches[int32(wd)]
		note(&in)
		s.watches[int32(wd)] = in
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP):
		// The watch on the folder above will tell when it appears.
	case errors.Is(err, unix.EACCES):
		s.stale = true // look again each time, until it can be read
	default:
		s.unwatchable = true
	}
}

// drain reads every queued event, and marks the sets that it concerns.
func (w *Watcher) drain() {
	for w.fd >= 0 {
		n, err := unix.Read(w.fd, w.buf[:])
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err != nil {
			w.deliver(lostEvents, "")
			return
		}

		// An event is a watch descriptor, a mask, a cookie and a length, each of four bytes, and then
		// a name that is padded with zeros to that length; see inotify(7).
		events := w.buf[:n]
		for len(events) >= unix.SizeofInotifyEvent {
			wd := int32(binary.NativeEndian.Uint32(events))
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")

			w.deliver(wd, string(name))
			events = events[end:]
		}
	}
}

// deliver marks as stale the sets that one event concerns.
func (w *Watcher) deliver(wd int32, name string) {
	for _, s := range w.sets {
		in, watched := s.watches[wd]
		if wd == lostEvents || (watched && in.matches(name)) {
			s.stale = true
		}
	}
}
