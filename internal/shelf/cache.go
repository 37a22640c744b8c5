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

// rarities are the fields that few skills have, stored as JSON when they do.
type rarities struct {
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

func (c *listCache) load() []*Entry {
	if c == nil {
		return nil
	}
	r := cachefile.Open(c.path, c.version)
	if r == nil {
		return nil
	}
	block := make([]Entry, r.Count())
	entries := make([]*Entry, len(block))
	for i := range block {
		if entries[i] = &block[i]; !readEntry(r, entries[i]) {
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
	settled := func(entries []*Entry) []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.Settled })
	}
	if now = settled(now); slices.Equal(settled(before), now) {
		return
	}
	w := cachefile.NewWriter(c.version, 512*len(now))
	w.Uint(uint64(len(now)))
	for _, e := range now {
		writeEntry(w, e)
	}
	w.Save(c.path)
}

func sameRecord(a, b *Entry) bool {
	var wa, wb cachefile.Writer
	writeEntry(&wa, a)
	writeEntry(&wb, b)
	return a.version == b.version && bytes.Equal(wa.Bytes(), wb.Bytes())
}

func writeEntry(w *cachefile.Writer, e *Entry) {
	for _, s := range [...]string{e.Path, e.Entry, e.Name, e.Description} {
		w.String(s)
	}
	writeStamp(w, e.Doc)
	writeStamp(w, e.Policy)
	var rare []byte
	if e.Slash != e.Name || e.UserFacing != nil || e.Summarized || e.Linked || e.Marked || e.Requires != nil || e.Warnings != nil || e.nested != nil {
		rare, _ = json.Marshal(rarities{e.Slash, e.UserFacing, e.UserOnly, e.Summarized, e.Linked, e.Marked, e.Requires, e.Warnings, e.nested}) // plain data
	}
	w.String(string(rare))
}

func readEntry(r *cachefile.Reader, e *Entry) bool {
	e.Path, e.Entry, e.Name, e.Description = r.String(), r.String(), r.String(), r.String()
	e.Doc, e.Policy = readStamp(r), readStamp(r)
	e.Slash, e.Settled = e.Name, true
	if data := r.String(); data != "" {
		var rare rarities
		if json.Unmarshal([]byte(data), &rare) != nil {
			return false
		}
		e.Slash, e.UserFacing, e.UserOnly, e.Summarized = rare.Slash, rare.UserFacing, rare.UserOnly, rare.Summarized
		e.Linked, e.Marked, e.Requires, e.Warnings, e.nested = rare.Linked, rare.Marked, rare.Requires, rare.Warnings, rare.Nested
	}
	return !r.Failed()
}

func writeStamp(w *cachefile.Writer, s layout.Stamp) {
	kind := uint64(s.Type) << 1
	if s.HardLinked {
		kind |= 1
	}
	for _, n := range [...]uint64{s.ID.Device, s.ID.Inode, uint64(s.Size), uint64(s.Mtime), uint64(s.Ctime), kind} {
		w.Uint(n)
	}
}

func readStamp(r *cachefile.Reader) layout.Stamp {
	s := layout.Stamp{
		ID:   layout.FileID{Device: r.Uint(), Inode: r.Uint()},
		Size: int64(r.Uint()), Mtime: int64(r.Uint()), Ctime: int64(r.Uint()),
	}
	kind := r.Uint()
	s.Type, s.HardLinked = fs.FileMode(kind>>1), kind&1 != 0
	return s
}
