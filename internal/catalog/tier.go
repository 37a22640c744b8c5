package catalog

import "github.com/knack/knack/skill"

// A Tier is a rank of shelves. A skill shadows any skill of the same name in a lower tier.
type Tier string

// The tiers, highest first.
const (
	Assigned Tier = "assigned"
	Project  Tier = "project"
	Private  Tier = "private"
	Commons  Tier = "commons"
	Bundled  Tier = "bundled"
)

var tierScopes = []struct {
	tier  Tier
	scope skill.Scope
}{
	{Assigned, skill.ScopeAdmin},
	{Project, skill.ScopeRepo},
	{Private, skill.ScopeUser},
	{Commons, skill.ScopeUser},
	{Bundled, skill.ScopeSystem},
}

// Scope returns the tier's name in a portable reference.
func (t Tier) Scope() skill.Scope {
	for _, pair := range tierScopes {
		if pair.tier == t {
			return pair.scope
		}
	}
	return ""
}

// TierOf returns the highest tier of a scope, or "" for an unknown scope.
func TierOf(scope skill.Scope) Tier {
	for _, pair := range tierScopes {
		if pair.scope == scope {
			return pair.tier
		}
	}
	return ""
}
