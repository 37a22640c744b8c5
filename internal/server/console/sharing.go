package console

import (
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
)

func sharingRoutes() routes {
	return routes{
		pages: map[string]handler{
			"fleet/commons": showCommons,
		},
		forms: map[string]action{
			"skills/{name}/register": registerSkill,
			"skills/{name}/promote":  promoteSkill,
			"skills/{name}/forget":   forgetSkill,
		},
	}
}

// registerSkill copies one of the agent's skills into the registry.
func registerSkill(r *request) (outcome, error) {
	name := r.skillName()
	preview, err := call(r, api.Publish, api.PublishInput{NameInput: r.named(name), DryRun: true})
	if err != nil {
		return outcome{}, err
	}

	in := api.PublishInput{NameInput: r.named(name)}
	if old := preview.Replaces; old != nil {
		q := replaceRegistered(r.Agent, name, old)
		if !r.agreed(q) {
			return r.ask(q)
		}
		in.Replace = old.Version
	}

	published, err := call(r, api.Publish, in)
	if err != nil {
		return outcome{}, err
	}
	n := r.undoable(name+" is in the registry. Choose who gets it.", published.History)
	return outcome{To: r.RegisteredURL(name), Notice: n}, nil
}

// replaceRegistered asks before one agent's skill takes the place of a skill that other agents have.
func replaceRegistered(agent, name string, old *api.Replaced) question {
	reach := "No agent has it turned on."
	if len(old.Agents) > 0 {
		const mostNamed = 20
		reach = "It would change at once for " + text.Count(len(old.Agents), "agent") + ": " +
			text.ShortList(old.Agents, mostNamed) + "."
	}

	q := question{
		Title:  "Replace " + name + " in the registry?",
		Text:   []string{"The registry has another skill of that name. " + reach},
		Patch:  old.Patch,
		Button: "Replace it",
	}
	if old.BuiltIn {
		q.Text = append(q.Text,
			"It is a bundled skill. The version of "+agent+" would take its place, and be on by default.")
	}
	q.Text = append(q.Text, "History keeps the version that is replaced.")
	return q
}

// replaceShared asks before one agent's skill takes the place of a skill in the commons.
func replaceShared(agent, name string) question {
	return question{
		Title: "Replace " + name + " in the commons?",
		Text: []string{
			"The commons has a skill of that name. Every agent that reads the commons, and has no such skill " +
				"of its own, would get the version of " + agent + " instead.",
			"History keeps the version that is replaced.",
		},
		Button: "Replace it",
	}
}

// promoteSkill copies one of the agent's skills into the commons.
func promoteSkill(r *request) (outcome, error) {
	name := r.skillName()

	_, shared, err := r.readCommons()
	if err != nil {
		return outcome{}, err
	}
	isTaken := slices.ContainsFunc(shared, func(s *curator.Skill) bool { return s.Name == name })
	if q := replaceShared(r.Agent, name); isTaken && !r.agreed(q) {
		return r.ask(q)
	}

	change, err := call(r, api.Promote, api.PromoteInput{NameInput: r.named(name)})
	if err != nil {
		return outcome{}, err
	}
	return r.finishMove(change, name+" is in the commons.")
}

// forgetSkill takes a skill out of the commons.
func forgetSkill(r *request) (outcome, error) {
	name := r.skillName()
	change, err := call(r, api.Forget, r.named(name))
	if err != nil {
		return outcome{}, err
	}
	return r.finishMove(change, name+" has left the commons.")
}

type commonsPage struct {
	Skills []*curator.Skill
	Path   string
	Unread bool // the settings let no agent read the commons
	Pager  pager
}

func showCommons(r *request) error {
	path, skills, err := r.readCommons()
	if err != nil {
		return err
	}
	status, err := call(r, api.GetStatus, struct{}{})
	if err != nil {
		return err
	}

	p := commonsPage{Path: path, Unread: status.Skills.Scope == "scoped"}
	p.Skills, p.Pager = paginate(r, pageSize, skills)
	return show(r, view{Template: "commons", Title: "Commons", Section: sectionFleet, FleetTab: tabCommons}, p)
}

// readCommons returns where the commons is, and those of its skills that are not archived.
func (r *request) readCommons() (path string, skills []*curator.Skill, err error) {
	status, err := call(r, api.GetCurator, api.ShelfInput{Scoped: r.scope(), Tier: string(catalog.Commons)})
	if err != nil {
		return "", nil, err
	}

	isArchived := func(s *curator.Skill) bool { return s.State == curator.Archived }
	return status.Path, slices.DeleteFunc(status.Skills, isArchived), nil
}
