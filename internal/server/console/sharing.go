package console

import (
	"net/url"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A replacePage asks before one agent's skill takes the place of a skill that other agents have.
type replacePage struct {
	Name       string
	Place      string        // registry or commons
	Action     string        // the last part of the address that the form posts to
	Answer     string        // the value of the button that says yes
	Registered *api.Replaced // nil for the commons
}

func (r *request) askToReplace(p replacePage) error {
	return show(r, view{Template: "replace", Title: "Replace " + p.Name, Section: sectionLibrary}, p)
}

// registerSkill copies one of the agent's skills into the registry.
func registerSkill(r *request) error {
	name := r.skillName()
	agreedVersion := r.field("replace")

	preview, err := call(r, api.Publish, api.PublishInput{NameInput: r.named(name), DryRun: true})
	if err != nil {
		return err
	}
	if old := preview.Replaces; old != nil && old.Version != agreedVersion {
		return r.askToReplace(replacePage{
			Name:       name,
			Place:      "registry",
			Action:     "register",
			Answer:     old.Version,
			Registered: old,
		})
	}

	published, err := call(r, api.Publish, api.PublishInput{NameInput: r.named(name), Replace: agreedVersion})
	if err != nil {
		return err
	}
	message := name + " is in the registry. Choose who gets it."
	return r.finish(r.Base+"fleet?q="+url.QueryEscape(name), r.undoable(message, published.History))
}

// promoteSkill copies one of the agent's skills into the commons.
func promoteSkill(r *request) error {
	name := r.skillName()

	_, shared, err := r.readCommons()
	if err != nil {
		return err
	}
	isTaken := slices.ContainsFunc(shared, func(s *curator.Skill) bool { return s.Name == name })
	if isTaken && !r.checked("replace") {
		return r.askToReplace(replacePage{Name: name, Place: "commons", Action: "promote", Answer: "yes"})
	}

	change, err := call(r, api.Promote, api.PromoteInput{NameInput: r.named(name)})
	if err != nil {
		return err
	}
	return r.finishMove(change, name+" is in the commons.")
}

// forgetSkill takes a skill out of the commons.
func forgetSkill(r *request) error {
	name := r.skillName()
	change, err := call(r, api.Forget, r.named(name))
	if err != nil {
		return err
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
