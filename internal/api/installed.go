package api

import (
	"context"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// These operations take several skills at once, and each is one entry of history for a shelf.

// InstallOptions are the choices that install and import share.
type InstallOptions struct {
	Placement
	Force   bool     `json:"force,omitempty" doc:"Accept danger, and replace a namesake. It answers no question."`
	DryRun  bool     `json:"dryRun,omitempty"`
	Clients []string `json:"clients,omitempty" doc:"To link into, or none. By default, all that are detected."`
}

func (o InstallOptions) options() install.Options {
	return install.Options{Force: o.Force, DryRun: o.DryRun, Clients: o.Clients}
}

// An InstallSkillsInput has names and sources. With none, it restores the lock.
type InstallSkillsInput struct {
	Scoped
	Body InstallSkillsRequest
}

// An InstallSkillsRequest is its body.
type InstallSkillsRequest struct {
	InstallOptions
	Dialogue
	Skills     []string    `json:"skills,omitempty" doc:"Names and sources. A path is one on the gateway."`
	Source     string      `json:"source,omitempty" doc:"To take the named skills from."`
	All        bool        `json:"all,omitempty" doc:"Take every skill of a source."`
	Selections []Selection `json:"selections,omitempty"`
}

// InstallSkills names sources, so it is an admin's.
var InstallSkills = define(&Route[InstallSkillsInput, Outcomes]{
	ID:      "install-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/add",
	Role:    Admin,
	Summary: "Scan skills and install them, or restore a lock",
	Handle:  installSkills,
})

func installSkills(ctx context.Context, c *Call, in *InstallSkillsInput) (Outcomes, error) {
	request := &in.Body
	m, err := c.sourceManager(ctx, request.Placement)
	if err != nil {
		return Outcomes{}, err
	}
	asking := request.interview(m)
	to, opts := m.Shelves[0], request.options()
	err = m.Check(to, opts)
	if err != nil {
		return Outcomes{}, err
	}

	if len(request.Skills) == 0 && request.Source == "" {
		if !disk.Exists(to.LockFile()) {
			return Outcomes{}, c.noLock()
		}
		report, err := m.Restore(ctx, nil, opts)
		return asking.conclude(c.outcomes(ctx, report, err, opts.DryRun))
	}

	p := &picker{call: c, manager: m, request: request}
	p.pickAll(ctx)
	if request.Ask && len(p.unchosen) > 0 {
		return Outcomes{Skills: []*install.Outcome{}, Collections: p.unchosen}, nil
	}

	report, err := m.Install(ctx, to, p.picks, opts)
	if err == nil && p.recorded != nil {
		var restored *install.Report
		restored, err = m.Restore(ctx, p.recorded, opts)
		report.Add(restored)
	}
	if report != nil {
		report.Skills = append(report.Skills, p.failures...)
	}

	out, err := c.outcomes(ctx, report, err, opts.DryRun)
	out.Collections = p.unchosen
	return asking.conclude(out, err)
}

func (c *Call) noLock() error {
	where := "on the gateway"
	if c.isLocal() {
		where = "here"
	}
	return fault.NotFoundf("there is no knack.lock %s to restore; name a skill or a source", where)
}

// An ImportSkillsInput says where another program has put skills.
type ImportSkillsInput struct {
	Scoped
	Body ImportSkillsRequest
}

// An ImportSkillsRequest is its body.
type ImportSkillsRequest struct {
	InstallOptions
	Dialogue
	Path string `json:"path,omitempty" doc:"On the gateway: a skills-lock.json, or a Pepe folder."`
}

// ImportSkills names a path, so it is an admin's.
var ImportSkills = define(&Route[ImportSkillsInput, Outcomes]{
	ID:      "import-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/import",
	Role:    Admin,
	Summary: "Adopt skills that another program installed",
	Handle:  importSkills,
})

func importSkills(ctx context.Context, c *Call, in *ImportSkillsInput) (Outcomes, error) {
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Outcomes{}, err
	}

	asking := in.Body.interview(m)
	report, err := m.Import(ctx, m.Shelves[0], in.Body.Path, in.Body.options())
	return asking.conclude(c.outcomes(ctx, report, err, in.Body.DryRun))
}

// An UpdateSkillsInput names installed skills, or with no name means all.
type UpdateSkillsInput struct {
	Scoped
	Body UpdateSkillsRequest
}

// An UpdateSkillsRequest is its body.
type UpdateSkillsRequest struct {
	Placement
	Dialogue
	Names  []string  `json:"names,omitempty"`
	Force  bool      `json:"force,omitempty" doc:"Accept danger. It answers no question."`
	DryRun bool      `json:"dryRun,omitempty"`
	Prune  bool      `json:"prune,omitempty" doc:"Remove skills that their source no longer has."`
	Prefer tree.Side `json:"prefer,omitempty" enum:"ours,theirs" doc:"The lines to keep in a conflict."`
}

// UpdateSkills fetches sources, so it is an admin's.
var UpdateSkills = define(&Route[UpdateSkillsInput, Outcomes]{
	ID:      "update-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/update",
	Role:    Admin,
	Summary: "Update installed skills, and keep local edits",
	Handle:  updateSkills,
})

func updateSkills(ctx context.Context, c *Call, in *UpdateSkillsInput) (Outcomes, error) {
	request := in.Body
	m, err := c.managerAt(ctx, request.Placement)
	if err != nil {
		return Outcomes{}, err
	}

	asking := request.interview(m)
	opts := install.Options{Force: request.Force, DryRun: request.DryRun, Prune: request.Prune, Prefer: request.Prefer}
	report, err := m.Update(ctx, request.Names, opts)
	return asking.conclude(c.outcomes(ctx, report, err, opts.DryRun))
}

// A NamesInput names skills of an agent.
type NamesInput struct {
	Scoped
	Body NamesRequest
}

// A NamesRequest is its body.
type NamesRequest struct {
	Placement
	Names []string `json:"names,omitempty"`
}

// RemoveSkills reaches the shelves that the caller may write.
var RemoveSkills = define(&Route[NamesInput, Outcomes]{
	ID:      "remove-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/remove",
	Role:    Owner,
	Summary: "Remove skills and their links",
	Handle:  removeSkills,
})

func removeSkills(ctx context.Context, c *Call, in *NamesInput) (Outcomes, error) {
	if len(in.Body.Names) == 0 {
		return Outcomes{}, fault.Invalidf("name the skills to remove")
	}
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Outcomes{}, err
	}

	report, err := m.Remove(ctx, in.Body.Names)
	return c.outcomes(ctx, report, err, false)
}

// VerifySkills checks all skills if none is named. It uses no network.
var VerifySkills = define(&Route[NamesInput, Outcomes]{
	ID:      "verify-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/verify",
	Role:    Owner,
	Summary: "Compare installed skills with their records",
	Handle:  verifySkills,
})

func verifySkills(ctx context.Context, c *Call, in *NamesInput) (Outcomes, error) {
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Outcomes{}, err
	}

	agents, err := c.App.Catalog(c.Agent)
	if err != nil {
		return Outcomes{}, err
	}
	report, err := m.VerifyAll(ctx, agents, in.Body.Names, in.Body.Global || in.Body.Library)
	return c.outcomes(ctx, report, err, false)
}
