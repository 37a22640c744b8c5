package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// ApplyOptions say how far an apply goes.
type ApplyOptions struct {
	Prune  bool `json:"prune,omitempty" doc:"Also remove the skills, assignments and members that the source lacks."`
	Force  bool `json:"force,omitempty" doc:"Take the skills whatever the scan says."`
	Review bool `json:"review,omitempty" doc:"Count this as the caller's review of the source's third-party skills."`
}

// An ApplyPlan is what it takes to make the registry match a source.
type ApplyPlan struct {
	Source    string           `json:"source,omitempty"`
	Commit    string           `json:"commit,omitempty"`
	Skills    []PlannedSkill   `json:"skills"`
	Settings  []PlannedSetting `json:"settings" doc:"The changes to assignments and to agents' groups."`
	NewAgents []string         `json:"newAgents,omitempty" doc:"The agents that are added, since a group names them."`
	Kept      []string         `json:"kept,omitempty" doc:"What the source lacks, and prune would remove. For people."`
	Warnings  []string         `json:"warnings,omitempty"`
	Checksum  string           `json:"checksum" doc:"Identifies the changes. Give it as expect, to make exactly these."`
	History   int64            `json:"history,omitempty" doc:"The entry of history, once the plan is carried out."`
}

// IsEmpty reports whether the registry matches the source already.
func (p ApplyPlan) IsEmpty() bool { return len(p.Skills) == 0 && len(p.Settings) == 0 }

// Summary counts the plan's changes, such as "2 skills and 1 setting".
func (p ApplyPlan) Summary() string {
	return text.Count(len(p.Skills), "skill") + " and " + text.Count(len(p.Settings), "setting")
}

// ErrPlanChanged refuses an apply that would now do something other than what was shown.
var ErrPlanChanged = fault.Mark(fault.Conflict, errors.New(
	"nothing was changed, because the registry or the source has changed since the plan was made; look at it again"))

// A planner works out one plan, and keeps what it takes to carry it out.
type planner struct {
	*Fleet
	ApplyOptions
	declared  Declaration
	state     *registry.State
	recalled  map[string]bool // by ID
	operation gate.Operation

	plan     ApplyPlan
	checked  []*gate.Checked
	settings []store.SettingChange
	deleted  map[string]*registry.Row // by ID
}

// Plan returns what Apply would do. It fails where Apply would, as for a skill that the scan or a policy refuses.
func (f *Fleet) Plan(ctx context.Context, d Declaration, opts ApplyOptions) (ApplyPlan, error) {
	p, err := f.newPlan(ctx, d, opts)
	if err != nil {
		return ApplyPlan{}, err
	}
	return p.plan, nil
}

// Apply makes the registry match a declaration, all or nothing, as one entry of history. Unless expect is "", it
// fails with [ErrPlanChanged] if there is something to do and its plan has another checksum.
func (f *Fleet) Apply(ctx context.Context, d Declaration, opts ApplyOptions, expect string) (ApplyPlan, error) {
	p, err := f.newPlan(ctx, d, opts)
	switch {
	case err != nil:
		return ApplyPlan{}, err
	case p.plan.IsEmpty():
		return p.plan, nil
	case expect != "" && expect != p.plan.Checksum:
		return ApplyPlan{}, ErrPlanChanged
	}

	p.plan.History, err = p.operation.CommitFrom(ctx, d.Source.applied(), p.settings, p.checked...)
	if fault.KindOf(err) != fault.Conflict {
		return p.plan, err
	}

	// Of two equal requests at once, the second finds its work done.
	again, planErr := f.newPlan(ctx, d, opts)
	if planErr == nil && again.plan.IsEmpty() {
		return again.plan, nil
	}
	return ApplyPlan{}, err
}

func (f *Fleet) newPlan(ctx context.Context, d Declaration, opts ApplyOptions) (*planner, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if err := f.checkDeclaredSource(d); err != nil {
		return nil, err
	}
	state, assignments, err := f.present(ctx)
	if err != nil {
		return nil, err
	}

	recalled, err := f.recalledSkills(state)
	if err != nil {
		return nil, err
	}

	source := d.Source.applied()
	p := &planner{
		Fleet:        f,
		ApplyOptions: opts,
		declared:     d,
		state:        state,
		recalled:     recalled,
		operation:    f.Gate.Begin(f.Actor, system, gate.Apply),
		deleted:      map[string]*registry.Row{},
		plan: ApplyPlan{
			Source:   source.Source,
			Commit:   source.Commit,
			Skills:   []PlannedSkill{},
			Settings: []PlannedSetting{},
		},
	}
	if err := p.planSkills(ctx); err != nil {
		return nil, err
	}
	if err := p.planGroups(); err != nil {
		return nil, err
	}
	if err := p.planAssignments(assignments); err != nil {
		return nil, err
	}

	slices.Sort(p.plan.Warnings)
	p.plan.Warnings = slices.Compact(p.plan.Warnings)
	p.plan.Checksum = p.checksum()
	return p, nil
}

// checkDeclaredSource holds a fetched source to the policy even if none of its skills changes, since it still
// assigns them.
func (f *Fleet) checkDeclaredSource(d Declaration) error {
	if !d.Fetched {
		return nil
	}
	policies, err := f.Gate.Policies(f.Actor, system)
	if err != nil {
		return err
	}
	return policies.CheckFetch(policy.AddressOf(d.Source.Location, d.Source.Path))
}

// checksum covers all that the plan shows of its changes, and the records that go with each skill.
func (p *planner) checksum() string {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	_ = encoder.Encode(ApplyPlan{ // plain data
		Source:    p.plan.Source,
		Commit:    p.plan.Commit,
		Skills:    p.plan.Skills,
		Settings:  p.plan.Settings,
		NewAgents: p.plan.NewAgents,
	})
	for _, checked := range p.checked {
		_ = encoder.Encode([]string{checked.Change().Old.Encode(), checked.Change().New.Encode()})
	}
	return hex.EncodeToString(sum.Sum(nil))
}
