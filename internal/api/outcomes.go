package api

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
)

// A Cutoff is the failure that ended a call after it had done a part of its work.
type Cutoff struct {
	Error string `json:"error,omitempty" doc:"The failure that ended the call after a part of its work."`

	cause error
}

// Err returns the failure, or nil.
func (c Cutoff) Err() error {
	if c.cause != nil || c.Error == "" {
		return c.cause
	}
	return errors.New(c.Error)
}

func (c *Call) cutoff(ctx context.Context, err error) Cutoff {
	if err == nil {
		return Cutoff{}
	}
	return Cutoff{Error: c.pathMask(ctx).public(c.Caller.PublicError(err).Error()), cause: err}
}

// Outcomes say what became of each skill. The failure of one skill does not fail the call.
type Outcomes struct {
	Skills  []*install.Outcome `json:"skills"`
	History []int64            `json:"history,omitempty" doc:"The entries of history that the call made."`
	NewLock string             `json:"newLock,omitempty" doc:"The lock file, if the call made it."`

	NewAttributes string `json:"newAttributes,omitempty" doc:"The .gitattributes, if the call added to it."`

	Questions   []Question   `json:"questions,omitempty" doc:"With ask: what to answer before calling again."`
	Collections []Collection `json:"collections,omitempty" doc:"The sources with several skills, none of them chosen."`
	Cutoff
}

// outcomes turns a manager's report and error into the answer for the caller.
func (c *Call) outcomes(ctx context.Context, report *install.Report, err error, dryRun bool) (Outcomes, error) {
	mask := c.pathMask(ctx)
	if report == nil || (err != nil && len(report.Skills) == 0) {
		return Outcomes{}, mask.publicError(err)
	}
	if !dryRun {
		c.addStanding(ctx, report.Skills)
		c.offerProjectReviews(report.Skills)
	}

	out := Outcomes{
		Skills:  append([]*install.Outcome{}, report.Skills...),
		History: report.History,
		NewLock: mask.public(report.NewLock),
		Cutoff:  c.cutoff(ctx, err),

		NewAttributes: mask.public(report.NewAttributes),
	}
	for _, o := range out.Skills {
		c.addAgentToCommand(o)
	}
	if c.Caller.Role != Admin {
		for _, o := range out.Skills {
			mask.hidePaths(o)
		}
	}
	return out, nil
}

// addAgentToCommand makes the command that leads to a newer version name the call's agent.
func (c *Call) addAgentToCommand(o *install.Outcome) {
	if o.Newer != nil && c.Agent != catalog.DefaultAgent {
		o.Newer.Command += " --agent " + c.Agent
	}
}

// addStanding adds to each outcome what the agent now sees of its skill.
func (c *Call) addStanding(ctx context.Context, outcomes []*install.Outcome) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return // the outcomes are true without it
	}
	if cat.Settings().Disabled {
		c.warn(skillsDisabled)
	}
	view, err := cat.View(ctx)
	if err != nil {
		return
	}

	for _, o := range outcomes {
		if o.Error != "" || o.Status == install.Removed {
			continue
		}
		winner, err := view.Find(o.Name, catalog.Person)
		if err != nil {
			continue
		}

		namesakes := append([]*catalog.Skill{winner}, winner.Shadows...)
		at := slices.IndexFunc(namesakes, func(s *catalog.Skill) bool { return s.Location() == o.Path })
		if at < 0 {
			continue
		}
		found := namesakes[at]
		o.Trust = string(found.Trust())
		if o.Status == install.Installed {
			o.Warnings = append(o.Warnings, found.Notes()[len(found.Warnings):]...)
		}
	}
}
