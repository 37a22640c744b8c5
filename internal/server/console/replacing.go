package console

import (
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A replacePage asks before one agent's skill takes the place of one that others have.
type replacePage struct {
	Name       string
	Registered *api.Replaced // nil for the commons
}

func asksToRegister(v *visit, in api.NameInput) bool {
	old := call(v, api.Publish, api.PublishInput{NameInput: in, DryRun: true}).Replaces
	if old == nil || old.Version == v.r.PostFormValue("replace") {
		return false
	}
	show(v, "replace", "library", "Replace "+in.Name, replacePage{in.Name, old})
	return true
}

func asksToPromote(v *visit, name string) bool {
	shared := call(v, api.GetCurator, api.ShelfInput{Scoped: v.scope(), Tier: string(catalog.Commons)}).Skills
	if v.checked("replace") || !slices.ContainsFunc(shared, func(s *curator.Skill) bool { return s.Name == name && s.State != curator.Archived }) {
		return false
	}
	show(v, "replace", "library", "Replace "+name, replacePage{Name: name})
	return true
}
