package shelf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/skill"
)

const (
	// cacheVersion rises whenever the records, or how a skill is read, change.
	cacheVersion = 3
	// minCached is the size below which reading a shelf is as quick as a cache.
	minCached = 16
)

// A listCache keeps a folder's entries between runs. A nil one keeps nothing.
type listCache struct{ path, version string }

func newListCache(dir string, opts Options) *listCache {
	if opts.Cache == "" {
		return nil
	}
	return &listCache{
		path:    filepath.Join(opts.Cache, "shelves", cachefile.Name(dir)),
		version: fmt.Sprintf("knack shelf %d %v %s", cacheVersion, opts.Limits, dir),
	}
}

// rareFields are the fields that few skills have, stored as JSON when they do.
type rareFields struct {
	Slash      string              `json:",omitempty"`
	UserFacing *bool               `json:",omitempty"`
	UserOnly   bool                `json:",omitempty"`
	Summarized bool                `json:",omitempty"`
	Linked     bool                `json:",omitempty"`
	Marked     bool                `json:",omitempty"`
	Requires   *skill.Requirements `json:",omitempty"`
	Warnings   []skill.Finding     `json:",omitempty"`
	Nested     []string            `json:",omitempty"`
}

// load returns the stored entries, or nil if there are none or they cannot be read.
func (c *listCache) load() []*Entry {
	if c == nil {
		return nil
	}
	r := cachefile.Open(c.path, c.version)
	if r == nil {
		return nil
	}

	block := make([]Entry, r.Count()) // one allocation for all
	entries := make([]*Entry, len(block))
	for i := range block {
		entries[i] = &block[i]
		if !readEntry(r, entries[i]) {
			return nil
		}
	}
	return entries
}

// save stores the settled entries, unless they are those stored already.
func (c *listCache) save(before, now []*Entry) {
	if c == nil || len(now) < minCached {
		return
	}
	settled := settledEntries(now)
	if slices.Equal(settledEntries(before), settled) {
		return
	}

	w := cachefile.NewWriter(c.version, 512*len(settled))
	w.Uint(uint64(len(settled)))
	for _, e := range settled {
		writeEntry(w, e)
	}
	w.Save(c.path)
}

func settledEntries(entries []*Entry) []*Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.Settled })
}

// sameRecord reports whether two entries have the same version, and would be stored alike.
func sameRecord(a, b *Entry) bool {
	var wa, wb cachefile.Writer
	writeEntry(&wa, a)
	writeEntry(&wb, b)
	return a.version == b.version && bytes.Equal(wa.Bytes(), wb.Bytes())
}

func writeEntry(w *cachefile.Writer, e *Entry) {
	w.String(e.Path)
	w.String(e.Entry)
	w.String(e.Name)
	w.String(e.Description)
	writeStamp(w, e.Doc)
	writeStamp(w, e.Policy)
	w.String(encodeRareFields(e))
}

// encodeRareFields returns "" for an entry that has none.
func encodeRareFields(e *Entry) string {
	hasAny := e.Slash != e.Name || e.UserFacing != nil || e.Summarized || e.Linked || e.Marked ||
		e.Requires != nil || e.Warnings != nil || e.nested != nil
	if !hasAny {
		return ""
	}

	data, _ := json.Marshal(rareFields{ // plain data
		Slash:      e.Slash,
		UserFacing: e.UserFacing,
		UserOnly:   e.UserOnly,
		Summarized: e.Summarized,
		Linked:     e.Linked,
		Marked:     e.Marked,
		Requires:   e.Requires,
		Warnings:   e.Warnings,
		Nested:     e.nested,
	})
	return string(data)
}

// readEntry fills e with what writeEntry wrote, and reports whether the record was whole.
func readEntry(r *cachefile.Reader, e *Entry) bool {
	e.Path = r.String()
	e.Entry = r.String()
	e.Name = r.String()
	e.Description = r.String()
	e.Doc = readStamp(r)
	e.Policy = readStamp(r)
	e.Slash = e.Name
	e.Settled = true // only settled entries are stored

	encoded := r.String()
	if encoded == "" {
		return !r.Failed()
	}

	var rare rareFields
	if err := json.Unmarshal([]byte(encoded), &rare); err != nil {
		return false
	}
	e.Slash = rare.Slash
	e.UserFacing = rare.UserFacing
	e.UserOnly = rare.UserOnly
	e.Summarized = rare.Summarized
	e.Linked = rare.Linked
	e.Marked = rare.Marked
	e.Requires = rare.Requires
	e.Warnings = rare.Warnings
	e.nested = rare.Nested
	return !r.Failed()
}

func writeStamp(w *cachefile.Writer, s layout.Stamp) {
	w.Uint(s.ID.Device)
	w.Uint(s.ID.Inode)
	w.Uint(uint64(s.Size))
	w.Uint(uint64(s.Mtime))
	w.Uint(uint64(s.Ctime))

	// The file's type and whether it has a second name share one number.
	kind := uint64(s.Type) << 1
	if s.HardLinked {
		kind |= 1
	}
	w.Uint(kind)
}

func readStamp(r *cachefile.Reader) layout.Stamp {
	var s layout.Stamp
	s.ID.Device = r.Uint()
	s.ID.Inode = r.Uint()
	s.Size = int64(r.Uint())
	s.Mtime = int64(r.Uint())
	s.Ctime = int64(r.Uint())

	kind := r.Uint()
	s.Type = fs.FileMode(kind >> 1)
	s.HardLinked = kind&1 != 0
	return s
}
