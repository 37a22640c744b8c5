package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/format/tree"
)

// A Fetch returns the skills at some of a plan's paths. It is called once before any change,
// even with no paths, so that the change can be recorded first.
type Fetch func(ctx context.Context, paths []string) (map[string]*tree.Tree, error)

// A Result is what a sync did.
type Result struct {
	Placed   []string `json:"placed"`
	Removed  []string `json:"removed"`
	SetAside []string `json:"setAside"`
	Unknown  []string `json:"unknown,omitempty"` // folders that a lost manifest may have named
	// Kept is where this sync has put the agent's files and folders, from the skills' folder.
	Kept []string `json:"kept,omitempty"`
	// AllKept also has what earlier syncs put there, newest first and at most [MaxKept].
	AllKept   []string  `json:"-"`
	Workspace Workspace `json:"-"` // nil if the sandbox could not be read
}

// Reconcile brings a sandbox to a plan. It inspects the sandbox once or twice and changes it at most once,
// however many skills differ, and removes nothing before it holds all that it has to send.
func Reconcile(ctx context.Context, box Sandbox, plan *Plan, fetch Fetch) (Result, error) {
	result := Result{Placed: []string{}, Removed: []string{}, SetAside: []string{}}
	for p := range plan.Skills {
		if !isSkillPath(p) {
			return result, fmt.Errorf("%.300q cannot be a skill's folder", p)
		}
	}

	s, err := readState(ctx, box, plan)
	if err != nil {
		return result, err
	}
	result.Workspace = s.Workspace.WithinLimits()
	result.AllKept = newestKept(s.Kept)
	result.Unknown = s.unknownFolders(plan)

	change, paths := s.difference(plan)
	if change == nil {
		return result, nil
	}

	change.Place, err = fetch(ctx, paths)
	if err != nil {
		return result, err
	}
	err = checkFetched(change.Place, paths, plan)
	if err != nil {
		return result, err
	}
	for _, p := range slices.Concat(paths, change.Remove) {
		if s.lacksList(p) {
			change.Lists[p] = inferList(s.Folders[p].Files, change.Place[p], s.delivered[p])
		}
	}

	kept, err := box.Apply(ctx, change)
	if err != nil {
		return result, err
	}

	result.Placed = append(result.Placed, paths...)
	result.Removed = append(result.Removed, change.Remove...)
	result.SetAside = append(result.SetAside, change.SetAside...)
	result.Kept = slices.Sorted(slices.Values(kept))
	result.AllKept = newestKept(slices.Concat(s.Kept, kept))
	return result, nil
}

// checkFetched makes sure that the trees are exactly the plain trees that a plan has at some paths.
func checkFetched(trees map[string]*tree.Tree, paths []string, plan *Plan) error {
	for _, p := range paths {
		t := trees[p]
		isPlanned := t != nil && t.ID() == plan.Skills[p] && t.Revision().String() == t.ID()
		if !isPlanned || len(trees) != len(paths) {
			return fmt.Errorf("%s changed while it was being sent", p)
		}
	}
	return nil
}

// newestKept returns up to [MaxKept] paths, newest first. Each change's name begins with its time.
func newestKept(kept []string) []string {
	kept = slices.Sorted(slices.Values(kept))
	slices.Reverse(kept)
	return kept[:min(len(kept), MaxKept)]
}

// A state is a snapshot with its manifests parsed.
type state struct {
	*Snapshot
	checked  bool // the snapshot has the files' hashes
	manifest *Manifest
	// delivered has the revision that knack put at each path, and then any that it was cut off from putting there.
	delivered map[string][]string
}

// readState inspects a sandbox, and does so again with a check if its manifest cannot tell what is there.
func readState(ctx context.Context, box Sandbox, plan *Plan) (*state, error) {
	s, err := inspect(ctx, box, plan, plan.Check)
	if err != nil {
		return nil, err
	}
	if !s.checked && s.isDoubtful(plan) {
		return inspect(ctx, box, plan, true)
	}
	return s, nil
}

func inspect(ctx context.Context, box Sandbox, plan *Plan, check bool) (*state, error) {
	snapshot, err := box.Inspect(ctx, check)
	if err != nil {
		return nil, err
	}

	s := &state{
		Snapshot:  snapshot,
		checked:   check,
		manifest:  parseManifest(snapshot.Manifest),
		delivered: map[string][]string{},
	}
	for _, m := range []*Manifest{s.manifest, parseManifest(snapshot.Next)} {
		err := plan.checkOwnership(m)
		if err != nil {
			return nil, err
		}
		if m == nil {
			continue
		}

		for p, revision := range m.Skills {
			s.delivered[p] = append(s.delivered[p], revision)
		}
	}
	return s, nil
}

// owned returns the revision that knack last put at a path, or "".
func (s *state) owned(p string) string {
	revisions := s.delivered[p]
	if revisions == nil {
		return ""
	}
	return revisions[len(revisions)-1]
}

// unknownFolders returns the folders that a lost manifest may have named.
func (s *state) unknownFolders(plan *Plan) []string {
	if s.manifest != nil {
		return nil
	}

	var unknown []string
	for _, p := range slices.Sorted(maps.Keys(s.Folders)) {
		if plan.Skills[p] == "" && s.owned(p) == "" {
			unknown = append(unknown, p)
		}
	}
	return unknown
}

// lacksList reports whether a folder of knack's has no file list that fits it.
func (s *state) lacksList(p string) bool {
	held, there := s.Folders[p]
	return there && s.owned(p) != "" && !slices.Contains(s.delivered[p], held.Listed)
}

// isDoubtful reports whether only their content can tell what the folders are.
func (s *state) isDoubtful(plan *Plan) bool {
	stale := s.Next != nil || s.manifest == nil || s.manifest.Revision != plan.Delivered
	for p := range s.Folders {
		wanted := plan.Skills[p]
		if wanted != "" && (stale || s.owned(p) == "") {
			return true
		}
		if s.lacksList(p) && wanted != s.owned(p) && !slices.Contains(plan.Keep, p) {
			return true
		}
	}
	return false
}

// holds reports whether a revision is at a path, with or without files that the agent has added.
func (s *state) holds(p, revision string) bool {
	held, there := s.Folders[p]
	if !s.checked {
		return there && s.owned(p) == revision
	}
	return there && tree.RevisionOf(held.Files).String() == revision
}

// difference returns the change that brings the sandbox to a plan, and the paths whose skills must be sent.
// The change is nil if there is nothing to do.
func (s *state) difference(plan *Plan) (*Change, []string) {
	c := &Change{Seen: s.Manifest, Lists: map[string][]byte{}}
	next := plan.Manifest
	next.Skills = map[string]string{}

	var paths []string
	for p, wanted := range plan.Skills {
		next.Skills[p] = wanted
		held, there := s.Folders[p]
		if s.holds(p, wanted) {
			if s.checked && held.Listed != wanted {
				c.Lists[p] = encodeList(held.Files)
			}
			continue
		}

		paths = append(paths, p)
		if there && s.owned(p) == "" {
			c.SetAside = append(c.SetAside, p)
		}
	}

	for p := range s.delivered {
		_, there := s.Folders[p]
		switch {
		case !there || plan.Skills[p] != "":
		case slices.Contains(plan.Keep, p):
			next.Skills[p] = s.owned(p)
		default:
			c.Remove = append(c.Remove, p)
		}
	}

	c.Manifest = next.encode()
	current := bytes.Equal(c.Manifest, s.Manifest) || s.Manifest == nil && len(next.Skills) == 0
	if current && s.Next == nil && paths == nil && len(c.Lists) == 0 {
		return nil, nil
	}

	slices.Sort(paths)
	slices.Sort(c.Remove)
	slices.Sort(c.SetAside)
	return c, paths
}
