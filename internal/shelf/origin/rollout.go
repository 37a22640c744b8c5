package origin

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A Rollout says which agents get a new version of a registered skill before the others do.
type Rollout struct {
	ID      string `json:"id"`      // tells it from other rollouts of the skill
	Base    string `json:"base"`    // the archive of the version that the other agents keep
	Started int64  `json:"started"` // in Unix milliseconds

	Groups    []string `json:"groups,omitempty"` // sorted
	Percent   int      `json:"percent,omitempty"`
	AutoAbort bool     `json:"autoAbort,omitempty"`
}

// Includes reports whether an agent in some groups gets the new version of the skill with an ID.
func (r *Rollout) Includes(skill, agent string, groups []string) bool {
	return r.GroupAmong(groups) != "" || percentile(skill, agent) < r.Percent
}

// GroupAmong returns the first of some groups that the rollout is for, or "".
func (r *Rollout) GroupAmong(groups []string) string {
	for _, group := range groups {
		if slices.Contains(r.Groups, group) {
			return group
		}
	}
	return ""
}

// percentile places an agent from 0 to 99. It depends on nothing but the two IDs, so every replica agrees, and
// no agent moves when others come or go. Changing it would move agents during a rollout.
func percentile(skill, agent string) int {
	sum := sha256.Sum256([]byte(skill + "\n" + agent))
	return int(binary.BigEndian.Uint64(sum[:]) % 100)
}

// Audience words whom the rollout is for, such as "the group canary and 10% of agents".
func (r *Rollout) Audience() string {
	var parts []string
	switch len(r.Groups) {
	case 0:
	case 1:
		parts = append(parts, "the group "+r.Groups[0])
	default:
		parts = append(parts, "the groups "+text.List(r.Groups, "and"))
	}
	if r.Percent > 0 {
		parts = append(parts, r.Share())
	}
	return strings.Join(parts, " and ")
}

// Share words the percent, such as "10% of agents".
func (r *Rollout) Share() string { return strconv.Itoa(r.Percent) + "% of agents" }
