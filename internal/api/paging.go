package api

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Paging is part of the input of every list. Without a limit, the whole list comes at once.
type Paging struct {
	Limit  int    `query:"limit" minimum:"0"`
	Cursor string `query:"cursor" doc:"From the X-Next-Cursor header of the page before."`
	Offset int    `query:"offset" minimum:"0" doc:"How many items to skip, after the cursor if there is one."`
}

// A Page says where an answer lies in its list. Over HTTP it travels in two headers.
type Page struct {
	Next  string // the cursor of the next page, or "" on the last one
	Total int    // how many items the whole list has
}

// The headers of a [Page].
const (
	NextHeader  = "X-Next-Cursor"
	TotalHeader = "X-Total-Count"
)

// A ScopedList is the input of a list that is about one agent.
type ScopedList struct {
	Scoped
	Paging
}

func (p Paging) check() error {
	if p.Limit < 0 || p.Offset < 0 {
		return fault.Invalidf("limit and offset cannot be negative")
	}
	return nil
}

// Cut applies an offset and a limit to items, and reports whether any come after those returned.
func Cut[T any](p Paging, items []T) (part []T, more bool) {
	items = items[min(max(p.Offset, 0), len(items)):]
	if p.Limit <= 0 || p.Limit >= len(items) {
		return items, false
	}
	return items[:p.Limit], true
}

// page sorts items by a key that is unique to each, and returns one page. Its cursor holds a
// key, so a change between two pages makes the second neither repeat an item nor skip one.
func page[T any](c *Call, p Paging, items []T, key func(T) string) ([]T, error) {
	err := p.check()
	if err != nil {
		return nil, err
	}
	after, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil {
		return nil, catalog.ErrCursor
	}

	type keyed struct {
		key  string
		item T
	}
	rest := make([]keyed, 0, len(items))
	for _, item := range items {
		k := key(item)
		if p.Cursor == "" || k > string(after) {
			rest = append(rest, keyed{key: k, item: item})
		}
	}
	slices.SortFunc(rest, func(a, b keyed) int { return strings.Compare(a.key, b.key) })

	rest, more := Cut(p, rest)
	c.Page = &Page{Total: len(items)}
	if more {
		c.Page.Next = base64.RawURLEncoding.EncodeToString([]byte(rest[len(rest)-1].key))
	}

	part := make([]T, len(rest))
	for i, r := range rest {
		part[i] = r.item
	}
	return part, nil
}

// pageRanked is page for items whose order has no key, such as a search's. Its cursor holds a position.
func pageRanked[T any](c *Call, p Paging, items []T) ([]T, error) {
	passed, err := p.numberedCursor()
	if err != nil {
		return nil, err
	}

	start := int(min(passed, int64(len(items))))
	part, more := Cut(p, items[start:])
	c.Page = &Page{Total: len(items)}
	if more {
		c.Page.Next = strconv.Itoa(start + p.Offset + len(part))
	}
	return part, nil
}

// reach returns how many of the best items pageRanked needs, from a list whose length is at most the given number.
func (p Paging) reach(most int) int {
	passed, err := p.numberedCursor()
	if err != nil || p.Limit == 0 {
		return most
	}
	// Each part is bounded, so that the sum cannot overflow. The extra item shows that there is a next page.
	return min(int(min(passed, int64(most)))+min(p.Offset, most)+min(p.Limit, most)+1, most)
}

// A table is a list that the database pages, the latest first.
type table[T any] struct {
	read  func(store.Range) ([]T, error)
	count func() (int, error)
	id    func(T) int64
}

// pageTable is page for a list that is too long to read whole. Its cursor holds an ID.
func pageTable[T any](c *Call, p Paging, t table[T]) ([]T, error) {
	before, err := p.numberedCursor()
	if err != nil {
		return nil, err
	}

	wanted := store.Range{Before: before, Offset: p.Offset}
	if p.Limit > 0 && p.Limit < math.MaxInt {
		wanted.Limit = p.Limit + 1 // the extra row shows that there is a next page
	}
	rows, err := t.read(wanted)
	if err != nil {
		return nil, err
	}
	total, err := t.count()
	if err != nil {
		return nil, err
	}

	rows, more := Cut(Paging{Limit: p.Limit}, rows)
	c.Page = &Page{Total: total}
	if more {
		c.Page.Next = strconv.FormatInt(t.id(rows[len(rows)-1]), 10)
	}
	return rows, nil
}

// numberedCursor checks p, and returns the number that its cursor holds, or 0 without a cursor.
func (p Paging) numberedCursor() (int64, error) {
	err := p.check()
	if err != nil || p.Cursor == "" {
		return 0, err
	}
	n, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil || n < 1 {
		return 0, catalog.ErrCursor
	}
	return n, nil
}
