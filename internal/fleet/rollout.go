package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A RolloutAudience chooses agents. With both fields it chooses those that either does.
type RolloutAudience struct {
	Groups  []string `json:"groups,omitempty" maxItems:"100" doc:"The agents in any of these groups."`
	Percent int      `json:"percent,omitempty" doc:"This share of all agents, from 1 to 100."`
}

func (a RolloutAudience) check() error {
	if a.Percent < 0 || a.Percent > 100 {
		return fault.Invalidf("the percent is a whole number from 1 to 100")
	}
	if a.Percent == 0 && len(a.Groups) == 0 {
		return fault.Invalidf("choose the agents, by a group or by a percent from 1 to 100")
	}
	return gate.CheckGroups(a.Groups)
}

// A RolloutRequest asks to give a new version of a registered skill to some agents. It has a path or an archive.
type RolloutRequest struct {
	RolloutAudience
	Path        string          `json:"path,omitempty" doc:"A folder on the server."`
	Archive     []byte          `json:"archive,omitempty" doc:"A tar, tar.gz or zip, instead of path."`
	Description string          `json:"description,omitempty" maxLength:"16384" doc:"By default, the header's."`
	AutoAbort   bool            `json:"autoAbort,omitempty" doc:"Abort if the new version is clearly worse."`
	Trust       catalog.Trust   `json:"trust,omitempty" enum:"community,reviewed" doc:"As for registering."`
	Source      InstalledSource `json:"source,omitzero" doc:"As for registering."`
	Review      bool            `json:"review,omitempty" doc:"Count this as the caller's review of the version."`
	Force       bool            `json:"force,omitempty" doc:"Start whatever the scan says."`
	Base        string          `json:"base,omitempty" doc:"Start only if the skill still has this version."`
}

func (r RolloutRequest) check() error {
	if (r.Path == "") == (r.Archive == nil) {
		return fault.Invalidf("give the new version as either path or archive")
	}
	return cmp.Or(r.RolloutAudience.check(), checkUploadTrust(r.Trust))
}

// A NoRolloutError is a skill that has no rollout under way.
type NoRolloutError struct{ ID string }

func (e *NoRolloutError) Error() string {
	return fmt.Sprintf("no rollout of %s is under way; %s", e.ID, e.Hint())
}

// Hint implements [fault.Hinter].
func (e *NoRolloutError) Hint() string { return "'knack fleet rollout status' shows those that are" }

// FaultKind marks the error for the surfaces.
func (e *NoRolloutError) FaultKind() fault.Kind { return fault.NotFound }

// A versionPair is a registered skill, and the version of it that is being rolled out.
type versionPair struct {
	id        string
	base      shelf.State
	candidate shelf.State // without a tree if no rollout is under way
	// lost is why an archive cannot be read. Its tree then has only an ID, which is enough to abort.
	lost error
}

func (p *versionPair) hasLostArchive() bool { return p.lost != nil }

func (p *versionPair) rollout() origin.Rollout { return *p.candidate.Registered.Rollout }

func (p *versionPair) changeBase(next shelf.State) shelf.Change {
	return shelf.Change{Path: p.id, Name: skill.Slug(p.id), Old: p.base, New: next}
}

func (p *versionPair) changeCandidate(next shelf.State) shelf.Change {
	return shelf.Change{Path: store.RolloutPath(p.id), Name: skill.Slug(p.id), Old: p.candidate, New: next}
}

// readPair reads both versions at one revision.
func (f *Fleet) readPair(ctx context.Context, id string) (*versionPair, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	base := state.Row(registry.System, id)
	if base == nil || CheckID(id) != nil {
		return nil, &UnknownError{ID: id}
	}

	p := &versionPair{id: id}
	read := func(row *registry.Row) (shelf.State, error) {
		if row == nil {
			return shelf.State{}, nil
		}
		files, err := f.Registry.Tree(row.Tree)
		if errors.Is(err, blob.ErrLost) {
			p.lost = err
			digest, _ := skill.ParseDigest(row.Tree) // it is an archive's ID
			return shelf.State{Tree: tree.Lost(digest), Origin: row.Records}, nil
		}
		return shelf.State{Tree: files, Origin: row.Records}, err
	}
	p.base, err = read(base)
	if err != nil {
		return nil, err
	}
	p.candidate, err = read(state.Rollout(id))
	return p, err
}

// changePair runs a step on both versions of a skill, and again if another change gets in first.
func (f *Fleet) changePair(ctx context.Context, id string, step func(*versionPair) (Written, error)) (Written, error) {
	for {
		p, err := f.readPair(ctx, id)
		if err != nil {
			return Written{}, err
		}
		written, err := step(p)
		_, raced := errors.AsType[*shelf.ChangedError](err)
		if !raced || ctx.Err() != nil {
			return written, err
		}
	}
}

// changeRollout commits the changes that plan returns for a rollout under way. Unless shown is "", that must be
// the rollout with that ID.
func (f *Fleet) changeRollout(
	ctx context.Context, id, shown string, action gate.Action, plan func(*versionPair) ([]shelf.Change, error),
) (Written, error) {
	return f.changePair(ctx, id, func(p *versionPair) (Written, error) {
		if p.candidate.Tree == nil {
			return Written{}, &NoRolloutError{ID: id}
		}
		if shown != "" && shown != p.rollout().ID {
			return Written{}, fault.Conflictf("nothing was changed, because another rollout of %s has started "+
				"since that one was shown", id)
		}
		changes, err := plan(p)
		if err != nil {
			return Written{}, err
		}

		operation := f.Gate.Begin(f.Actor, system, action)
		checked := make([]*gate.Checked, len(changes))
		for i, change := range changes {
			checked[i], err = operation.Check(ctx, change)
			if err != nil {
				return Written{}, err
			}
		}
		history, err := operation.Commit(ctx, checked...)
		return Written{History: history}, err
	})
}

// StartRollout gives a new version of a registered skill to some agents, under the skill's present name.
// Asking again for the rollout that is under way changes nothing.
func (f *Fleet) StartRollout(ctx context.Context, id string, r RolloutRequest) (Written, error) {
	if err := r.check(); err != nil {
		return Written{}, err
	}
	files, omitted, err := Registration{ID: id, Path: r.Path, Archive: r.Archive}.read(f.Gate.Limits())
	if err != nil {
		return Written{}, err
	}
	if files == nil {
		return Written{}, fault.Invalidf("a rollout needs new files, and that path names the present ones")
	}
	if r.Path != "" {
		r.Source = cmp.Or(SourceOf(r.Path), r.Source)
	}

	written, err := f.changePair(ctx, id, func(p *versionPair) (Written, error) {
		next, err := f.candidateFor(p, r, files)
		if err != nil {
			return Written{}, err
		}
		if p.candidate.Tree == nil {
			return f.commitStart(ctx, p.changeBase(next), r)
		}
		if !isSameRollout(p.candidate, next) {
			return Written{}, &store.RolloutError{Skill: id}
		}
		return Written{}, nil
	})
	written.Digest = files.Digest().String()
	written.LeftBehind = omitted
	return written, err
}

// candidateFor returns the row that a new rollout would have.
func (f *Fleet) candidateFor(p *versionPair, r RolloutRequest, files *tree.Tree) (shelf.State, error) {
	if files.ID() == p.base.Tree.ID() {
		return shelf.State{}, fault.Invalidf("%s has these files already, so there is nothing to roll out", p.id)
	}
	if p.lost != nil {
		return shelf.State{}, p.lost
	}
	if r.Base != "" && r.Base != p.base.Tree.ID() {
		return shelf.State{}, fault.Conflictf("%s has changed meanwhile, so nothing was started; try again", p.id)
	}
	_, description, err := HeaderFields(files, f.Gate.Limits())
	if err != nil {
		return shelf.State{}, err
	}

	present := p.base.Registered
	next := shelf.State{Tree: files}
	next.Receipt = f.receiptFor(files, r.Trust, r.Path)
	next.Registered = &origin.Registration{
		Name:        present.Name,
		Description: cmp.Or(strings.TrimSpace(r.Description), description, present.Description),
		Standard:    present.BuiltIn || present.Standard,
		Rollout: &origin.Rollout{
			ID:        strings.ToLower(rand.Text()),
			Base:      p.base.Tree.ID(),
			Started:   time.Now().UnixMilli(),
			Groups:    store.SortedGroups(r.Groups),
			Percent:   r.Percent,
			AutoAbort: r.AutoAbort,
		},
	}
	return next, nil
}

func isSameRollout(present, asked shelf.State) bool {
	a, b := present.Registered.Rollout, asked.Registered.Rollout
	sameVersion := present.Tree.ID() == asked.Tree.ID() &&
		present.Registered.Description == asked.Registered.Description
	return sameVersion && a.Percent == b.Percent && slices.Equal(a.Groups, b.Groups) && a.AutoAbort == b.AutoAbort
}

func (f *Fleet) commitStart(ctx context.Context, replacement shelf.Change, r RolloutRequest) (Written, error) {
	operation := f.Gate.Begin(f.Actor, system, gate.StartRollout)
	if r.Source.Location != "" {
		operation = operation.From(policy.AddressOf(r.Source.Location, r.Source.Path))
	}
	checked, err := operation.CheckRollout(ctx, replacement)
	if err != nil {
		return Written{}, err
	}
	checked.Accept(gate.Consent{Danger: r.Force})

	// The uploader's review is of the files that it sends, and says nothing of a folder on the server.
	if r.Review || r.Trust == catalog.Reviewed && r.Archive != nil {
		if err := checked.Review(); err != nil {
			return Written{}, err
		}
	}
	history, err := operation.Commit(ctx, checked)
	return Written{History: history, Scan: checked.Scan()}, err
}

// WidenRollout adds groups to a rollout, or raises its percent. No agent loses the new version.
func (f *Fleet) WidenRollout(ctx context.Context, id, shown string, more RolloutAudience) (Written, error) {
	if err := more.check(); err != nil {
		return Written{}, err
	}

	return f.changeRollout(ctx, id, shown, gate.WidenRollout, func(p *versionPair) ([]shelf.Change, error) {
		rollout := p.rollout()
		if more.Percent != 0 && more.Percent < rollout.Percent {
			return nil, fault.Invalidf("the rollout of %s is at %d%% already, and widening only adds; "+
				"to go lower, abort it and start again", id, rollout.Percent)
		}
		rollout.Percent = max(rollout.Percent, more.Percent)
		rollout.Groups = store.SortedGroups(slices.Concat(rollout.Groups, more.Groups))

		next := p.candidate
		next.Registered = new(*p.candidate.Registered)
		next.Registered.Rollout = &rollout
		return []shelf.Change{p.changeCandidate(next)}, p.lost
	})
}

// FinishRollout makes a rollout's version the one for every agent. Like an upload, that drops any link.
func (f *Fleet) FinishRollout(ctx context.Context, id, shown string) (Written, error) {
	return f.changeRollout(ctx, id, shown, gate.FinishRollout, func(p *versionPair) ([]shelf.Change, error) {
		next := p.candidate
		next.Registered = new(*p.candidate.Registered)
		next.Registered.Name = p.base.Registered.Name
		next.Registered.Metadata = p.base.Registered.Metadata
		next.Registered.Rollout = nil
		return []shelf.Change{p.changeBase(next), p.changeCandidate(shelf.State{})}, p.lost
	})
}

// AbortRollout returns every agent to the version that the rollout started from. A linked folder may hold the
// aborted version, so syncs and restarts skip that version, as after a rollback.
func (f *Fleet) AbortRollout(ctx context.Context, id, shown string) (Written, error) {
	return f.changeRollout(ctx, id, shown, gate.AbortRollout, func(p *versionPair) ([]shelf.Change, error) {
		changes := []shelf.Change{p.changeCandidate(shelf.State{})}
		if p.base.Registered.Link == "" || p.hasLostArchive() || f.holdsSkippedVersion(p.base.Registered) {
			return changes, nil
		}

		held := p.base
		held.Registered = new(*p.base.Registered)
		held.Registered.Skip = p.candidate.Tree.ID()
		return append(changes, p.changeBase(held)), nil
	})
}

// holdsSkippedVersion reports whether a linked folder still has a version that was left earlier, which must stay
// the one to skip.
func (f *Fleet) holdsSkippedVersion(r *origin.Registration) bool {
	if r.Skip == "" {
		return false
	}
	files, _, err := ReadFolder(r.Link, f.Gate.Limits())
	return err == nil && files.ID() == r.Skip
}
