package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A want is what an agent's sandbox should hold.
type want struct {
	summary
	skills map[string]string // the revision at each path
	own    map[string]*catalog.Skill
	keep   []string
}

// A summary holds for as long as its inputs are the same.
type summary struct {
	inputs
	sum   string
	count int
	notes []string
}

type inputs struct {
	system    registry.Stamp
	grants    registry.GrantsStamp
	selection catalog.Selection
	view      *catalog.View
	userOnly  bool
}

func (c *Syncer) inputs(ctx context.Context, state *registry.State, agent string, s site) (inputs, error) {
	view, err := c.Own(agent).View(ctx)
	return inputs{
		system:    state.Stamp(registry.System),
		grants:    state.GrantsStamp(),
		selection: state.Selection(agent, false),
		view:      view,
		userOnly:  s.userOnly,
	}, err
}

func (c *Syncer) summary(ctx context.Context, state *registry.State, agent string, s site) (*summary, error) {
	in, err := c.inputs(ctx, state, agent, s)
	held, _ := c.summaries.Load(agent)
	if known, ok := held.(*summary); ok && err == nil && known.inputs == in {
		return known, nil
	}
	w, err := c.want(ctx, state, agent, s, false)
	return &w.summary, err
}

// withheld says why a skill stays out of a sandbox, where the model could read it unmarked.
func (s site) withheld(e *shelf.Entry, trust catalog.Trust) string {
	switch {
	case e.UserOnly && !s.userOnly:
		return "it is user-only"
	case trust == catalog.Community:
		return "it has not been reviewed"
	}
	return ""
}

// want rereads skills that lie in folders if told to, since a listing sees only their documents change.
func (c *Syncer) want(ctx context.Context, state *registry.State, agent string, s site, reread bool) (*want, error) {
	w := &want{skills: map[string]string{}, own: map[string]*catalog.Skill{}}
	var err error
	if w.inputs, err = c.inputs(ctx, state, agent, s); err != nil {
		return w, err
	}
	assigned := map[string]bool{}
	for id := range w.selection.Chosen() {
		r := state.Row(registry.System, id)
		if r == nil || c.Disabled {
			continue
		}
		assigned[r.Entry.Name] = assigned[r.Entry.Name] || !r.BuiltIn()
		why := s.withheld(r.Entry, state.Trust(r, agent))
		if why != "" {
			w.notes = append(w.notes, id+" is not delivered: "+why)
		} else {
			w.skills[sandbox.System+"/"+id] = r.Tree
		}
	}
	for _, own := range w.view.Skills {
		if !assigned[own.Name] {
			err = cmp.Or(err, c.addOwn(w, s, own, reread))
		}
	}
	for _, withheld := range w.view.Withheld {
		w.notes = append(w.notes, withheld.Name+" is not delivered: "+withheld.WhyWithheld())
	}
	for _, p := range w.view.Problems {
		if w.keep, w.notes = append(w.keep, sandbox.User+"/"+p.Name), append(w.notes, p.String()); p.Whole {
			err = errors.New(p.String())
		}
	}
	if err != nil {
		return w, err
	}
	h := sha256.New()
	for _, p := range slices.Concat(slices.Sorted(maps.Keys(w.skills)), w.keep) {
		h.Write([]byte(p + " " + w.skills[p] + "\n"))
	}
	slices.Sort(w.notes)
	w.sum, w.count = hex.EncodeToString(h.Sum(nil)[:16]), len(w.skills)
	c.summaries.Store(agent, new(w.summary))
	return w, nil
}

// addOwn fails only in an outage. One bad skill is left as the sandbox has it, and stops no other.
func (c *Syncer) addOwn(w *want, s site, own *catalog.Skill, reread bool) error {
	p, why := sandbox.User+"/"+own.Name, s.withheld(own.Entry, own.Trust())
	revision, known := c.revisions.Get(own.Entry)
	if why == "" && !sandbox.IsID(own.Name) {
		why = "its name cannot be a folder's"
	}
	if why == "" && (!known || reread && own.Tree == "") {
		t, err := c.read(own)
		if outage.Is(err) {
			return err
		} else if revision = t.ID(); err != nil {
			w.keep, why = append(w.keep, p), err.Error()
		}
	}
	if why != "" {
		w.notes = append(w.notes, own.Name+" is not delivered: "+why)
	} else {
		w.skills[p], w.own[p] = revision, own
	}
	return nil
}

func (c *Syncer) read(own *catalog.Skill) (*tree.Tree, error) {
	t, err := own.Shelf.Tree(own.Entry)
	if err == nil {
		t, err = t.Plain(c.Registry.Shelves.Limits)
	}
	if err != nil {
		return nil, err
	}
	c.revisions.Put(own.Entry, t.ID(), 1)
	return t, nil
}

// trees reads some of the wanted skills.
func (c *Syncer) trees(w *want, paths []string) (map[string]*tree.Tree, error) {
	trees, size := make(map[string]*tree.Tree, len(paths)), 0
	for _, p := range paths {
		var err error
		switch {
		case w.skills[p] == "":
			err = fault.Invalidf("the agent does not have it")
		case w.own[p] != nil:
			trees[p], err = c.read(w.own[p])
		default:
			trees[p], err = c.Registry.Tree(w.skills[p])
		}
		if err != nil {
			return nil, fmt.Errorf("cannot send %.300s, so nothing was changed: %w", p, err)
		}
		for _, f := range trees[p].Files {
			size += len(f.Content)
		}
		if size > sandbox.MaxChange {
			return nil, fault.Invalidf("one sync sends at most %s; disable some skills, and enable them in turns", text.Size(sandbox.MaxChange))
		}
	}
	return trees, nil
}

// Inside returns a skill's folder as its agent sees it, or "" if it has none in a sandbox.
func (c *Syncer) Inside(agent string, skill *catalog.Skill) string {
	state := c.Registry.Last()
	s := c.site(state, agent)
	switch {
	case s.backend == "":
	case skill.Shelf.Path(".") == registry.Workspace(agent):
		return path.Join(s.inside(), skill.Path)
	case s.withheld(skill.Entry, skill.Trust()) != "":
	case skill.Tier == catalog.Private || skill.Tier == catalog.Commons:
		return path.Join(s.inside(), sandbox.User, skill.Name)
	case skill.Tier != catalog.Project && state.Selection(agent, false).Has(skill.Path):
		return path.Join(s.inside(), sandbox.System, skill.Path)
	}
	return ""
}
