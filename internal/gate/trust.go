package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// Trust follows content. A receipt marks a skill as a third party's, and a grant raises the trust
// in one digest of such a skill. This file decides which of the two a change carries.

// CopyReceipt returns the receipt for a third party's files that have no source to be updated from.
func CopyReceipt(files *tree.Tree) *origin.Record {
	return &origin.Record{Kind: origin.Copied, Digest: files.Digest().String(), Revision: files.Revision().String()}
}

// keepThirdParty gives a change a receipt wherever it would otherwise pass a third party's text
// off as a person's own.
func (op Operation) keepThirdParty(ctx context.Context, checked *Checked) error {
	old := checked.change.Old
	next := &checked.change.New

	// The change brings its own record, as every install and update does.
	if next.Known() != nil || op.action.kind == fetching {
		return nil
	}

	// An edit in place is no review, so the skill keeps the receipt that it had, or none.
	inPlace := op.action.kind == editing || old.Tree.ID() == next.Tree.ID()
	if old.Tree != nil && inPlace {
		next.Receipt = old.Receipt
		return nil
	}

	// The catalog has judged a skill that is promoted or overridden, and knows an author's
	// original from an installed copy of it. A built-in skill is knack's own.
	if op.action == Promote || op.action == Override || next.Registered != nil && next.Registered.BuiltIn {
		return nil
	}

	isThirdParty, err := op.isThirdParty(ctx, checked)
	if err != nil {
		return fmt.Errorf("look up the origin of %s: %w", checked.change.Path, err)
	}
	if isThirdParty {
		next.Receipt = CopyReceipt(next.Tree)
	}
	return nil
}

// isThirdParty judges files that come without a record.
func (op Operation) isThirdParty(ctx context.Context, checked *Checked) (bool, error) {
	change := checked.change

	// A new version of a registered skill is an edit of it, wherever the files come from.
	if change.Old.Registered != nil && change.Old.Receipt != nil {
		return true, nil
	}
	if origin.IsMarked(checked.opened) || op.gate.thirdParty.Has(checked.opened) {
		return true, nil
	}

	known, err := op.gate.store.HasThirdParty(ctx, change.New.Tree.ID())
	if err != nil || known {
		return known, err
	}
	return op.isFromSandbox(ctx, checked)
}

// isFromSandbox reports whether a skill is being registered with a document that an agent keeps in its
// sandbox. A document that is registered already does not count, or an agent could lower the trust in
// a skill for the whole fleet by copying it.
func (op Operation) isFromSandbox(ctx context.Context, checked *Checked) (bool, error) {
	change := checked.change
	if change.New.Registered == nil || op.actor == Server() {
		return false, nil
	}
	document := documentOnly(change.New.Tree)
	if document.ID() == documentOnly(change.Old.Tree).ID() {
		return false, nil
	}
	return op.gate.store.HasOnShelves(ctx, shelf.WorkspacePrefix, document.ID())
}

// documentOnly returns a skill as the mirror of a sandbox holds it, or nil if it has no document.
func documentOnly(files *tree.Tree) *tree.Tree {
	if files == nil {
		return nil
	}
	for _, file := range files.AsFolder().Files {
		if layout.IsEntry(file.Path) {
			alone, _ := tree.New([]tree.File{tree.Plain(layout.Entry, file.Content, false)}) // the path is valid
			return alone
		}
	}
	return nil
}

// logThirdParty remembers third parties' text before it reaches a folder, from where it could be moved.
func (g *Gate) logThirdParty(checked []*Checked) error {
	var arriving, adopted []*skill.Skill
	for _, c := range checked {
		change := c.change
		switch {
		case c.opened == nil || change.New.Receipt == nil:
		case change.Old.Tree.ID() == change.New.Tree.ID():
			adopted = append(adopted, c.opened)
		default:
			arriving = append(arriving, c.opened)
		}
	}

	err := g.thirdParty.Add(time.Now(), arriving...)
	if err != nil {
		return err
	}
	// Nobody knows since when adopted files have been on this machine.
	return g.thirdParty.Add(time.Time{}, adopted...)
}

// Copy returns a skill as a folder, less its private files, with records that keep its trust and
// its author on another shelf.
func (g *Gate) Copy(s *catalog.Skill) (shelf.State, error) {
	files, _, err := s.SharedTree()
	if err != nil {
		return shelf.State{}, err
	}
	state := shelf.State{Tree: files}

	if s.Path != "." {
		reader := g.Reader(g.Shelf(s.Shelf.Path(".")))
		source, err := reader.Stat(s.Path, RecordName(reader, s.Entry))
		if err != nil {
			return shelf.State{}, err
		}
		state.Receipt = source.Receipt.Unpatched() // away from its lock, a patch is an edit like any other
		if source.ByAgent {
			state.Authored = source.Authored
		}
	}

	if s.IsThirdParty() && state.Receipt == nil {
		state.Receipt = CopyReceipt(state.Tree)
	}
	return state, nil
}

// SetUpstream gives the source's own files, which later updates merge from. Official says that
// knack's bundled registry or the default hub vouches for exactly those files.
func (c *Checked) SetUpstream(name string, files *tree.Tree, official bool) {
	c.upstream = files
	if official {
		c.grants = append(c.grants, newGrant("", name, files, catalog.Official))
	}
}

// Review makes the commit also count as the actor's review of the new files.
func (c *Checked) Review() error {
	actor := c.operation.actor
	if c.opened == nil || !mayAccept(actor, c.scan.Verdict) {
		return fault.Forbiddenf("%s cannot review %s", actor.name, c.change.Path)
	}
	c.grants = append(c.grants, newGrant(reviewScope(actor), c.SkillName(), c.change.New.Tree, catalog.Reviewed))
	return nil
}

func newGrant(agent, name string, files *tree.Tree, trust catalog.Trust) store.Grant {
	digest := files.Digest().String()
	return store.Grant{Agent: agent, Name: name, Digest: digest, Trust: string(trust), Tree: files.ID()}
}

// Review records that a person has read some files and trusts them, until any of them changes.
// An admin's review counts for every agent, and an owner's for that owner's agent alone.
func (g *Gate) Review(ctx context.Context, actor Actor, name string, files *tree.Tree) error {
	if !actor.IsPerson() {
		return fault.Forbiddenf("only a person can review a skill")
	}
	report, err := g.scan(ctx, files)
	if err != nil {
		return err
	}
	if report.Verdict == scan.Danger && !actor.IsAdmin() {
		return fault.Forbiddenf("the scan's verdict on %s is danger, so only an admin can review it", name)
	}

	grant := newGrant(reviewScope(actor), name, files, catalog.Reviewed)
	writer := g.audited(ctx, actor, "review", name+" at "+grant.Digest)
	record := func() error { return writer.Apply(ctx, store.Effects{Grants: []store.Grant{grant}}) }
	return g.archiveAndRecord(ctx, record, files)
}

// RevokeReviews withdraws the reviews of a name: an admin all of them, an owner those for that owner's agent.
func (g *Gate) RevokeReviews(ctx context.Context, actor Actor, name string) error {
	if !actor.IsPerson() {
		return fault.Forbiddenf("only a person can withdraw a review")
	}

	grants, err := g.store.Grants(ctx)
	if err != nil {
		return err
	}
	for _, grant := range grants {
		// Success would tell the owner that the skill is unreviewed again, which it would not be.
		if grant.Name == name && grant.Agent == "" && !actor.IsAdmin() {
			return fault.Forbiddenf("an admin reviewed %s for every agent, so only an admin can withdraw that", name)
		}
	}
	return g.audited(ctx, actor, "revoke-review", name).RevokeGrants(ctx, reviewScope(actor), name)
}

// RevokeReview takes back exactly what [Gate.Review] records for an actor and one content. Reviews of other
// versions stay, and so do those that owners made for their own agents.
func (g *Gate) RevokeReview(ctx context.Context, actor Actor, name, digest string) error {
	if !actor.IsPerson() {
		return fault.Forbiddenf("only a person can withdraw a review")
	}

	grant := store.Grant{Agent: reviewScope(actor), Name: name, Digest: digest, Trust: string(catalog.Reviewed)}
	revoked, err := g.audited(ctx, actor, "revoke-review", name+" at "+digest).RevokeGrant(ctx, grant)
	if err == nil && !revoked {
		return fault.NotFoundf("nothing was changed: you have no review of that version of %s to withdraw", name)
	}
	return err
}

// LastTrusted returns the files of a name that were last reviewed for an agent, or nil.
func (g *Gate) LastTrusted(ctx context.Context, agent, name string) (*tree.Tree, error) {
	grants, err := g.store.Grants(ctx)
	if err != nil {
		return nil, err
	}
	for _, grant := range grants {
		if grant.Name == name && (grant.Agent == "" || grant.Agent == agent) {
			files, _ := g.archives.Get(grant.Tree) // without its archive there is nothing to compare with
			return files, nil
		}
	}
	return nil, nil
}
