package catalog

import (
	"strings"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/recall"
)

// A Member is an agent as a rollout chooses it. The zero Member is in no rollout.
type Member struct {
	Agent  string
	Groups string // with commas between them, so that Members can be compared
	InAll  bool   // for looking at the new versions, whoever has them
}

// A versionChoice has the paths of a listing at which an agent gets a rollout's version.
type versionChoice map[string]bool

// chooseVersions decides by the listing alone, so an agent has one version of a skill even while a rollout starts
// or ends. A rollout whose version is recalled has no agents, so they keep the version before it.
func (m Member) chooseVersions(listing *shelf.Listing, recalls *recall.Set) versionChoice {
	if m == (Member{}) {
		return nil
	}

	chosen := versionChoice{}
	for _, e := range listing.Entries {
		if e.Candidate != nil && !recalls.HasDigest(e.Digest) {
			chosen[e.Path] = m.InAll || e.Candidate.Includes(e.Path, m.Agent, strings.Split(m.Groups, ","))
		}
	}
	return chosen
}

// has reports whether an entry is the version of its skill that the agent gets.
func (c versionChoice) has(e *shelf.Entry) bool { return c[e.Path] == (e.Candidate != nil) }
