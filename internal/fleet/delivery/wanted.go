package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A wantedSet is what an agent's sandbox should hold. Its paths are below the skills' folder.
type wantedSet struct {
	summary
	skills map[string]string         // the revision at each path
	own    map[string]*catalog.Skill // the agent's own skills, by path
	keep   []string                  // paths whose source cannot be read, which stay as they are
}

// A summary is the part of a wantedSet that is cached. It holds for as long as its inputs are the same.
type summary struct {
	inputs inputs
	sum    string // the hash of the set; "" if the set could not be worked out
	count  int
	notes  []string // why each other skill is not delivered
}

// inputs are all that a wantedSet depends on, in a form that is cheap to compare.
type inputs struct {
	system    registry.Stamp
	grants    registry.GrantsStamp
	recalls   *recall.Set
	selection catalog.Selection
	switches  catalog.Switches
	view      *catalog.View // of the agent's own shelves
	userOnly  bool
}

func (s *Syncer) inputsOf(ctx context.Context, state *registry.State, agent string, t target) (inputs, error) {
	view, err := s.Own(agent).View(ctx)
	if err != nil {
		return inputs{}, err
	}
	return inputs{
		system:    state.Stamp(registry.System),
		grants:    state.GrantsStamp(),
		recalls:   state.Recalls(),
		selection: state.Selection(agent, false),
		switches:  state.Switches(agent, ""),
		view:      view,
		userOnly:  t.userOnly,
	}, nil
}

// summarize returns the summary of what a sandbox should hold. The summary is not nil even after an error.
func (s *Syncer) summarize(ctx context.Context, state *registry.State, agent string, t target) (*summary, error) {
	current, err := s.inputsOf(ctx, state, agent, t)
	if err != nil {
		return &summary{}, err
	}

	value, _ := s.summaries.Load(agent)
	if cached, ok := value.(*summary); ok && cached.inputs == current {
		return cached, nil
	}

	key, isOrdinary := likenessOf(state, agent, current)
	if shared, ok := s.alike.get(key); ok && isOrdinary {
		shared.inputs = current
		s.summaries.Store(agent, &shared)
		return &shared, nil
	}

	wanted, err := s.wantedBy(ctx, state, agent, t, false)
	if err == nil && isOrdinary && wanted.inputs == current {
		s.alike.put(key, wanted.summary)
	}
	return &wanted.summary, err
}

// wantedBy works out what a sandbox should hold. After an error, the set has no sum but may have notes.
// With reread, skills that lie in folders are read again, since a listing sees only their documents change.
func (s *Syncer) wantedBy(
	ctx context.Context, state *registry.State, agent string, t target, reread bool,
) (*wantedSet, error) {
	wanted := &wantedSet{skills: map[string]string{}, own: map[string]*catalog.Skill{}}
	current, err := s.inputsOf(ctx, state, agent, t)
	if err != nil {
		return wanted, err
	}
	wanted.inputs = current

	assigned, err := s.addAssigned(wanted, state, agent, t)
	if err != nil {
		return wanted, err
	}
	for _, own := range current.view.Skills {
		if assigned[own.Name] {
			continue
		}
		err = s.addOwn(wanted, t, own, reread)
		if err != nil {
			return wanted, err
		}
	}
	for _, withheld := range current.view.Withheld {
		wanted.exclude(withheld.Name, withheld.WhyWithheld())
	}
	for _, recalled := range current.view.Recalled {
		wanted.exclude(recalled.Name, recalled.Why())
	}
	err = wanted.keepUnreadable(current.view.Problems)
	if err != nil {
		return wanted, err
	}

	slices.Sort(wanted.notes)
	wanted.sum = wanted.hash()
	wanted.count = len(wanted.skills)
	s.summaries.Store(agent, new(wanted.summary))
	return wanted, nil
}

// addAssigned adds the registry's skills that an agent has. It returns the names that shadow
// the agent's own skills, which those of bundled skills do not.
func (s *Syncer) addAssigned(
	wanted *wantedSet, state *registry.State, agent string, t target,
) (map[string]bool, error) {
	if s.Disabled {
		return nil, nil
	}

	shadowing := map[string]bool{}
	for id := range wanted.inputs.selection.Chosen() {
		row := state.RowFor(agent, id)
		if row == nil {
			continue
		}
		recalled, err := s.Registry.RecallOf(state, row)
		if err != nil {
			return nil, err
		}
		if recalled != nil {
			wanted.exclude(id, recalled.String())
			continue
		}
		if !row.BuiltIn() {
			shadowing[row.Entry.Name] = true
		}

		why := cmp.Or(wanted.whyDisabled(row.Entry.Name), t.whyExcluded(row.Entry, state.Trust(row, agent)))
		if why != "" {
			wanted.exclude(id, why)
			continue
		}
		wanted.skills[sandbox.System+"/"+id] = row.Tree
	}
	return shadowing, nil
}

// addOwn adds one of the agent's own skills, and fails only in an outage.
// A skill that cannot be read stays as the sandbox has it, and stops no other.
func (s *Syncer) addOwn(wanted *wantedSet, t target, own *catalog.Skill, reread bool) error {
	why := cmp.Or(wanted.whyDisabled(own.Name), t.whyExcluded(own.Entry, own.Trust()))
	if why != "" {
		wanted.exclude(own.Name, why)
		return nil
	}
	if !sandbox.IsID(own.Name) {
		wanted.exclude(own.Name, "its name cannot be a folder's")
		return nil
	}

	path := sandbox.User + "/" + own.Name
	revision, err := s.revisionOf(own, reread)
	if outage.Is(err) {
		return err
	}
	if err != nil {
		wanted.keep = append(wanted.keep, path)
		wanted.exclude(own.Name, err.Error())
		return nil
	}

	wanted.skills[path] = revision
	wanted.own[path] = own
	return nil
}

// whyDisabled returns the reason not to deliver a skill that a person has turned off, and "" for any other.
func (w *wantedSet) whyDisabled(name string) string {
	if w.inputs.switches.IsOffEverywhere(name) {
		return "it is disabled"
	}
	return ""
}

// exclude notes why a skill is not delivered.
func (w *wantedSet) exclude(name, why string) {
	w.notes = append(w.notes, name+" is not delivered: "+why)
}

// keepUnreadable leaves unreadable skills as the sandbox has them. It fails if a whole shelf is
// unreadable, since all of that shelf's skills would seem to have been removed.
func (w *wantedSet) keepUnreadable(problems []catalog.Problem) error {
	var failure error
	for _, problem := range problems {
		w.keep = append(w.keep, sandbox.User+"/"+problem.Name)
		w.notes = append(w.notes, problem.String())
		if problem.Whole {
			failure = errors.New(problem.String())
		}
	}
	return failure
}

// hash identifies the set. It is stored, so changing it would make every sandbox pending.
func (w *wantedSet) hash() string {
	h := sha256.New()
	delivered := slices.Sorted(maps.Keys(w.skills))
	for _, path := range slices.Concat(delivered, w.keep) {
		h.Write([]byte(path + " " + w.skills[path] + "\n"))
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// revisionOf returns the revision that one of an agent's own skills has in a sandbox.
func (s *Syncer) revisionOf(own *catalog.Skill, reread bool) (string, error) {
	revision, known := s.revisions.Get(own.Entry)
	mayHaveChanged := reread && own.Tree == "" // a registry's entry names its whole content
	if known && !mayHaveChanged {
		return revision, nil
	}

	files, err := s.readOwn(own)
	if err != nil {
		return "", err
	}
	return files.ID(), nil
}

// readOwn returns one of an agent's own skills as it is delivered: plain files, less the private ones.
func (s *Syncer) readOwn(own *catalog.Skill) (*tree.Tree, error) {
	shared, _, err := own.SharedTree()
	if err != nil {
		return nil, err
	}
	plain, err := shared.Plain(s.Registry.Shelves.Limits)
	if err != nil {
		return nil, err
	}

	s.revisions.Put(own.Entry, plain.ID(), 1)
	return plain, nil
}

// readWanted reads the skills at some of a set's paths.
func (s *Syncer) readWanted(wanted *wantedSet, paths []string) (map[string]*tree.Tree, error) {
	trees := make(map[string]*tree.Tree, len(paths))
	size := 0
	for _, path := range paths {
		files, err := s.readAt(wanted, path)
		if err != nil {
			return nil, fmt.Errorf("cannot send %.300s, so nothing was changed: %w", path, err)
		}
		trees[path] = files

		for _, file := range files.Files {
			size += len(file.Content)
		}
		if size > sandbox.MaxChange {
			return nil, fault.Invalidf("one sync sends at most %s; disable some skills, and enable them in turns",
				text.Size(sandbox.MaxChange))
		}
	}
	return trees, nil
}

func (s *Syncer) readAt(wanted *wantedSet, path string) (*tree.Tree, error) {
	revision := wanted.skills[path]
	if revision == "" {
		return nil, fault.Invalidf("the agent does not have it")
	}
	if own, ok := wanted.own[path]; ok {
		return s.readOwn(own)
	}
	return s.Registry.Tree(revision)
}
