package fleet

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// namedExceptions is how many exceptions a [Reach] names.
const namedExceptions = 3

// A Reach says which agents a registered skill is on for.
type Reach struct {
	ForAll     store.Choice `json:"forAll,omitempty" enum:"on,off" doc:"The assignment for all agents, if there is one."`
	ByDefault  bool         `json:"onByDefault" doc:"It is on for an agent that has no assignment of its own, nor by a group."`
	Holders    int          `json:"holders" doc:"How many agents it is on for."`
	Exceptions int          `json:"exceptions" doc:"How many agents have an assignment, or a group's, that differs from onByDefault."`
	Examples   []string     `json:"firstExceptions" doc:"The first three of those agents."`
}

// Reaches returns the reach of some registered skills, by ID. It reads each agent's assignments once.
func Reaches(state *registry.State, rows []*registry.Row) map[string]*Reach {
	agents := AgentIDs(state)

	reaches := make(map[string]*Reach, len(rows))
	for _, row := range rows {
		reaches[row.Path] = &Reach{
			ForAll:    ChoiceFor(state, store.Everyone, row.Path),
			ByDefault: IsOn(state, store.Everyone, row),
			Examples:  []string{},
		}
	}

	for _, agent := range agents {
		for id, enabled := range state.Selection(agent, false).Particular() {
			if reach := reaches[id]; reach != nil && enabled != reach.ByDefault {
				reach.addException(agent)
			}
		}
	}

	for _, reach := range reaches {
		reach.Holders = reach.Exceptions
		if reach.ByDefault {
			reach.Holders = len(agents) - reach.Exceptions
		}
	}
	return reaches
}

func (r *Reach) addException(agent string) {
	r.Exceptions++
	if len(r.Examples) < namedExceptions {
		r.Examples = append(r.Examples, agent)
	}
}

// IsOn reports whether a registered skill is on for an agent, or for [store.Everyone].
func IsOn(state *registry.State, agent string, row *registry.Row) bool {
	return state.Selection(agent, row.BuiltIn()).Has(row.Path)
}

// ChoiceFor returns the assignment that an agent, or [store.Everyone], itself has of a skill.
func ChoiceFor(state *registry.State, agent, id string) store.Choice {
	own := state.Selection(agent, false).Own
	if own == nil {
		return store.Unchosen
	}
	enabled, isAssigned := own.Enabled[id]
	if !isAssigned {
		return store.Unchosen
	}
	return store.ChoiceOf(enabled)
}

// Search returns the registered skills whose ID or name has each word of a query, by ID.
func Search(state *registry.State, query string) []*registry.Row {
	words := strings.Fields(strings.ToLower(query))

	var found []*registry.Row
	for _, row := range state.Rows(registry.System) {
		names := strings.ToLower(row.Path + " " + row.Entry.Name + " " + row.Records.Registered.Name)
		lacks := func(word string) bool { return !strings.Contains(names, word) }
		if !slices.ContainsFunc(words, lacks) {
			found = append(found, row)
		}
	}
	return found
}
