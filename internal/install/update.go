package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// updateRetries bounds how often an update starts again for a skill that keeps being edited.
const updateRetries = 3

// Update brings named skills, or all, to their recorded source's latest version.
// An edit that is saved meanwhile is merged like an earlier one. A rejected version is taken only
// if a person names the skill.
func (m *Manager) Update(ctx context.Context, names []string, opts Options) (*Report, error) {
	if opts.To != "" && (len(names) != 1 || opts.Prune || opts.Keep) {
		return nil, fault.Invalidf("to move to another version, name one skill, and neither prune nor keep")
	}
	rejected, err := m.Store.Declined(ctx, m.Agent)
	if err != nil {
		return nil, err
	}
	if opts.Patience > 0 {
		var abandonSlowSources context.CancelFunc
		ctx, abandonSlowSources = context.WithCancel(ctx)
		defer abandonSlowSources()
	}
	names, opts.joining = m.expandSets(names, opts)
	late := m.askSources(ctx, names, opts)
	opts.joining.late = late

	plan := func(d *openShelf, name string, o *Outcome) error {
		var err error
		if newcomer, isNew := opts.joining.found[o.Path]; isNew {
			err = m.planJoining(ctx, d, newcomer, opts, o)
		} else {
			err = m.planLatest(ctx, d, late[o.Path], opts, o)
		}
		if err != nil {
			return err
		}
		o.Rejected = o.upstream != nil && o.Status != Current && slices.Contains(rejected[name], o.Digest)
		if o.Rejected && (len(names) == 0 || !m.Actor.IsPerson()) {
			o.skip()
		}
		return nil
	}
	report, err := m.onShelves(ctx, m.Shelves, names, gate.Update, opts, plan)

	for _, s := range m.Shelves {
		for try := 0; err == nil && try < updateRetries; try++ {
			err = m.retryUpdate(ctx, s, report, opts, plan)
		}
	}
	if err == nil {
		// The count of known updates is a convenience, and its failure must not hide what was done.
		_ = m.rememberChecks(ctx, report)
	}
	return report, err
}

// skip drops an update that was planned, along with anything that stood in its way.
func (o *Outcome) skip() {
	*o = Outcome{
		Name:     o.Name,
		Status:   Skipped,
		Path:     o.Path,
		Source:   o.Source,
		Digest:   o.Digest,
		Rejected: true,
		Newer:    o.Newer,
		Changes:  o.Changes,
		from:     o.from,
		to:       o.to,
		found:    o.found,
	}
}

// retryUpdate plans again for the skills on one shelf whose commit met an edit, and replaces their outcomes.
func (m *Manager) retryUpdate(ctx context.Context, s Shelf, report *Report, opts Options, plan planner) error {
	var names []string
	raced := map[string]*Outcome{}
	for _, o := range report.Skills {
		_, changed := errors.AsType[*shelf.ChangedError](o.cause)
		if changed && o.Path == m.Gate.Reader(s.Ref).Path(o.Name) {
			names = append(names, o.Name)
			raced[o.Name] = o
		}
	}
	if names == nil {
		return nil
	}

	opts.joining = nil // the first attempt has found what there is to add
	again, err := m.onShelves(ctx, []Shelf{s}, names, gate.Update, opts, plan)
	for _, o := range again.Skills {
		if raced[o.Name] != nil {
			*raced[o.Name] = *o
		}
	}
	report.Add(&Report{History: again.History, NewLock: again.NewLock, NewAttributes: again.NewAttributes})
	return err
}

// planLatest plans the update of one skill, unless its source is late.
func (m *Manager) planLatest(ctx context.Context, d *openShelf, isLate bool, opts Options, o *Outcome) error {
	name := o.Name
	old, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return err
	}
	o.describe(old)

	switch {
	case d.hasLeft(old):
		return m.planForgetting(ctx, d, o)
	case old.Known().Damaged():
		return d.DamagedReceipt(name, false)
	case d.inForce(old.Origin) == nil:
		o.fail(Refused, errUnlocked(name))
		return nil
	case old.Tree == nil:
		o.fail(Missing, fault.Hintf(fault.Invalidf("its folder is missing"),
			"'knack install %s' brings it back, and 'knack remove %[1]s' forgets it", name))
		return nil
	case isLate:
		o.fail(Slow, fault.Unavailablef("its source has not answered yet"))
		return nil
	}

	followed, err := opts.followed(old.Known())
	if err != nil {
		return err
	}
	pick, err := m.latest(ctx, d, name, followed)
	_, moved := errors.AsType[movedError](err)
	switch {
	case moved:
		o.fail(Refused, err)
		return nil
	case isDropped(err) && opts.To == "":
		err = m.planDropped(ctx, d, old, err, opts, o)
	case err == nil:
		pick.isUpdate = true
		pick.indirect = old.Known().Indirect
		pick.NoDeps = old.Known().NoDeps
		err = m.planUpdate(ctx, d, old, pick, opts, o)
		m.noteVersions(ctx, d, old, pick, opts, o)
	}
	if err == nil && (opts.To == "" || !opts.DryRun) {
		o.noteCheck(d, old)
	}
	return err
}

// planUpdate merges a source's version into what is on the shelf.
func (m *Manager) planUpdate(
	ctx context.Context, d *openShelf, old shelf.State, pick Pick, opts Options, o *Outcome,
) error {
	known := old.Known()
	theirs, record, err := m.load(ctx, d, pick, known.Unpatched(), o)
	if err != nil {
		return err
	}
	record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known)
	if err != nil {
		return err
	}
	if old.Receipt != nil {
		record.Author = old.Receipt.Author
	}
	if known.Path != record.Path && !known.Adopted && !isSameFolder(d.specOf(known), pick) {
		o.Warnings = append(o.Warnings, fmt.Sprintf("in its source it was at %s, and is now taken from %s",
			cmp.Or(known.Path, "."), cmp.Or(record.Path, ".")))
	}

	// The three sides identify the update, so that a conflict and its settlement have one fingerprint.
	base := m.baseOf(ctx, d, o.Name, old)
	sides := fingerprint(o.Path, record.Source, base.ID(), old.Tree.ID(), theirs.ID())
	if old.Locked.IsPatched() {
		sides = fingerprint(sides, old.Locked.Patch.Digest)
	}
	o.Fingerprint = sides
	isComplete := len(record.Needs) == 0 // otherwise bindFingerprints adds to it, and checks it
	if isComplete && opts.Fingerprint != "" && opts.Fingerprint != sides {
		return ErrChanged
	}

	next, err := m.carryPatch(ctx, d, old, lockable{files: theirs, record: record}, opts, o)
	if err != nil || o.Error != "" {
		return err
	}
	base, err = base.WithoutLocalFiles(next.files, pick.Skill.Folder)
	if err != nil {
		return err
	}

	if base.ID() == next.files.ID() && d.inForce(old.Origin) != nil && isSameInstall(known, next.record) {
		o.describe(old)
		o.Status = Current
		o.linked = old
		return nil
	}

	merged, status, err := next.mergeEdits(ctx, o.Name, base, old.Tree, opts)
	if err != nil {
		return m.explainConflict(ctx, o, base, old.Tree, next.files, err)
	}
	o.Status = status
	if status == Current && known.IsPatched() && known.Patch.BaseRevision != record.Revision {
		o.Status = Updated // the files are the same, and the patch is not
	}
	change := shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: next.state(d, merged)}
	if err := m.check(ctx, d, change, o); err != nil {
		return err
	}
	o.Fingerprint = sides

	if !opts.Force {
		m.refuseRename(old.Tree, o)
	}
	return nil
}

// isSameInstall reports whether two records have the same revision, ref, clients, plugins and companions.
// An imported skill may still lack its commit, and is not the same until it has one.
func isSameInstall(a, b *origin.Record) bool {
	if a.Commit == "" && b.Commit != "" {
		return false
	}
	if !a.Equal(a.WithPlugins(b.Plugins)) {
		return false
	}
	if a.Indirect != b.Indirect || a.NoDeps != b.NoDeps || !slices.Equal(a.Needs, b.Needs) {
		return false
	}
	// The source may have changed just what knack or a patch changes too.
	if a.SourceRevision != b.SourceRevision || a.Unpatched().Revision != b.Unpatched().Revision {
		return false
	}
	return a.Revision == b.Revision && a.Ref == b.Ref && slices.Equal(a.Clients, b.Clients)
}

// mergeUpdate returns the files that an update leaves on the shelf, and the status that describes them.
func mergeUpdate(ctx context.Context, base, ours, theirs *tree.Tree, opts Options) (*tree.Tree, Status, error) {
	if base.ID() == theirs.ID() {
		return ours, Current, nil
	}
	if base.ID() == ours.ID() {
		return theirs, Updated, nil
	}

	merged, err := tree.Merge(ctx, base, ours.AsFolder(), theirs, opts.Prefer, opts.Resolutions...)
	if err != nil {
		return nil, "", err
	}
	if merged.Revision() == theirs.Revision() {
		return merged, Updated, nil
	}
	return merged, Merged, nil
}

// refuseRename fails an update that changes the name in the header. Under another name, the skill
// could take the place of a trusted one.
func (m *Manager) refuseRename(old *tree.Tree, o *Outcome) {
	before, err := old.Open(o.Name, m.Gate.Limits())
	if err != nil || o.Validation == nil || before.Name == o.Validation.Name {
		return
	}
	renamed := fault.Invalidf("the new version calls itself %s", o.Validation.Name)
	o.fail(Refused, fault.Hintf(renamed, "if that is right, a person can update it with --force"))
}

// explainConflict puts a merge conflict in the outcome, and returns any other error.
func (m *Manager) explainConflict(ctx context.Context, o *Outcome, base, ours, theirs *tree.Tree, err error) error {
	conflict, ok := errors.AsType[*tree.ConflictError](err)
	if !ok {
		return err
	}
	o.Conflicts = conflict.Paths
	o.compare(cmp.Or(base, ours), theirs)
	o.Adds = m.Gate.Adds(ctx, o.from, theirs)
	// A conflict has no resulting files, so the digest of the patch is what can be rejected.
	o.Digest = skill.Digest(sha256.Sum256([]byte(o.Patch()))).String()
	if base == nil {
		err = fmt.Errorf("%w, or may: the version that it started from is not known", err)
	}

	remedy := "a person must settle that"
	if m.Actor.IsPerson() {
		remedy = fmt.Sprintf("see both with 'knack diff %s', then merge them with 'knack merge %[1]s', "+
			"or run 'knack update %[1]s' with --ours or --theirs", o.Name)
	}
	o.fail(Conflict, fault.Hintf(fmt.Errorf("%w; it stays as it is", err), "%s", remedy))
	return nil
}
