package store

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Place is one path of one shelf.
type Place struct{ Shelf, Path string }

// A Subject is the skill whose history is wanted.
type Subject struct {
	Name string
	// Places are where the catalog has skills of that name now. Their history counts whatever they
	// were called before. Without any, the name may also be a folder's or a registered ID.
	Places []Place
}

// Matches reports whether a change on a shelf is to the subject.
func (s Subject) Matches(shelf string, c Change) bool {
	byRecord := c.Name == s.Name && (c.Skill == "" || len(s.Places) == 0)
	return c.Skill == s.Name || byRecord || slices.Contains(s.Places, Place{Shelf: shelf, Path: c.Path})
}

// condition is Matches in SQL, for "operations o".
func (s Subject) condition(arg func(string) string) string {
	name := arg(s.Name)
	byRecord := `name = ` + name
	if len(s.Places) > 0 {
		byRecord += ` AND skill = ''`
	}

	either := []string{`o.id IN (SELECT operation FROM changes WHERE skill = ` + name + ` OR ` + byRecord + `)`}
	for _, place := range s.Places {
		either = append(either, `o.shelf = `+arg(place.Shelf)+
			` AND o.id IN (SELECT operation FROM changes WHERE path = `+arg(place.Path)+`)`)
	}
	return `(` + strings.Join(either, ` OR `) + `)`
}

// A Filter chooses operations. A zero field chooses all.
type Filter struct {
	ID    int64
	Skill Subject // that it changed
	Path  string  // that it changed
	Since time.Time
	// Shelves chooses all if it is nil, and none if it is empty.
	Shelves []string
	Range   Range
}

// where returns the filter, less its range, as a condition on "operations o" and its arguments.
func (f Filter) where() (condition string, args []any) {
	arg := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}

	conditions := []string{`EXISTS (SELECT 1 FROM changes WHERE operation = o.id)`}
	if f.ID != 0 {
		conditions = append(conditions, `o.id = `+arg(f.ID))
	}
	if f.Skill.Name != "" {
		conditions = append(conditions, f.Skill.condition(func(text string) string { return arg(text) }))
	}
	if f.Path != "" {
		conditions = append(conditions, `o.id IN (SELECT operation FROM changes WHERE path = `+arg(f.Path)+`)`)
	}
	if f.Since.UnixMilli() > 0 {
		conditions = append(conditions, `o.at >= `+arg(f.Since.UnixMilli()))
	}
	if f.Shelves != nil {
		list := []string{"NULL"} // which matches nothing, and keeps an empty list valid SQL
		for _, shelf := range f.Shelves {
			list = append(list, arg(shelf))
		}
		conditions = append(conditions, `o.shelf IN (`+strings.Join(list, ", ")+`)`)
	}
	return strings.Join(conditions, " AND "), args
}
