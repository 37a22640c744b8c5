package gate

import (
	"context"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
)

// A Draft is what a person or a model has made of a skill. The gate works out its records and its trust.
type Draft struct {
	Agent string // in whose catalog the skill was opened
	Skill string // its name there

	// Path and Record say where the draft goes, as in [shelf.Change], and Old what is there.
	Path   string
	Record string
	Old    shelf.State

	// Base is what was edited, which may lie on another shelf. It is nil for a new skill.
	Base *tree.Tree
	// BaseOrigin has the records that the result keeps.
	BaseOrigin shelf.Origin
	// ThirdParty says that Base, or anything that the model had read, is a third party's.
	ThirdParty bool

	Files *tree.Tree
}

// CheckDraft is [Operation.Check] for an edit.
func (op Operation) CheckDraft(ctx context.Context, draft Draft) (*Checked, error) {
	next := shelf.State{Tree: draft.Files, Origin: draft.BaseOrigin}
	next.Authored = nil

	if op.action == Save || op.action == approve {
		op.recordAuthor(draft, &next)
	}
	if draft.ThirdParty && next.Known() == nil {
		next.Receipt = CopyReceipt(draft.Files)
	}

	checked, err := op.Check(ctx, shelf.Change{Path: draft.Path, Name: draft.Record, Old: draft.Old, New: next})
	if err != nil {
		return nil, err
	}
	checked.shadows = draft.Base != nil && draft.Old.Tree == nil

	if !op.actor.IsPerson() || draft.Base == nil {
		return checked, nil
	}
	err = op.acceptHiding(ctx, draft, checked)
	if err == nil && checked.change.New.Known() != nil {
		err = op.carryReview(ctx, draft, checked)
	}
	return checked, err
}

// recordAuthor notes a model's work. A model's change to a person's skill leaves it that person's.
func (op Operation) recordAuthor(draft Draft, next *shelf.State) {
	digest := draft.Files.Digest().String()
	revision := draft.Files.Revision().String()

	if draft.Base == nil || draft.Old.ByAgent() {
		next.Authored = &origin.Authorship{
			Agent:    draft.Agent,
			Digest:   digest,
			Revision: revision,
			Written:  time.Now().UTC(),
			Approved: op.action == approve,
		}
		if draft.Base != nil {
			next.Authored.Absorbed = draft.Old.Authored.Absorbed
		}
	}

	// An installed skill keeps its receipt, so that an update merges the edit.
	installed := draft.Old.Tree != nil && next.Receipt != nil && next.Receipt.Kind != origin.ByAgent
	if draft.ThirdParty && !installed {
		author := Agent(draft.Agent).name
		next.Receipt = &origin.Record{
			Source:   author,
			Kind:     origin.ByAgent,
			Digest:   digest,
			Revision: revision,
			Author:   author,
		}
	}
}

// carryReview keeps an edit of reviewed files reviewed, since the person has seen all that is new.
// The new review counts for no more agents than the old one did, and than the person's own would.
func (op Operation) carryReview(ctx context.Context, draft Draft, checked *Checked) error {
	grants, err := op.gate.store.Grants(ctx)
	if err != nil {
		return err
	}

	digest := draft.Base.Digest().String()
	for _, grant := range grants {
		if grant.Name != draft.Skill || grant.Digest != digest {
			continue
		}
		switch grant.Agent {
		case "":
			review := newGrant(reviewScope(op.actor), draft.Skill, draft.Files, catalog.Reviewed)
			checked.grants = append(checked.grants, review)
		case draft.Agent:
			checked.grants = append(checked.grants, newGrant(draft.Agent, draft.Skill, draft.Files, catalog.Reviewed))
		}
	}
	return nil
}
