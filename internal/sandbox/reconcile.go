package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/tree"
)

// A Fetch returns the skills at some of a plan's paths. It is called once before any change,
// even with no paths, so that the change can be recorded first.
type Fetch func(ctx context.Context, paths []string) (map[string]*tree.Tree, error)

// A Result is what a sync did.
type Result struct {
	Placed    []string  `json:"placed"`
	Removed   []string  `json:"removed"`
	SetAside  []string  `json:"setAside"`
	Unknown   []string  `json:"unknown,omitempty"` // folders that a lost manifest may have named
	Workspace Workspace `json:"-"`                 // nil if the sandbox could not be read
}

// Reconcile brings a sandbox to a plan. It looks once or twice and changes at most once,
// however many skills differ, and removes nothing before it holds all that it has to send.
func Reconcile(ctx context.Context, box Sandbox, plan *Plan, fetch Fetch) (Result, error) {
	r := Result{Placed: []string{}, Removed: []string{}, SetAside: []string{}}
	for p := range plan.Skills {
		if !isPath(p) {
			return r, fmt.Errorf("%.300q cannot be a skill's folder", p)
		}
	}
	s, err := survey(ctx, box, plan, plan.Check)
	if err == nil && !s.checked && s.isDoubtful(plan) {
		s, err = survey(ctx, box, plan, true)
	}
	if err != nil {
		return r, err
	}
	r.Workspace = s.Workspace.Within()
	for _, p := range slices.Sorted(maps.Keys(s.Folders)) {
		if s.manifest == nil && plan.Skills[p] == "" && s.owned[p] == "" {
			r.Unknown = append(r.Unknown, p)
		}
	}
	change, paths := s.difference(plan)
	if change == nil {
		return r, nil
	}
	if change.Place, err = fetch(ctx, paths); err != nil {
		return r, err
	}
	for _, p := range paths {
		if t := change.Place[p]; t == nil || t.ID() != plan.Skills[p] || t.Revision().String() != t.ID() || len(change.Place) != len(paths) {
			return r, fmt.Errorf("%s changed while it was being sent", p)
		}
	}
	if err = box.Apply(ctx, change); err == nil {
		r.Placed, r.Removed, r.SetAside = append(r.Placed, paths...), append(r.Removed, change.Remove...), append(r.SetAside, change.SetAside...)
	}
	return r, err
}

// A state is a sight, understood.
type state struct {
	*Sight
	checked  bool
	manifest *Manifest
	owned    map[string]string // the revision that knack last put at each path
}

func survey(ctx context.Context, box Sandbox, plan *Plan, check bool) (*state, error) {
	sight, err := box.Look(ctx, check)
	if err != nil {
		return nil, err
	}
	s := &state{sight, check, parse(sight.Manifest), map[string]string{}}
	for _, m := range []*Manifest{s.manifest, parse(sight.Next)} {
		if err := plan.refuse(m); err != nil {
			return nil, err
		} else if m != nil {
			maps.Copy(s.owned, m.Skills)
		}
	}
	return s, nil
}

// isDoubtful reports whether only their content can tell what the folders are.
func (s *state) isDoubtful(plan *Plan) bool {
	stale := s.Next != nil || s.manifest == nil || s.manifest.Revision != plan.Delivered
	for p := range s.Folders {
		if plan.Skills[p] != "" && (stale || s.owned[p] == "") {
			return true
		}
	}
	return false
}

// difference returns nil if there is none, and else also the paths to send.
func (s *state) difference(plan *Plan) (*Change, []string) {
	c, next := &Change{Seen: s.Manifest}, plan.Manifest
	next.Skills = map[string]string{}
	var paths []string
	for p, wanted := range plan.Skills {
		next.Skills[p] = wanted
		held, there := s.Folders[p]
		if !s.checked {
			held = s.owned[p]
		}
		if there && held == wanted {
			continue
		}
		if paths = append(paths, p); there && s.owned[p] == "" {
			c.SetAside = append(c.SetAside, p)
		}
	}
	for p, revision := range s.owned {
		switch _, there := s.Folders[p]; {
		case !there || plan.Skills[p] != "":
		case slices.Contains(plan.Keep, p):
			next.Skills[p] = revision
		default:
			c.Remove = append(c.Remove, p)
		}
	}
	c.Manifest = next.encode()
	current := bytes.Equal(c.Manifest, s.Manifest) || s.Manifest == nil && len(next.Skills) == 0
	if current && s.Next == nil && paths == nil {
		return nil, nil
	}
	slices.Sort(paths)
	slices.Sort(c.Remove)
	slices.Sort(c.SetAside)
	return c, paths
}
