package console

import (
	"errors"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

func sharingRoutes() routes {
	return routes{
		pages: map[string]handler{
			"fleet/commons":        showCommons,
			"fleet/commons/{name}": showShared,
		},
		forms: map[string]action{
			"skills/{name}/register":      registerSkill,
			"skills/{name}/promote":       promoteSkill,
			"fleet/commons/{name}/remove": removeShared,
		},
	}
}

// registerSkill copies one of the agent's skills into the registry.
func registerSkill(r *request) (outcome, error) {
	name := r.skillName()
	in := api.PublishInput{NameInput: r.named(name), Version: r.field("version"), DryRun: true}
	preview, err := call(r, api.Publish, in)
	if err != nil {
		return outcome{}, withVersionDifferences(err)
	}

	in.DryRun = false
	if old := preview.Replaces; old != nil {
		q := replaceRegistered(r.Agent, name, old)
		if !r.agreed(q) {
			return r.ask(q)
		}
		in.Replace = old.Version
	}

	published, err := call(r, api.Publish, in)
	if blocked, ok := errors.AsType[*gate.BlockedError](err); ok {
		const format = "nothing was registered, since the scan's verdict is %s; " +
			"see what it found under Checks, and edit the skill"
		return outcome{}, fault.Blockedf(format, blocked.Scan.Verdict)
	}
	if err != nil {
		return outcome{}, withVersionDifferences(err)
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

// promoteSkill copies one of the agent's skills into the commons.
func promoteSkill(r *request) (outcome, error) {
	in := api.PromoteInput{NameInput: r.named(r.skillName()), Version: r.field("version"), DryRun: true}
	preview, err := call(r, api.Promote, in)
	if errors.Is(err, curator.ErrInTheWay) {
		const format = "the commons has a folder %s that holds something else; move that folder away, and try again"
		return outcome{}, fault.Conflictf(format, in.Name)
	}
	if err != nil {
		return outcome{}, withVersionDifferences(err)
	}

	isCurrent := preview.Status == "current"
	needsYes := preview.Unread || preview.Blocked || preview.Replaces != curator.NoVersion
	if q := promotionQuestion(r.Agent, preview); needsYes && !isCurrent && !r.agreed(q) {
		return r.ask(q)
	}

	in.DryRun = false
	in.Replace = preview.Replaces
	in.Force = preview.Blocked
	change, err := call(r, api.Promote, in)
	if err != nil {
		return outcome{}, withVersionDifferences(err)
	}

	message := change.Name + " is in the commons. "
	if isCurrent {
		message = "The commons has this version of " + change.Name + " already. "
	}
	return r.done(r.undoable(message+commonsReaders(change.Unread), change.History)), nil
}

func commonsReaders(unread bool) string {
	if unread {
		return "No agent here reads the commons, so none gets the skill from there."
	}
	return "Every agent here gets it from there, unless it has a skill of that name itself."
}

// promotionQuestion asks before a copy that would reach nobody, replace a skill, or go against the scan.
func promotionQuestion(agent string, preview *curator.Change) question {
	q := question{
		Title:  "Copy " + preview.Name + " to the commons?",
		Text:   []string{"The commons is a folder of skills for agents to share. " + commonsReaders(preview.Unread)},
		Patch:  preview.Patch,
		Button: "Copy it anyway",
	}
	if preview.Unread {
		q.Text = append(q.Text, "To give the skill to other agents now, cancel this and put it in the registry.")
	}

	if preview.Replaces != curator.NoVersion {
		q.Title = "Replace " + preview.Name + " in the commons?"
		q.Text = append(q.Text, "The commons has a skill of that name, and the version of "+agent+
			" would take its place. History keeps the version that is replaced.")
		q.Facts = state{{Label: "Version in the commons", Value: shortDigest(preview.Replaces)}}
		q.Button = "Replace it"
	}
	if preview.Blocked {
		q.Text = append(q.Text, "The security scan's verdict is "+string(preview.Scan.Verdict)+
			". Go on only if you have read the findings under the skill's Checks, and they are harmless.")
		q.Button += ", despite the scan"
	}
	return q
}

// removeShared takes a skill out of the commons.
func removeShared(r *request) (outcome, error) {
	// The skill's own page is about to be gone, or may be so already.
	next := r.Base + "fleet/commons"

	change, err := call(r, api.Forget, api.ForgetInput{NameInput: r.named(r.skillName()), Version: r.field("version")})
	if err != nil {
		refused := r.refusal(withVersionDifferences(err))
		refused.To = next
		return refused, nil
	}
	message := change.Name + " is removed from the commons. Agents keep their own copies."
	return outcome{To: next, Notice: r.undoable(message, change.History)}, nil
}

type commonsPage struct {
	api.Commons
	Pager pager
}

func showCommons(r *request) error {
	in := api.CommonsInput{Scoped: r.scope(), Paging: r.paging("page", pageSize)}
	commons, pager, err := callPage(r, api.ListCommons, in, in.Paging)
	if err != nil {
		return err
	}
	p := commonsPage{Commons: commons, Pager: pager}
	return show(r, view{Template: "commons", Title: "Commons", Section: sectionFleet, FleetTab: tabCommons}, p)
}

func showShared(r *request) error {
	stored, err := call(r, api.GetShared, api.SharedInput{NameInput: r.named(r.skillName()), File: r.param("file")})
	if err != nil {
		return err
	}
	v := view{Template: "stored", Title: stored.Name + ", in the commons", Section: sectionFleet}
	return show(r, v, r.newStoredPage(stored))
}
