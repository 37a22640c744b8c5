package catalog

import (
	"context"
	"encoding/base64"
	"sort"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// ErrCursor is returned for a cursor that no page gave.
var ErrCursor = fault.Invalidf("the cursor is not one that a previous page gave; leave it out to start again")

const (
	afterPrefix = "after:"
	rankPrefix  = "rank:"
)

// Page returns up to limit of skills, which are in name order, and the cursor
// for the rest. A cursor holds a name, so a change between two pages makes
// the second neither repeat a skill nor skip one.
func Page(skills []*Skill, cursor string, limit int) (page []*Skill, next string, err error) {
	if cursor != "" {
		after, ok := readCursor(cursor, afterPrefix)
		if !ok {
			return nil, "", ErrCursor
		}
		first := sort.Search(len(skills), func(i int) bool { return skills[i].Name > after })
		skills = skills[first:]
	}

	if len(skills) <= limit {
		return skills, "", nil
	}
	return skills[:limit], writeCursor(afterPrefix, skills[limit-1].Name), nil
}

// SearchPage is like [Page] for the results of the model's search. Its cursor holds a rank.
func (v *View) SearchPage(
	ctx context.Context, query, cursor string, limit int,
) (page []*Skill, total int, next string, err error) {
	skip, err := readRank(cursor)
	if err != nil {
		return nil, 0, "", err
	}
	matches, total, err := v.Search(ctx, query, Model, skip+limit)
	if err != nil {
		return nil, 0, "", err
	}

	for _, m := range matches[min(skip, len(matches)):] {
		page = append(page, m.Skill)
	}
	if skip+limit < total {
		next = writeCursor(rankPrefix, strconv.Itoa(skip+limit))
	}
	return page, total, next, nil
}

// readRank returns how many results come before the page of a search's cursor.
func readRank(cursor string) (int, error) {
	if cursor == "" {
		return 0, nil
	}

	value, ok := readCursor(cursor, rankPrefix)
	if !ok {
		return 0, ErrCursor
	}
	rank, err := strconv.ParseUint(value, 10, 30) // small enough that adding a limit cannot overflow
	if err != nil {
		return 0, ErrCursor
	}
	return int(rank), nil
}

func writeCursor(kind, value string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(kind + value))
}

func readCursor(cursor, kind string) (value string, ok bool) {
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return "", false
	}
	return strings.CutPrefix(string(decoded), kind)
}
