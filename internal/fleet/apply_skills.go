package fleet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// What a plan does to a skill.
const (
	PlanAdd    = "add"
	PlanUpdate = "update"
	PlanDelete = "delete"
	PlanReview = "review" // the skill stays as it is
)

// A PlannedSkill is what a plan does to one skill.
type PlannedSkill struct {
	ID     string `json:"id"`
	Action string `json:"action" enum:"add,update,delete,review"`
	Before string `json:"before,omitempty" doc:"The ID of an archive."`
	After  string `json:"after,omitempty"`

	Files       []tree.Difference `json:"files,omitempty" doc:"For an update."`
	Fields      map[string]FromTo `json:"fields,omitempty" doc:"For an update: name, description, metadata and link."`
	Scan        *scan.Report      `json:"scan,omitempty" doc:"Left out if the scan is clean."`
	SelfRunning []autorun.Trigger `json:"selfRunning,omitempty" doc:"What a client would newly run by itself."`
	Trust       catalog.Trust     `json:"trust,omitempty" doc:"The trust that the skill then has."`
}

func (p *planner) planSkills(ctx context.Context) error {
	byID := func(a, b DeclaredSkill) int { return strings.Compare(a.ID, b.ID) }
	isDeclared := map[string]bool{}
	for _, declared := range slices.SortedFunc(slices.Values(p.declared.Skills), byID) {
		isDeclared[declared.ID] = true
		if err := p.planSkill(ctx, declared); err != nil {
			return fmt.Errorf("%s: %w", declared.ID, err)
		}
	}

	for _, row := range p.state.Rows(registry.System) {
		if isDeclared[row.Path] || comesBack(row.Records.Registered) {
			continue
		}
		if p.recalled[row.Path] { // an export lacks it, and applying an export must change nothing
			p.plan.Warnings = append(p.plan.Warnings,
				row.Path+" is recalled, and so is never pruned; 'knack fleet delete' removes it")
			continue
		}
		if !p.Prune {
			p.plan.Kept = append(p.plan.Kept, "the skill "+row.Path)
			continue
		}
		if err := p.planDeletion(ctx, row); err != nil {
			return fmt.Errorf("%s: %w", row.Path, err)
		}
	}
	return nil
}

// comesBack reports whether a server registers a skill whenever it starts, so that deleting it would not last.
func comesBack(registered *origin.Registration) bool {
	return registered.BuiltIn || registered.Link != "" && registered.Stamp != 0
}

func (p *planner) planSkill(ctx context.Context, declared DeclaredSkill) error {
	files, _, err := ReadArchive(declared.Archive, p.Gate.Limits())
	if err != nil {
		return err
	}
	if p.declared.Fetched {
		declared.Trust = catalog.Community
		declared.Source.Location = cmp.Or(declared.Source.Location, p.declared.Source.Location)
	}

	old, next, err := p.edited(declared.ID, gate.Apply, func(old shelf.State) (shelf.State, error) {
		return p.wanted(declared, files, old)
	})
	if err != nil {
		return err
	}
	row := p.state.Row(registry.System, declared.ID)
	needsReview := p.Review && row != nil && p.state.Trust(row, "") == catalog.Community
	if p.recalled[declared.ID] && old.Tree.ID() == files.ID() {
		p.plan.Warnings = append(p.plan.Warnings, declared.ID+" stays recalled, so no agent gets it")
		needsReview = false
	}
	if next.Equal(old) && !needsReview {
		return nil
	}

	if old.Tree.ID() != files.ID() && p.state.Rollout(declared.ID) != nil {
		return &store.RolloutError{Skill: declared.ID}
	}

	operation := p.operation
	if declared.Source.Location != "" {
		operation = operation.From(policy.AddressOf(declared.Source.Location, declared.Source.Path))
	}
	change := shelf.Change{Path: declared.ID, Name: skill.Slug(declared.ID), Old: old, New: next}
	checked, err := operation.Check(ctx, change)
	if err != nil {
		return err
	}
	checked.Accept(gate.Consent{Danger: p.Force})
	if err := checked.Refusal(); err != nil {
		return err
	}

	planned := describePlanned(checked)
	planned.Trust, err = p.settleTrust(checked, p.Review || declared.Trust == catalog.Reviewed)
	p.add(planned, checked)
	return err
}

// wanted returns a skill as it is declared. Files that are registered already keep their trust and their link.
func (p *planner) wanted(declared DeclaredSkill, files *tree.Tree, old shelf.State) (shelf.State, error) {
	record, err := declared.Registration().record(old.Registered)
	if err != nil {
		return old, err
	}
	next := shelf.State{Tree: files, Origin: shelf.Origin{Registered: record}}
	if files.ID() != old.Tree.ID() {
		next.Receipt = p.receiptFor(files, declared.Trust, "")
		return next, nil
	}

	present := old.Registered
	if record.Name == present.Name && record.Description == present.Description &&
		bytes.Equal(record.Metadata, present.Metadata) {
		next.Registered = present
	}
	next.Receipt = old.Receipt
	return next, nil
}

// settleTrust makes a change count as a review if that is asked for, and returns the trust that results.
func (p *planner) settleTrust(checked *gate.Checked, review bool) (catalog.Trust, error) {
	next := checked.Change().New
	opened, err := next.Tree.Open("skill", p.Gate.Limits())
	if err != nil {
		return "", err
	}
	if next.Receipt == nil && !origin.IsMarked(opened) {
		return catalog.Local, nil
	}
	if review {
		return catalog.Reviewed, checked.Review()
	}

	entry := &shelf.Entry{Name: checked.SkillName(), Digest: next.Tree.Digest().String(), Marked: true}
	return p.state.Trust(&registry.Row{Path: checked.Change().Path, Entry: entry}, ""), nil
}

func (p *planner) planDeletion(ctx context.Context, row *registry.Row) error {
	if p.state.Rollout(row.Path) != nil {
		return &store.RolloutError{Skill: row.Path}
	}
	old, _, err := p.edited(row.Path, gate.Apply, func(shelf.State) (shelf.State, error) { return shelf.State{}, nil })
	if err != nil || old.Tree == nil {
		return err
	}
	checked, err := p.operation.Check(ctx, shelf.Change{Path: row.Path, Name: skill.Slug(row.Path), Old: old})
	if err != nil {
		return err
	}

	p.deleted[row.Path] = row
	p.add(PlannedSkill{ID: row.Path, Action: PlanDelete, Before: old.Tree.ID()}, checked)
	return nil
}

func (p *planner) add(planned PlannedSkill, checked *gate.Checked) {
	p.plan.Skills = append(p.plan.Skills, planned)
	p.checked = append(p.checked, checked)
}

// describePlanned takes a change that leaves a skill registered.
func describePlanned(checked *gate.Checked) PlannedSkill {
	change := checked.Change()
	old, next := change.Old, change.New
	planned := PlannedSkill{
		ID:          change.Path,
		Before:      old.Tree.ID(),
		After:       next.Tree.ID(),
		SelfRunning: autorun.Added(autorun.Find(old.Tree), autorun.Find(next.Tree)),
	}
	if checked.Scan().Verdict != scan.Clean {
		planned.Scan = checked.Scan()
	}

	switch {
	case old.Tree == nil:
		planned.Action = PlanAdd
	case old.Equal(next):
		planned.Action = PlanReview
		planned.SelfRunning = autorun.Find(next.Tree) // the review lets it into sandboxes
	default:
		planned.Action = PlanUpdate
		planned.Files = tree.Differences(old.Tree, next.Tree)
		planned.Fields = changedFields(old.Registered, next.Registered)
	}
	return planned
}

func changedFields(old, next *origin.Registration) map[string]FromTo {
	changed := map[string]FromTo{}
	compare := func(field, from, to string) {
		if from != to {
			changed[field] = FromTo{From: from, To: to}
		}
	}
	compare("name", old.Name, next.Name)
	compare("description", old.Description, next.Description)
	compare("metadata", string(old.Metadata), string(next.Metadata))
	compare("link", old.Link, next.Link)
	return changed
}
