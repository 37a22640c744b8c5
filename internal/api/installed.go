package api

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// InstallOptions are the choices that install and import share.
type InstallOptions struct {
	Placement
	Force   bool     `json:"force,omitempty" doc:"Accept danger and replace a same-named skill. Answers no question."`
	DryRun  bool     `json:"dryRun,omitempty"`
	Clients []string `json:"clients,omitempty" doc:"The coding agents to link into, or none. By default, all detected."`
}

func (o InstallOptions) options() install.Options {
	return install.Options{Force: o.Force, DryRun: o.DryRun, Clients: o.Clients}
}

// An InstallSkillsInput has the names and sources to install. With none, the skills of the lock file are restored.
type InstallSkillsInput struct {
	Scoped
	Body InstallSkillsRequest
}

// InstallSkillsRequest is the request body of [InstallSkills].
type InstallSkillsRequest struct {
	InstallOptions
	Dialogue
	Adapting
	Skills     []string    `json:"skills,omitempty" doc:"Skills, plugins and sources. Paths are read on the gateway."`
	Source     string      `json:"source,omitempty" doc:"The source to take the named skills from."`
	All        bool        `json:"all,omitempty" doc:"Take every skill of a source."`
	Selections []Selection `json:"selections,omitempty"`

	Fingerprints map[string]string `json:"fingerprints,omitempty" doc:"By name, from a dry run. Others are refused."`

	AcceptSigner string `json:"acceptSigner,omitempty" doc:"The newSigner of a refused outcome, to take it anyway."`
}

// InstallSkills installs several skills as one entry of history, or restores those of the lock file. It fetches
// sources, so it needs an admin.
var InstallSkills = define(&Route[InstallSkillsInput, Outcomes]{
	ID:      "install-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/add",
	Role:    Admin,
	Summary: "Scan skills and install them, or restore those of a lock file",
	Handle:  installSkills,
})

func installSkills(ctx context.Context, c *Call, in *InstallSkillsInput) (Outcomes, error) {
	request := &in.Body
	m, err := c.sourceManager(ctx, request.Placement)
	if err != nil {
		return Outcomes{}, err
	}
	c.App.Managers.Catalogs.CatchUp(ctx)

	questions := request.interview(m)
	to := m.Shelves[0]
	opts := request.options()
	opts.Fingerprints = request.Fingerprints
	opts.AcceptSigner = request.AcceptSigner
	restoresAll := len(request.Skills) == 0 && request.Source == ""
	if restoresAll {
		if err := c.prepareLocks(m, request); err != nil {
			return Outcomes{}, err
		}
	}
	err = m.Check(to, opts)
	if err != nil {
		return Outcomes{}, err
	}

	if restoresAll {
		report, err := m.Restore(ctx, nil, opts)
		return questions.conclude(c.outcomes(ctx, report, err, opts.DryRun))
	}

	p := &picker{call: c, manager: m, request: request}
	p.pickAll(ctx)
	if request.Ask && len(p.unchosen) > 0 {
		return Outcomes{Skills: []*install.Outcome{}, Collections: p.unchosen}, nil
	}

	if err := request.applyTo(p.picks); err != nil {
		return Outcomes{}, err
	}

	report, err := p.install(ctx, opts)
	if report != nil && opts.DryRun {
		c.warnOfShadowing(ctx, report, to)
	}
	if report != nil {
		report.Skills = append(report.Skills, p.failures...)
	}

	out, err := c.outcomes(ctx, report, err, opts.DryRun)
	out.Collections = p.unchosen
	return questions.conclude(out, err)
}

// prepareLocks finds the locks for an install that names nothing, and merges any that git left with a conflict.
func (c *Call) prepareLocks(m *install.Manager, request *InstallSkillsRequest) error {
	if request.Adapting != (Adapting{}) {
		return fault.Invalidf("name the skill to install; the lock's skills are restored as they are")
	}
	m.IncludePackages()
	if len(m.LockedShelves()) == 0 {
		return c.noLock()
	}
	if request.DryRun {
		return nil
	}

	mended, err := m.MendLocks()
	for _, lock := range mended {
		c.warn("%s had a merge conflict, and now has the changes of both sides; mark it with 'git add'", lock)
	}
	return err
}

// noLock returns the error for an install that names nothing, where there is no lock file.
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

// ImportSkillsRequest is the request body of [ImportSkills].
type ImportSkillsRequest struct {
	InstallOptions
	Dialogue
	Path string `json:"path,omitempty" doc:"On the gateway: a skills-lock.json, or a Pepe folder."`
}

// ImportSkills adopts skills that another program installed, as one entry of history. It names a path on the
// gateway, so it needs an admin.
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

	questions := in.Body.interview(m)
	report, err := m.Import(ctx, m.Shelves[0], in.Body.Path, in.Body.options())
	return questions.conclude(c.outcomes(ctx, report, err, in.Body.DryRun))
}

// An UpdateSkillsInput names installed skills, or with no name means all.
type UpdateSkillsInput struct {
	Scoped
	Body UpdateSkillsRequest
}

// UpdateSkillsRequest is the request body of [UpdateSkills].
type UpdateSkillsRequest struct {
	Placement
	Dialogue
	Names  []string  `json:"names,omitempty"`
	Force  bool      `json:"force,omitempty" doc:"Accept a dangerous scan. Questions still need answers."`
	DryRun bool      `json:"dryRun,omitempty"`
	Prune  bool      `json:"prune,omitempty" doc:"Remove skills that their source no longer has."`
	Prefer tree.Side `json:"prefer,omitempty" enum:"ours,theirs" doc:"The lines to keep in a conflict."`
	Keep   bool      `json:"keep,omitempty" doc:"Keep skills that their source no longer has, as your own."`

	To          string       `json:"to,omitempty" doc:"For one name: the branch, tag or range to follow from now on."`
	Fingerprint string       `json:"fingerprint,omitempty" doc:"For one name: refuse any update but the one shown."`
	Resolutions []Resolution `json:"resolutions,omitempty" doc:"How to settle each conflict. Needs a fingerprint."`

	AcceptSigner string `json:"acceptSigner,omitempty" doc:"The newSigner of a refused outcome, to take it anyway."`
}

func (r UpdateSkillsRequest) options() (install.Options, error) {
	switch {
	case r.Prune && r.Keep:
		return install.Options{}, errPruneAndKeep
	case len(r.Resolutions) > 0 && r.Fingerprint == "" && !r.DryRun:
		return install.Options{}, errNoFingerprint
	case (r.Fingerprint != "" || len(r.Resolutions) > 0) && len(r.Names) != 1:
		return install.Options{}, fault.Invalidf("a fingerprint and resolutions are for one skill; give one name")
	}
	return install.Options{
		Force:       r.Force,
		DryRun:      r.DryRun,
		Prune:       r.Prune,
		Keep:        r.Keep,
		Prefer:      r.Prefer,
		To:          r.To,
		Fingerprint: r.Fingerprint,
		Only:        r.Fingerprint != "",
		Sets:        r.Fingerprint == "",
		Resolutions: resolutionsOf(r.Resolutions),

		AcceptSigner: r.AcceptSigner,
	}, nil
}

// UpdateSkills updates several installed skills, as one entry of history for each shelf. It fetches sources, so it
// needs an admin.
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
	opts, err := request.options()
	if err != nil {
		return Outcomes{}, err
	}
	m, err := c.managerAt(ctx, request.Placement)
	if err != nil {
		return Outcomes{}, err
	}

	if len(request.Names) == 0 {
		m.IncludePackages()
	}

	questions := request.interview(m)
	report, err := m.Update(ctx, request.Names, opts)
	return questions.conclude(c.outcomes(ctx, report, err, opts.DryRun))
}

// A NamesInput names skills of an agent.
type NamesInput struct {
	Scoped
	Body NamesRequest
}

// NamesRequest is the request body of [RemoveSkills] and [VerifySkills].
type NamesRequest struct {
	Placement
	Names []string `json:"names,omitempty"`
}

// RemoveSkills removes several skills from the shelves that the caller may write, as one entry of history for each
// shelf.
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

// VerifySkills holds skills to their records, the policies and the scan, or all skills if none is named.
// It uses no network.
var VerifySkills = define(&Route[NamesInput, Outcomes]{
	ID:      "verify-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/verify",
	Role:    Owner,
	Summary: "Check skills against their records, the policies and the scan",
	Handle:  verifySkills,
})

func verifySkills(ctx context.Context, c *Call, in *NamesInput) (Outcomes, error) {
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Outcomes{}, err
	}
	return c.verifyWith(ctx, m, in)
}

func (c *Call) verifyWith(ctx context.Context, m *install.Manager, in *NamesInput) (Outcomes, error) {
	cat, err := c.App.Catalog(c.Agent)
	if err != nil {
		return Outcomes{}, err
	}
	names := m.WithMembers(in.Body.Names)
	report, err := m.VerifyAll(ctx, cat, names, in.Body.Global || in.Body.Library)
	if report != nil {
		err = cmp.Or(err, c.App.Managers.VerifyContent(ctx, m, report, names))
	}
	return c.outcomes(ctx, report, err, false)
}
