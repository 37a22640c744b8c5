package gate

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
)

// This file holds changes to what the knack.yaml files say. Unlike the scan's own refusal, theirs yields to no consent.

// Policies returns the policies that govern what an actor puts on a shelf. An agent is also held to those of
// the project that it works in, since it would read there whatever it installs for itself.
func (g *Gate) Policies(actor Actor, ref shelf.Ref) (policy.Set, error) {
	project := projectOf(ref)
	if project == "" && actor.role == agentRole && g.shelves.ProjectRoot != nil {
		project = g.shelves.ProjectRoot()
	}
	return g.policies.For(project)
}

// PoliciesIn returns the policies that govern a project's folder, or for "" the home's alone.
func (g *Gate) PoliciesIn(project string) (policy.Set, error) { return g.policies.For(project) }

// projectOf returns the folder of a shelf's lock, or "".
func projectOf(ref shelf.Ref) string {
	if ref.LockFile() == "" {
		return ""
	}
	return filepath.Dir(ref.LockFile())
}

// CheckOrigin returns a [*policy.Violation] unless a skill with a record may be on a shelf. A skill without a record
// is somebody's own, and so is what an agent wrote.
func CheckOrigin(policies policy.Set, ref shelf.Ref, record *origin.Record) error {
	if record == nil || record.Kind == origin.ByAgent || !policies.HasSourceRules() {
		return nil
	}
	err := policies.CheckSource(policy.AddressOfRecord(record, projectOf(ref)))
	if err != nil {
		return err
	}

	// A skill's links can bring files from elsewhere in its source.
	for _, adaptation := range record.Adaptations {
		for _, from := range slices.Sorted(maps.Values(adaptation.Copies)) {
			copied := &origin.Record{Source: record.Source, Kind: record.Kind, Path: from}
			err := policies.CheckNotDenied(policy.AddressOfRecord(copied, projectOf(ref)))
			if err != nil {
				return err
			}
		}
	}

	// The marketplace that led to the skill is asked again by each update.
	for _, plugin := range record.Plugins {
		market := &origin.Record{Source: plugin.Source, Kind: plugin.Kind, Path: plugin.Path}
		err := policies.CheckFetch(policy.AddressOfRecord(market, projectOf(ref)))
		if err != nil {
			return err
		}
	}
	return nil
}

// govern returns why the policies refuse a change that has been scanned, or nil.
func (op Operation) govern(checked *Checked) error {
	change := checked.change
	bringsNothing := change.Old.Tree.ID() == change.New.Tree.ID() && op.action.kind != fetching
	isBuiltIn := change.New.Registered != nil && change.New.Registered.BuiltIn
	// A folder in which a person writes skills is not one that agents read through knack.
	isWorkbench := op.shelf.Kind() == shelf.Elsewhere && slices.Contains([]Action{Start, Fix}, op.action)
	if bringsNothing || isBuiltIn || isWorkbench {
		return nil
	}

	policies, err := op.gate.Policies(op.actor, op.shelf)
	if err != nil {
		return err
	}
	err = op.checkSource(policies, change)
	if err != nil {
		return err
	}
	return policies.CheckVerdict(checked.scan.Verdict)
}

// From returns the operation for a copy of a skill that was installed from an address. The receipt of a copy names
// no source, so without this no allow list would admit it.
func (op Operation) From(source policy.Address) Operation {
	op.source = &source
	return op
}

func (op Operation) checkSource(policies policy.Set, change shelf.Change) error {
	record := change.New.Known()
	isCopy := record != nil && record.Kind == origin.Copied
	switch {
	case op.source != nil:
		return checkCopy(policies, *op.source, change.New.Tree)
	case op.action.kind == editing && change.Old.Tree != nil:
		return nil // an edit brings nothing more from the skill's source
	case isCopy && (op.action.kind == restoring || slices.Contains([]Action{Sync, Migrate, Update}, op.action)):
		return nil // the skill's source was judged when the skill first came to this shelf
	}
	return CheckOrigin(policies, op.shelf, record)
}

// checkCopy holds a copy of an installed skill to the sources and signers of the policies. A copy has no record of
// what knack changed in it, so its files must be those that were signed.
func checkCopy(policies policy.Set, source policy.Address, files *tree.Tree) error {
	if err := policies.CheckSource(source); err != nil {
		return err
	}
	return policies.CheckSignature(source, signature.OfTree(files))
}

// Forbidden returns the refusal of the change by a knack.yaml, which no consent lifts, or nil.
func (c *Checked) Forbidden() error { return c.forbidden }
