package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// A Fetched is a skill from a source, and what it changes.
type Fetched struct {
	*install.Outcome
	Patch       string   `json:"patch"`
	Executables []string `json:"executables,omitempty" doc:"The files of the new version that may be run."`

	Along []Companion `json:"along,omitempty" doc:"The skills that come along. The fingerprint covers them."`

	Evidence trial.Evidence `json:"evidence,omitzero" doc:"For the new version, in a list of updates."`
}

// Triggers returns what runs by itself in the skill, or in those that come along.
func (f *Fetched) Triggers() []autorun.Trigger {
	triggers := slices.Clone(f.SelfRunning)
	for _, companion := range f.Along {
		triggers = append(triggers, companion.SelfRunning...)
	}
	return triggers
}

// A Companion is a skill that comes along with another, which links to it or requires it.
type Companion struct {
	*install.Outcome
	Patch       string   `json:"patch"`
	Executables []string `json:"executables,omitempty" doc:"The files of the new version that may be run."`
}

// fetchedOf adds the patch to an outcome, and makes the commands that its error suggests name the call's agent.
func (c *Call) fetchedOf(outcome *install.Outcome, dryRun bool) *Fetched {
	patch := outcome.Patch()
	outcome.DryRun = dryRun
	c.addAgentToCommand(outcome)

	if c.Agent != catalog.DefaultAgent {
		outcome.RewordHint(func(hint string) string {
			for _, command := range []string{"diff", "install", "merge", "remove", "update"} {
				hint = strings.ReplaceAll(hint, "knack "+command+" ", "knack "+command+" --agent "+c.Agent+" ")
			}
			return hint
		})
	}

	fetched := &Fetched{Outcome: outcome, Patch: patch, Executables: outcome.NewFiles().Executables()}
	for _, other := range outcome.Along() {
		companion := Companion{Outcome: other, Patch: other.Patch(), Executables: other.NewFiles().Executables()}
		fetched.Along = append(fetched.Along, companion)
	}
	return fetched
}

// fetched returns the outcome of the one skill that was asked for. Unless the call is a dry run, a failed outcome is an error.
func (c *Call) fetched(report *install.Report, dryRun bool) (*Fetched, error) {
	fetched := c.fetchedOf(report.Skills[0], dryRun)
	if fetched.Error != "" && !dryRun {
		return nil, fetched.Err()
	}
	return fetched, nil
}

// applyTo returns the options for a manager, and has the manager answer yes to its own questions: consent to
// what was shown covers an incomplete scan, a signature that does not hold, and whatever runs by itself.
func (c Consent) applyTo(m *install.Manager) install.Options {
	m.Confirm = func(*install.Outcome, install.Question) bool { return true }
	return install.Options{
		DryRun:      c.Digest == "",
		Expect:      c.Digest,
		Fingerprint: c.Fingerprint,
		Force:       c.Force,
		Only:        true,

		AcceptSigner: c.AcceptSigner,
	}
}

// A Consent is a person's yes to what they were shown.
type Consent struct {
	Digest string `json:"digest,omitempty" doc:"The digest that a dry run gave. Without it, the call is a dry run."`
	Force  bool   `json:"force,omitempty" doc:"Accept a dangerous scan, and replace a skill of the same name."`

	Fingerprint string `json:"fingerprint,omitempty" doc:"The dry run's. It covers modes, and what is replaced."`

	AcceptSigner string `json:"acceptSigner,omitempty" doc:"The newSigner of a refused outcome, to take it anyway."`
}

// An InstallInput has a name, a source, or a name in a source.
type InstallInput struct {
	Scoped
	Body InstallRequest
}

// InstallRequest is the request body of [Install].
type InstallRequest struct {
	Name   string `json:"name,omitempty"`
	Source string `json:"source,omitempty"`
	Adapting
	Consent
}

// Adapting is how a person wants a skill to differ from what knack would install by itself.
type Adapting struct {
	As     string `json:"as,omitempty" doc:"Install the one skill under this name."`
	NoDeps bool   `json:"noDeps,omitempty" doc:"Bring nothing that a skill links to or requires, and mend no path."`
}

// applyTo gives the choices to the skills that were picked.
func (a Adapting) applyTo(picks []install.Pick) error {
	if a.As != "" {
		if err := install.CheckAlias(a.As); err != nil {
			return err
		}
		if len(picks) > 1 {
			return fault.Invalidf("another name can be given to one skill, and %d were chosen", len(picks))
		}
	}

	for i := range picks {
		picks[i].As = cmp.Or(a.As, picks[i].As)
		picks[i].NoDeps = a.NoDeps
	}
	return nil
}

// An Available is a skill that can be installed.
type Available struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Tap         string `json:"tap,omitempty"`
	Path        string `json:"path,omitempty" doc:"Where it is in its source."`
	Choice      string `json:"choice,omitempty" doc:"What to install it by, if its name could mean something else."`
	Plugin      bool   `json:"plugin,omitempty" doc:"The name means a plugin, and not one skill."`
}

// Word returns what to install the skill by.
func (a Available) Word() string { return cmp.Or(a.Choice, a.Name) }

// An Installing has the skill that was fetched, or the choices if what was asked for could mean several.
type Installing struct {
	Skill   *Fetched    `json:"skill,omitempty"`
	Choices []Available `json:"choices,omitempty"`

	Collection *Collection      `json:"collection,omitempty" doc:"With the choices of a whole source: all that it has."`
	Plugin     *AvailablePlugin `json:"plugin,omitempty" doc:"The plugin whose skills the choices are."`
}

// Install installs one skill into the agent's own shelf. A source may be a path or an address that only the
// gateway reaches, so the route needs an admin.
var Install = define(&Route[InstallInput, Installing]{
	ID:      "install",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/install",
	Role:    Admin,
	Summary: "Scan a skill from a source or a tap, and then install the skill",
	Handle:  installOne,
})

func installOne(ctx context.Context, c *Call, in *InstallInput) (Installing, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return Installing{}, err
	}
	to, err := c.App.Managers.Shelf(c.Agent, stack.Private)
	if err != nil {
		return Installing{}, err
	}

	name, from := install.NameAndSource(in.Body.Name, in.Body.Source)
	picks, whole, err := m.Picks(ctx, to, name, from, in.Body.Force)
	switch {
	case whole != nil && (err == nil || len(whole.LeftOut) > 0):
		collection := collectionOf(whole, cmp.Or(from, name))
		return Installing{Choices: collection.Skills, Collection: &collection}, nil
	case err != nil:
		return Installing{}, err
	case len(picks) > 1:
		return Installing{Choices: availableIn(picks), Plugin: new(pluginOfPicks(picks))}, nil
	}

	if err := in.Body.Adapting.applyTo(picks); err != nil {
		return Installing{}, err
	}

	opts := in.Body.Consent.applyTo(m)
	report, err := m.Install(ctx, to, picks, opts)
	if err != nil {
		return Installing{}, err
	}
	if opts.DryRun {
		c.warnOfShadowing(ctx, report, to)
	}
	if from := picks[0].Source; len(from.Skills) == 1 { // otherwise the list of choices has named them
		for _, unread := range from.Submodules {
			report.Skills[0].Warnings = append(report.Skills[0].Warnings, unread.Reason)
		}
	}
	fetched, err := c.fetched(report, opts.DryRun)
	return Installing{Skill: fetched}, err
}

// warnOfShadowing adds to a dry run what [Call.addStanding] says after an install.
func (c *Call) warnOfShadowing(ctx context.Context, report *install.Report, to install.Shelf) {
	view, err := c.view(ctx)
	if err != nil {
		return // the outcomes are true without it
	}
	for _, o := range report.Skills {
		o.WarnOfShadowing(view, to)
	}
}
