package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/storage/parallel"
)

// A ValidateInput names skills of an agent.
type ValidateInput struct {
	Scoped
	Body ValidateRequest
}

// ValidateRequest is the request body of [Validate].
type ValidateRequest struct {
	Names []string `json:"names"`
	Fix   bool     `json:"fix,omitempty" doc:"Fix headers, with the smallest edit."`

	// Targets do not travel, so only a command on this machine can point at files.
	Targets []author.Target `json:"-"`
}

// A Validated is one skill's report, after any fix.
type Validated struct {
	author.Result
	File string `json:"file" doc:"The file that the line numbers refer to."`
}

// Validations are the reports on skills, and the failures to find or fix a skill.
type Validations struct {
	Skills   []Validated `json:"skills"`
	History  []int64     `json:"history,omitempty" doc:"The entries of history that the fix made."`
	Failures []Cutoff    `json:"failures,omitempty"`
}

// Validate checks skills against the specification, and can fix their headers. It opens the database only if there
// is something to fix.
var Validate = define(&Route[ValidateInput, Validations]{
	ID:      "validate",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/validate",
	Role:    Owner,
	Summary: "Check skills against the specification, and optionally fix their headers",
	Handle:  validate,
})

func validate(ctx context.Context, c *Call, in *ValidateInput) (Validations, error) {
	targets, failures := c.targetsOf(ctx, in.Body)
	results := make([]author.Result, len(targets))
	parallel.Each(len(targets), func(i int) { results[i] = author.Check(targets[i]) })

	out := Validations{Skills: []Validated{}}
	if in.Body.Fix && slices.ContainsFunc(results, func(r author.Result) bool { return r.Fixable }) {
		g, err := c.App.Gate(ctx)
		if err != nil {
			return Validations{}, err
		}
		fixer := author.Fixer{Gate: g, Actor: c.Caller.Actor(), Agent: c.Agent}
		history, unmended := fixer.Fix(ctx, targets, results)
		out.History = history
		failures = append(failures, unmended...)

		targets = c.withFreshNames(ctx, in.Body, targets)
		parallel.Each(len(targets), func(i int) { results[i] = author.Recheck(targets[i], results[i]) })
	}

	mask := c.pathMask(ctx)
	for _, result := range results {
		result.Path = mask.public(result.Path)
		for i, finding := range result.Errors {
			result.Errors[i].Message = mask.public(finding.Message)
		}
		out.Skills = append(out.Skills, Validated{Result: result, File: mask.public(result.Document)})
	}
	for _, failure := range failures {
		out.Failures = append(out.Failures, c.cutoff(ctx, failure))
	}
	return out, nil
}

// targetsOf returns the skills that a request means, and why any name means none.
func (c *Call) targetsOf(ctx context.Context, request ValidateRequest) (targets []author.Target, failures []error) {
	if len(request.Names) == 0 {
		return request.Targets, nil
	}
	view, err := c.view(ctx)
	if err != nil {
		return nil, []error{err}
	}

	for _, name := range request.Names {
		target, err := author.Named(view, name)
		if err != nil {
			failures = append(failures, err)
		} else if !slices.ContainsFunc(targets, func(t author.Target) bool { return t.Path == target.Path }) {
			targets = append(targets, target)
		}
	}
	return targets, failures
}

// withFreshNames looks named skills up again, since one in the database is read at a single revision.
func (c *Call) withFreshNames(ctx context.Context, request ValidateRequest, targets []author.Target) []author.Target {
	if len(request.Names) == 0 {
		return targets
	}
	fresh, _ := c.targetsOf(ctx, request) // the first lookup has reported any failure
	for _, target := range fresh {
		at := slices.IndexFunc(targets, func(t author.Target) bool { return t.Path == target.Path })
		if at >= 0 {
			targets[at] = target
		}
	}
	return targets
}
