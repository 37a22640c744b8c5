package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/skill"
)

// A source may be a path or an address that only the gateway reaches, so these routes are an admin's.

// A Fetched is a skill from a source, and what it changes.
type Fetched struct {
	*install.Outcome
	Patch string `json:"patch"`
}

func (c *Call) fetchedOf(o *install.Outcome, dryRun bool) *Fetched {
	f := &Fetched{o, o.Patch()}
	if o.DryRun = dryRun; o.Status == install.Conflict { // there is no result, so the change itself is what can be declined
		o.Digest = skill.Digest(sha256.Sum256([]byte(f.Patch))).String()
	}
	if c.Agent != catalog.DefaultAgent {
		for _, command := range []string{"diff", "install", "remove", "update"} {
			o.Error = strings.ReplaceAll(o.Error, "knack "+command+" ", "knack "+command+" --agent "+c.Agent+" ")
		}
	}
	return f
}

// fetched returns the one outcome of a report. Unless it is a dry run, a failure is an error.
func (c *Call) fetched(report *install.Report, err error, dryRun bool) (*Fetched, error) {
	if err != nil {
		return nil, err
	}
	f := c.fetchedOf(report.Skills[0], dryRun)
	if f.Error != "" && !dryRun {
		return nil, f.Err()
	}
	return f, nil
}

// A Consent is a person's yes to what they were shown.
type Consent struct {
	Digest string `json:"digest,omitempty" doc:"That the dry run gave. Without it, this is the dry run."`
	Force  bool   `json:"force,omitempty" doc:"Accept danger, and replace a namesake."`
}

// options counts a yes to what was shown as a yes to an incomplete scan, and to what runs by itself.
func (y Consent) options(m *install.Manager) install.Options {
	m.Confirm = func(*install.Outcome, install.Question) bool { return true }
	return install.Options{DryRun: y.Digest == "", Expect: y.Digest, Force: y.Force}
}

// An InstallInput has a name, a source, or a name in a source.
type InstallInput struct {
	Scoped
	Body InstallRequest
}

// An InstallRequest is its body.
type InstallRequest struct {
	Name   string `json:"name,omitempty"`
	Source string `json:"source,omitempty"`
	Consent
}

// An Available is a skill that can be installed.
type Available struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Tap         string `json:"tap,omitempty"`
}

// An Installing has the skill, or if a source has several and none was named, those.
type Installing struct {
	Skill   *Fetched    `json:"skill,omitempty"`
	Choices []Available `json:"choices,omitempty"`
}

// Install is into the agent's own shelf.
var Install = define(&Route[InstallInput, Installing]{
	ID:      "install",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/install",
	Role:    Admin,
	Summary: "Scan a skill from a source or a tap, and then install it",
	Handle:  installOne,
})

func installOne(ctx context.Context, c *Call, in *InstallInput) (out Installing, err error) {
	m, err := c.manager(ctx)
	to, shelfErr := c.App.Managers.Shelf(c.Agent, stack.Private)
	if err = cmp.Or(err, shelfErr); err != nil {
		return out, err
	}
	name, from := install.NameAndSource(in.Body.Name, in.Body.Source)
	picks, err := m.Picks(ctx, to, name, from, in.Body.Force)
	if err != nil {
		return out, err
	} else if len(picks) > 1 {
		for _, p := range picks {
			out.Choices = append(out.Choices, Available{Name: p.Skill.Name, Description: p.Skill.Description})
		}
		return out, nil
	}
	opts := in.Body.options(m)
	report, err := m.Install(ctx, to, picks, opts)
	out.Skill, err = c.fetched(report, err, opts.DryRun)
	return out, err
}

// An OffersInput searches the taps.
type OffersInput struct {
	Scoped
	Query string `query:"q" maxLength:"2000"`
}

// Offers are the first 50 that the agent lacks, and the taps that did not answer.
type Offers struct {
	Skills      []Available `json:"skills"`
	Unreachable []string    `json:"unreachable"`
}

// ListOffers asks each tap.
var ListOffers = define(&Route[OffersInput, Offers]{
	ID:      "list-available",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/available",
	Role:    Admin,
	Summary: "Search the bundled registry and the taps",
	Handle: func(ctx context.Context, c *Call, in *OffersInput) (Offers, error) {
		view, err := c.view(ctx)
		m, managerErr := c.manager(ctx)
		if err = cmp.Or(err, managerErr); err != nil {
			return Offers{}, err
		}
		offers, unreachable := m.Offers(ctx)
		out := Offers{[]Available{}, []string{}}
		for _, failure := range unreachable {
			out.Unreachable = append(out.Unreachable, failure.Error())
		}
		add := func(o *source.Offer) {
			if o != nil && !view.Has(o.Name) && len(out.Skills) < 50 {
				out.Skills = append(out.Skills, Available{o.Name, o.Description, o.Tap})
			}
		}
		if strings.TrimSpace(in.Query) == "" {
			for i := range offers {
				add(&offers[i])
			}
			return out, nil
		}
		found, _, err := install.Search(ctx, view, offers, in.Query, catalog.Person, len(offers)+len(view.Skills))
		for _, f := range found {
			add(f.Offer)
		}
		return out, err
	},
})

// An UpdateInput decides on one skill's update.
type UpdateInput struct {
	NameInput
	Body Consent
}

// The routes of updates.
var (
	ListUpdates = define(&Route[Scoped, []*Fetched]{
		ID:      "list-updates",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/updates",
		Role:    Admin,
		Summary: "Ask each installed skill's source for a newer version",
		Handle:  listUpdates,
	})
	Update = define(&Route[UpdateInput, *Fetched]{
		ID:      "update",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/updates/{name}",
		Role:    Admin,
		Summary: "Take one, and keep local edits",
		Handle: func(ctx context.Context, c *Call, in *UpdateInput) (*Fetched, error) {
			m, err := c.manager(ctx)
			if err != nil {
				return nil, err
			}
			opts := in.Body.options(m)
			report, err := m.Update(ctx, []string{in.Name}, opts)
			return c.fetched(report, err, opts.DryRun)
		},
	})
	DeclineUpdate = define(&Route[UpdateInput, OK]{
		ID:      "decline-update",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/updates/{name}/decline",
		Role:    Admin,
		Summary: "Leave that version out of this agent's list",
		Handle: func(ctx context.Context, c *Call, in *UpdateInput) (OK, error) {
			g, err := c.App.Gate(ctx)
			if _, invalid := skill.ParseDigest(in.Body.Digest); cmp.Or(err, invalid) != nil {
				return OK{}, cmp.Or(err, invalid)
			}
			return OK{true}, g.DeclineUpdate(ctx, c.Caller.Actor(), c.Agent, skill.Slug(in.Name), in.Body.Digest)
		},
	})
)

func listUpdates(ctx context.Context, c *Call, _ *Scoped) ([]*Fetched, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}
	report, err := m.Update(ctx, nil, install.Options{DryRun: true})
	declined, declinedErr := m.Store.Declined(ctx, c.Agent)
	if err = cmp.Or(err, declinedErr); err != nil {
		return nil, err
	}
	updates := []*Fetched{}
	for _, o := range report.Skills {
		if f := c.fetchedOf(o, true); f.Status != install.Current && !slices.Contains(declined[f.Name], f.Digest) {
			updates = append(updates, f)
		}
	}
	return updates, nil
}
