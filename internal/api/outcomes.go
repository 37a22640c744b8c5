package api

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// This file is what the operations on several skills share.

// A Placement chooses one of the agent's folders.
type Placement struct {
	Global  bool `json:"global,omitempty" doc:"Use the agent's own folder, even inside a project."`
	Library bool `json:"library,omitempty" doc:"Use the folder that only knack reads."`
}

func (p Placement) destination() (stack.Destination, error) {
	switch {
	case p.Global && p.Library:
		return stack.Nearest, fault.Invalidf("give either global or library")
	case p.Global:
		return stack.Private, nil
	case p.Library:
		return stack.InLibrary, nil
	}
	return stack.Nearest, nil
}

// isLocal reports whether the caller is the person at this machine, whose files these are.
func (c *Call) isLocal() bool { return c.Caller.Actor() == gate.Person() }

// managerAt reaches the one shelf that a placement chooses, or else all of the agent's.
func (c *Call) managerAt(ctx context.Context, where Placement) (*install.Manager, error) {
	to, err := where.destination()
	if err != nil {
		return nil, err
	}
	m, err := c.attendedManager(ctx)
	if err != nil {
		return nil, err
	}
	if to == stack.Nearest && len(m.Shelves) > 0 {
		return m, nil
	}

	only, err := c.App.Managers.Shelf(c.Agent, to)
	if err != nil {
		return nil, err
	}
	err = m.Gate.Reaches(m.Actor, only.Ref)
	if err != nil {
		return nil, err
	}
	m.Shelves, m.Narrowed = []install.Shelf{only}, true
	return m, nil
}

// sourceManager is managerAt for a call that names sources.
func (c *Call) sourceManager(ctx context.Context, where Placement) (*install.Manager, error) {
	m, err := c.managerAt(ctx, where)
	if err != nil {
		return nil, err
	}
	if !c.isLocal() {
		m.Places.WorkDir = "" // owner/repo must not mean a folder that lies where the gateway was started
	}
	return m, nil
}

// A Cutoff is the failure that ended a call after it had done a part of its work.
type Cutoff struct {
	Error string `json:"error,omitempty" doc:"What cut the call short, after what the rest of the answer tells."`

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
	return Cutoff{Error: c.labeller(ctx).public(c.Caller.PublicError(err).Error()), cause: err}
}

// Outcomes are what became of each skill. That one of them failed does not fail the call.
type Outcomes struct {
	Skills  []*install.Outcome `json:"skills"`
	History []int64            `json:"history,omitempty" doc:"The entries that the call made."`
	NewLock string             `json:"newLock,omitempty" doc:"The lock file, if the call made it."`

	Questions   []Question   `json:"questions,omitempty" doc:"With ask: what to answer before calling again."`
	Collections []Collection `json:"collections,omitempty" doc:"The sources with several skills, none of them chosen."`
	Cutoff
}

// outcomes words a manager's report for the caller.
func (c *Call) outcomes(ctx context.Context, report *install.Report, err error, dryRun bool) (Outcomes, error) {
	labels := c.labeller(ctx)
	if report == nil || err != nil && len(report.Skills) == 0 {
		return Outcomes{}, labels.publicError(err)
	}
	if !dryRun {
		c.addStanding(ctx, report.Skills)
	}

	out := Outcomes{
		Skills:  append([]*install.Outcome{}, report.Skills...),
		History: report.History,
		NewLock: labels.public(report.NewLock),
		Cutoff:  c.cutoff(ctx, err),
	}
	if c.Caller.Role != Admin {
		for _, o := range out.Skills {
			labels.hidePaths(o)
		}
	}
	return out, nil
}

// labeller returns a reading that only serves to hide the gateway's paths.
func (c *Call) labeller(ctx context.Context) *reading {
	if c.Caller.Role == Admin {
		return &reading{}
	}
	cat, err := c.catalog(ctx)
	if err != nil {
		cat = catalog.New(nil, catalog.Settings{}) // knack's home still has a label
	}
	return &reading{paths: c.folderLabels(cat)}
}

func (r *reading) hidePaths(o *install.Outcome) {
	o.Path = r.public(o.Path)
	o.Error = r.public(o.Error)
	for i, warning := range o.Warnings {
		o.Warnings[i] = r.public(warning)
	}
	for i, link := range o.Links {
		o.Links[i].Path = "[" + link.Client + "]/" + filepath.Base(link.Path)
		o.Links[i].Error = r.public(link.Error)
	}
	if filepath.IsAbs(o.Source) || strings.HasPrefix(o.Source, "file://") {
		o.Source = "[gateway]/" + filepath.Base(o.Source)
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
