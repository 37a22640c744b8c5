package registry

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// Grants returns all the contents whose trust has been raised.
func Grants(ctx context.Context, db *store.Store) (catalog.Grants, error) {
	stored, err := db.Grants(ctx)
	if err != nil {
		return nil, err
	}

	all := catalog.Grants{}
	for _, g := range stored {
		key := catalog.GrantKey{Agent: g.Agent, Name: g.Name}
		if all[key] == nil {
			all[key] = map[string]catalog.Trust{}
		}
		all[key][g.Digest] = catalog.Trust(g.Trust)
	}
	return all, nil
}

func (s *State) allGrants() catalog.Grants {
	if s.grants == nil {
		return nil
	}
	return s.grants.all
}

// HasOwnGrants reports whether some review counts for this agent alone.
func (s *State) HasOwnGrants(agent string) bool { return s.grants != nil && s.grants.agents[agent] }

// A GrantsStamp is equal in two states only if the grants are the same in both.
type GrantsStamp struct{ grants *grants }

// GrantsStamp returns a value by which to tell whether the grants have changed between two states.
func (s *State) GrantsStamp() GrantsStamp { return GrantsStamp{grants: s.grants} }

// IsThirdParty reports whether a receipt, or another installer's mark, says that nobody here wrote the skill.
func (r *Row) IsThirdParty() bool {
	return r.Records.Receipt != nil || r.Entry.Marked
}

// Trust returns what an agent's catalog would say of a registered skill. For the agent "" only the
// reviews for all agents count.
func (s *State) Trust(r *Row, agent string) catalog.Trust {
	if !r.IsThirdParty() {
		return catalog.Local
	}

	raised := s.allGrants().For(agent, r.Entry.Name, skill.Slug(r.Entry.Path))
	return cmp.Or(raised[r.Entry.Digest], catalog.Community)
}
