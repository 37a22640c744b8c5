package api

import (
	"context"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// The routes here only read. None runs a test, since a caller must not make a gateway start a coding agent.

// GetEvidence returns what tests have found of a skill, and what the reports inside it claim.
var GetEvidence = define(&Route[NameInput, trial.Evidence]{
	ID:      "get-evidence",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/evidence",
	Role:    Owner,
	Summary: "Get the result of a skill's test, and say whether it still holds",
	Handle:  getEvidence,
})

func getEvidence(ctx context.Context, c *Call, in *NameInput) (trial.Evidence, error) {
	view, err := c.view(ctx)
	if err != nil {
		return trial.Evidence{}, err
	}
	s, err := view.Find(in.Name, catalog.Person)
	if err != nil {
		return trial.Evidence{}, err
	}
	evidence, err := c.App.Doctor().Evidence(ctx, c.Agent, s)
	return c.publicEvidence(evidence), err
}

// publicEvidence keeps from an owner what a result tells of the tester's machine, and of other agents.
func (c *Call) publicEvidence(e trial.Evidence) trial.Evidence {
	for _, r := range []*trial.Result{e.Result, e.Challenger} {
		if r == nil || c.Caller.Role == Admin {
			continue
		}
		r.Agent = ""
		r.CasesFrom = ""
		r.Others = nil
		if r.Against != "" {
			r.Against = "another version"
		}
		for i := range r.Cases {
			r.Cases[i].Prompt = ""
		}
		for i := range r.Failures {
			r.Failures[i].Detail = ""
		}
	}
	return e
}

// evidenceOfChange is for files that are not in use yet, for which a result of other files says nothing.
func (c *Call) evidenceOfChange(ctx context.Context, agent, name string, files *tree.Tree) (trial.Evidence, error) {
	if files == nil {
		return trial.Evidence{}, nil
	}
	db, err := c.App.Peek(ctx)
	if err != nil {
		return trial.Evidence{}, err
	}
	shared, err := files.Plain(c.App.Limits())
	if err != nil {
		return trial.Evidence{}, err
	}

	e, err := trial.EvidenceFor(ctx, db, agent, name, shared, c.App.ModelName())
	e.Challenger = nil
	if e.Result != nil && e.Result.Digest != shared.Digest().String() {
		e.Result = nil
		e.Stale = ""
	}
	return c.publicEvidence(e), err
}

// GetProposalEvidence is [GetEvidence] for the files that a proposal would save.
var GetProposalEvidence = define(&Route[ProposalInput, trial.Evidence]{
	ID:      "get-proposal-evidence",
	Method:  "GET",
	Path:    "/api/proposals/{id}/evidence",
	Role:    Owner,
	Summary: "Get the result of a test of a proposal's files",
	Handle:  getProposalEvidence,
})

func getProposalEvidence(ctx context.Context, c *Call, in *ProposalInput) (trial.Evidence, error) {
	stored, err := c.storedProposal(ctx, in.ID)
	if err != nil {
		return trial.Evidence{}, err
	}
	files, err := c.App.Archives.Get(stored.New)
	if err != nil {
		return trial.Evidence{}, err
	}
	return c.evidenceOfChange(ctx, stored.Agent, stored.Name, files)
}

func (c *Call) storedProposal(ctx context.Context, id int64) (store.Proposal, error) {
	if _, _, err := c.proposal(ctx, id); err != nil {
		return store.Proposal{}, err
	}
	db, err := c.App.Peek(ctx)
	if err != nil {
		return store.Proposal{}, err
	}
	return db.Proposal(ctx, id)
}

// A TestInput names a stored result.
type TestInput struct {
	ID string `path:"id"`
}

// A TestRecord is a result with its runs.
type TestRecord struct {
	Result   *trial.Result   `json:"result"`
	Attempts []trial.Attempt `json:"attempts" doc:"A model wrote the transcripts, so treat them as untrusted text."`
}

// GetTestRecord returns a test's transcripts. They can hold whatever the agent read on the tester's machine, so
// they are for an admin.
var GetTestRecord = define(&Route[TestInput, TestRecord]{
	ID:      "get-test-record",
	Method:  "GET",
	Path:    "/api/admin/tests/{id}",
	Role:    Admin,
	Summary: "Get a test's result, with the transcript of each run",
	Handle:  getTestRecord,
})

func getTestRecord(ctx context.Context, c *Call, in *TestInput) (TestRecord, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return TestRecord{}, err
	}
	result, err := trial.ByID(ctx, db, in.ID)
	if err != nil {
		return TestRecord{}, err
	}
	attempts, err := trial.Attempts(ctx, db, in.ID)
	return TestRecord{Result: result, Attempts: attempts}, err
}

// A PackedVersion is one version of a skill, for a caller to test on its own machine.
type PackedVersion struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Archive    []byte `json:"archive" doc:"A tar.gz, without private files."`
	Unreviewed bool   `json:"unreviewed" doc:"It has a third party's text that nobody has reviewed."`
}

func (c *Call) packVersion(name, id string, unreviewed bool) (*PackedVersion, error) {
	files, err := c.App.Archives.Get(id)
	if err != nil {
		return nil, err
	}
	shared, _, err := files.AsFolder().Shared("")
	if err != nil {
		return nil, err
	}
	archive, err := blob.Pack(shared)
	return &PackedVersion{Name: name, Version: id, Archive: archive, Unreviewed: unreviewed}, err
}

// ProposalVersions are the two sides of a proposal.
type ProposalVersions struct {
	Base *PackedVersion `json:"base,omitempty" doc:"Missing if the proposal creates the skill."`
	New  *PackedVersion `json:"new"`
}

// GetProposalVersions returns the files that a proposal would save, and those that it has edited.
var GetProposalVersions = define(&Route[ProposalInput, ProposalVersions]{
	ID:      "get-proposal-versions",
	Method:  "GET",
	Path:    "/api/proposals/{id}/versions",
	Role:    Owner,
	Summary: "Download a proposal's skill as it was, and as it would be",
	Handle:  getProposalVersions,
})

func getProposalVersions(ctx context.Context, c *Call, in *ProposalInput) (ProposalVersions, error) {
	stored, err := c.storedProposal(ctx, in.ID)
	if err != nil {
		return ProposalVersions{}, err
	}

	var versions ProposalVersions
	unreviewed := stored.BaseTrust == string(catalog.Community)
	versions.New, err = c.packVersion(stored.Name, stored.New, unreviewed)
	if err == nil && stored.Base != "" {
		versions.Base, err = c.packVersion(stored.Name, stored.Base, unreviewed)
	}
	return versions, err
}

// GetRegisteredVersion returns the files of a registered skill.
var GetRegisteredVersion = define(&Route[SkillInput, *PackedVersion]{
	ID:      "get-registered-version",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills/{id}/archive",
	Role:    Admin,
	Summary: "Download the present version of a registered skill",
	Handle:  getRegisteredVersion,
})

func getRegisteredVersion(ctx context.Context, c *Call, in *SkillInput) (*PackedVersion, error) {
	state, row, err := c.registered(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return c.packVersion(row.Entry.Name, row.Tree, state.Trust(row, "") == catalog.Community)
}
