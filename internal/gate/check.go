package gate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Checked is a change that has been validated and scanned. Only [Operation.Check] makes one,
// and only the same operation can commit it.
type Checked struct {
	operation Operation
	change    shelf.Change

	opened     *skill.Skill // nil if the change only removes, or restores what cannot be read
	validation *skill.Report
	scan       *scan.Report
	triggers   []autorun.Trigger
	forbidden  error // by a recall, or a knack.yaml

	verdictAccepted  bool
	triggersAccepted bool
	waived           bool // an admin has accepted danger in so many words
	shadows          bool // it is a copy that will hide another skill

	// These are stored with the change.
	grants   []store.Grant
	upstream *tree.Tree
}

// A Consent is what a person has said yes to.
type Consent struct {
	Danger      bool // a scan that says danger, or anything less
	Incomplete  bool // a scan that could not read every file
	SelfRunning bool // exactly the change's Triggers
}

// Change returns the change, with the records that the gate has given it.
func (c *Checked) Change() shelf.Change { return c.change }

// Validation returns nil for a change that writes no skill, or restores one.
func (c *Checked) Validation() *skill.Report { return c.validation }

// Scan returns nil for a change that puts nothing where a model could read it.
func (c *Checked) Scan() *scan.Report { return c.scan }

// Triggers returns what the change lets run by itself that no person has yet agreed to.
func (c *Checked) Triggers() []autorun.Trigger { return c.triggers }

// Blocked reports whether the scan's verdict keeps the change from being committed.
func (c *Checked) Blocked() bool {
	return c.scan != nil && c.scan.Verdict.AtLeast(scan.Incomplete) && !c.verdictAccepted
}

// NeedsYes reports whether the change's triggers keep it from being committed.
func (c *Checked) NeedsYes() bool { return len(c.triggers) > 0 && !c.triggersAccepted }

// Accept records a consent, as far as the actor may give it. The rest of it has no effect.
func (c *Checked) Accept(consent Consent) {
	actor := c.operation.actor
	if consent.SelfRunning && actor.IsPerson() {
		c.triggersAccepted = true
	}
	if !c.Blocked() || !mayAccept(actor, c.scan.Verdict) {
		return
	}

	if consent.Danger || consent.Incomplete && c.scan.Verdict == scan.Incomplete {
		c.verdictAccepted = true
		c.waived = c.scan.Verdict == scan.Danger
	}
}

// LinkToClient says that the skill is about to reach a client that does not have it yet. All that
// runs by itself is then new to that client, and not only what this change adds.
func (c *Checked) LinkToClient() {
	c.triggers = autorun.Find(c.change.New.Tree)
	c.triggersAccepted = false
}

// Check validates and scans what a change would put on the shelf. It fails if that would not
// load, but no finding of validation blocks it. It writes nothing, so it also serves a dry run.
func (op Operation) Check(ctx context.Context, change shelf.Change) (*Checked, error) {
	keepsContent := op.action.kind == restoring || op.action.kind == moving
	if !keepsContent {
		err := checkReplaceable(change)
		if err != nil {
			return nil, err
		}
	}

	// A patch file stays as it is unless the change brings another, or takes the patch out of the lock.
	if !change.New.Locked.IsPatched() {
		change.New.Patch = nil
	} else if change.New.Patch == nil {
		change.New.Patch = change.Old.Patch
	}

	checked := &Checked{operation: op, change: change}
	files := change.New.Tree
	if files == nil || files.IsLink() || shelf.IsArchived(change.Path) {
		return checked, nil
	}

	var err error
	checked.scan, err = op.gate.scan(ctx, files)
	if err != nil {
		return nil, err
	}
	unchanged := files.ID() == change.Old.Tree.ID()

	if keepsContent {
		checked.verdictAccepted = unchanged || mayAccept(op.actor, checked.scan.Verdict)
		checked.forbidden = cmp.Or(op.checkRecalls(ctx, change), op.govern(checked))
		holdBackSource(&checked.change)
		return checked, nil
	}

	checked.opened, err = files.Open(change.Name, op.gate.limits)
	if err != nil {
		return nil, fault.Mark(fault.Invalid, err)
	}
	checked.validation = new(checked.opened.Validate())
	err = op.checkSameSkill(checked)
	if err != nil {
		return nil, err
	}

	// Fetching the files that are there already still adopts them, and links them to clients.
	checked.verdictAccepted = unchanged && op.action.kind != fetching
	checked.triggers = op.newTriggers(change)

	err = op.keepThirdParty(ctx, checked)
	if err != nil {
		return nil, err
	}
	checked.forbidden = cmp.Or(op.checkRecalls(ctx, change), op.govern(checked))
	return checked, nil
}

// newTriggers returns what needs a yes. What a person types or publishes is that person's own doing.
func (op Operation) newTriggers(change shelf.Change) []autorun.Trigger {
	if op.actor.IsPerson() && op.action.kind != fetching {
		return nil
	}

	// Triggers that a client can run there already are no news, unless another source takes over.
	var before []autorun.Trigger
	unchanged := change.Old.Tree.ID() == change.New.Tree.ID()
	if op.action.kind != fetching || unchanged || sameSource(change.Old, change.New) {
		before = autorun.Find(change.Old.Tree)
	}
	return autorun.Added(before, autorun.Find(change.New.Tree))
}

// checkReplaceable refuses to take away something at a skill's path that is not one skill.
func checkReplaceable(change shelf.Change) error {
	old := change.Old.Tree
	if old == nil || old.ID() == change.New.Tree.ID() {
		return nil
	}
	if old.IsLink() && change.New.Tree != nil {
		return fault.Invalidf("%s is a link to a folder of yours, which knack does not replace with a copy; "+
			"remove it first", change.Path)
	}

	members := groupMembers(old)
	if len(members) > 0 {
		return fault.Invalidf("%s is a folder of other skills (%s), and was left alone; rename that folder first",
			change.Path, text.Line(text.Shorten(text.List(members, "and"), 200)))
	}
	return nil
}

// groupMembers returns the skills in a folder that is not a skill itself.
func groupMembers(folder *tree.Tree) []string {
	var members []string
	for _, file := range folder.Files {
		if layout.IsEntry(file.Path) {
			return nil
		}
		if layout.IsEntry(path.Base(file.Path)) {
			members = append(members, path.Dir(file.Path))
		}
	}
	return slices.Compact(members)
}

// A BlockedError is a change that the scan's verdict keeps from being made.
type BlockedError struct {
	Path string
	Scan *scan.Report
	// Acceptable says that this actor could accept the verdict.
	Acceptable bool
}

func (e *BlockedError) Error() string {
	why := "part of it could not be scanned"
	if e.Scan.Verdict == scan.Danger {
		worst := e.Scan.Findings[0]
		why = fmt.Sprintf("%s at %s:%d", worst.Rule, text.Line(worst.File), worst.Line)
	}

	wayOut := "rewrite what it objects to, or have an admin accept it"
	if e.Acceptable {
		wayOut = e.Hint()
	}
	return fmt.Sprintf("the scan's verdict is %s (%s); %s", e.Scan.Verdict, why, wayOut)
}

// Hint implements [fault.Hinter].
func (e *BlockedError) Hint() string {
	return "read the findings with 'knack scan', and if they are harmless, use --force"
}

// FaultKind marks the error as the scan's refusal.
func (e *BlockedError) FaultKind() fault.Kind { return fault.Blocked }

// A SelfRunningError is a change that would run commands by itself, without a person's yes.
type SelfRunningError struct {
	Path     string
	Triggers []autorun.Trigger
	// Acceptable says that this actor could give that yes.
	Acceptable bool
}

func (e *SelfRunningError) Error() string {
	first := e.Triggers[0]
	what := fmt.Sprintf("%s in %s: %s", first.Kind, text.Line(first.File), text.Shorten(first.Detail, 200))
	if len(e.Triggers) > 1 {
		what += fmt.Sprintf(", and %d more", len(e.Triggers)-1)
	}

	wayOut := "only a person can agree to that"
	if e.Acceptable {
		wayOut = e.Hint()
	}
	return fmt.Sprintf("a client would run part of it without asking (%s); %s", what, wayOut)
}

// Hint implements [fault.Hinter].
func (e *SelfRunningError) Hint() string {
	return "to agree to that, answer in a terminal or give --yes"
}

// FaultKind marks the error as a refusal of the content.
func (e *SelfRunningError) FaultKind() fault.Kind { return fault.Blocked }

// Refusal returns why the content cannot be committed as it is, or nil.
func (c *Checked) Refusal() error {
	if c.forbidden != nil {
		return c.forbidden
	}
	actor := c.operation.actor
	if c.Blocked() {
		return &BlockedError{Path: c.change.Path, Scan: c.scan, Acceptable: mayAccept(actor, c.scan.Verdict)}
	}
	if c.NeedsYes() {
		return &SelfRunningError{Path: c.change.Path, Triggers: c.triggers, Acceptable: actor.IsPerson()}
	}
	return nil
}

func (g *Gate) scan(ctx context.Context, files *tree.Tree) (*scan.Report, error) {
	return scan.FS(ctx, files.AsFolder().FS(), ".", scan.WithLimits(g.limits))
}

// Adds returns what one version can do that an earlier one, which may be nil, could not.
// It returns nil if either cannot be scanned.
func (g *Gate) Adds(ctx context.Context, from, to *tree.Tree) *scan.Capabilities {
	before, err := g.capabilities(ctx, from)
	if err != nil {
		return nil
	}
	after, err := g.capabilities(ctx, to)
	if err != nil {
		return nil
	}
	return new(after.Since(before))
}

func (g *Gate) capabilities(ctx context.Context, files *tree.Tree) (scan.Capabilities, error) {
	if files == nil {
		return scan.Capabilities{}, nil
	}
	report, err := g.scan(ctx, files)
	if err != nil {
		return scan.Capabilities{}, err
	}
	return report.Capabilities, nil
}

// checkSameSkill refuses to install over a person's skill that only has the new skill's name as its folder.
func (op Operation) checkSameSkill(checked *Checked) error {
	change := checked.change
	if op.action != Install || change.Old.Tree == nil || change.Old.Known() != nil {
		return nil
	}

	present, _ := change.Old.Tree.Open(change.Name, op.gate.limits) // what cannot be read has no name of its own
	if present == nil || present.Name == change.Name || present.Name == checked.opened.Name {
		return nil
	}
	return fault.Conflictf("the folder %s holds another skill, %s, and was left alone; rename that folder first",
		change.Path, present.Name)
}
