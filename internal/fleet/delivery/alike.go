package delivery

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
)

// Most agents of a large fleet should hold the same skills. They share one summary, so that a change
// for all agents is worked out once for each kind of agent, and not once for each agent.

// fleetInputs are those of a summary's inputs that all agents have in common.
type fleetInputs struct {
	system   registry.Stamp
	grants   registry.GrantsStamp
	everyone *catalog.Choices
	recalls  *recall.Set
}

// A likeness is equal for two agents only if their sandboxes should hold the same.
type likeness struct {
	fleet    fleetInputs
	own      string // the agent's own assignments
	groups   *catalog.Choices
	rollouts string
	userOnly bool
}

// likenessOf reports false for an agent that has skills, reviews or switches of its own, and so is like no other.
func likenessOf(state *registry.State, agent string, in inputs) (likeness, bool) {
	ownSkills := len(in.view.Skills) + len(in.view.Withheld) + len(in.view.Recalled) + len(in.view.Problems)
	if ownSkills > 0 || state.HasOwnGrants(agent) || state.HasSwitches(agent) {
		return likeness{}, false
	}

	var own strings.Builder
	if choices := in.selection.Own; choices != nil {
		for _, id := range slices.Sorted(maps.Keys(choices.Enabled)) {
			own.WriteString(id + "=" + strconv.FormatBool(choices.Enabled[id]) + " ")
		}
	}
	return likeness{
		fleet:    fleetInputs{system: in.system, grants: in.grants, everyone: in.selection.Everyone, recalls: in.recalls},
		own:      own.String(),
		groups:   in.selection.Groups,
		rollouts: state.RolloutsOf(agent),
		userOnly: in.userOnly,
	}, true
}

// sharedSummaries holds a summary for each likeness, and forgets them all when the fleet's inputs change.
type sharedSummaries struct {
	mu    sync.Mutex
	fleet fleetInputs
	known map[likeness]summary
}

func (s *sharedSummaries) get(key likeness) (summary, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	found, ok := s.known[key]
	return found, ok
}

func (s *sharedSummaries) put(key likeness, value summary) {
	const mostKept = 20_000

	s.mu.Lock()
	defer s.mu.Unlock()

	if s.known == nil || s.fleet != key.fleet || len(s.known) >= mostKept {
		s.fleet = key.fleet
		s.known = map[likeness]summary{}
	}
	s.known[key] = value
}
