package catalog

import (
	"encoding/base64"
	"errors"
	"sort"
	"strings"
)

// ErrCursor is returned for a cursor that no page gave.
var ErrCursor = errors.New("the cursor is not one that a previous page gave; leave it out to start again")

const afterPrefix = "after:"

// Page returns up to limit of skills, which are in name order, and the cursor
// for the rest. A cursor holds a name, so a change between two pages makes
// the second neither repeat a skill nor skip one.
func Page(skills []*Skill, cursor string, limit int) (page []*Skill, next string, err error) {
	if cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(cursor)
		after, ok := strings.CutPrefix(string(decoded), afterPrefix)
		if err != nil || !ok {
			return nil, "", ErrCursor
		}
		skills = skills[sort.Search(len(skills), func(i int) bool { return skills[i].Name > after }):]
	}
	if len(skills) <= limit {
		return skills, "", nil
	}
	return skills[:limit], base64.RawURLEncoding.EncodeToString([]byte(afterPrefix + skills[limit-1].Name)), nil
}
