package curator

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A merge is one broader skill that has passed the gate's checks.
type merge struct {
	name    string
	members []*Skill
	checked *gate.Checked
	actions []*Action
}

// plan checks a model's merge. An error's text is meant for the model.
func (n *consolidation) plan(ctx context.Context, args mergeArgs) (*merge, error) {
	m, err := n.choose(args)
	if err != nil {
		return nil, err
	}
	states := make([]shelf.State, len(m.members))
	authored := &origin.Authorship{Agent: n.Curator.Agent, Written: time.Now().UTC()}
	for i, s := range m.members {
		if states[i], err = n.Gate.Reread(n.Shelf, s.held); err != nil {
			return nil, err
		}
		authored.Absorbed = append(append(authored.Absorbed, s.Absorbed...), s.Name)
	}
	slices.Sort(authored.Absorbed)
	authored.Absorbed = slices.DeleteFunc(slices.Compact(authored.Absorbed), func(name string) bool { return name == m.name })
	next := shelf.State{Origin: shelf.Origin{Authored: authored}}
	if next.Tree, err = n.compose(m, states, args); err != nil {
		return nil, err
	}
	if authored.Digest, authored.Revision = next.Tree.Digest().String(), next.Tree.Revision().String(); n.tainted {
		next.Receipt = &origin.Record{Source: gate.CuratorName, Kind: origin.ByAgent, Digest: authored.Digest, Revision: authored.Revision, Author: gate.CuratorName}
	}
	old := states[0]
	if m.members[0].Name != m.name {
		if old, err = n.Gate.Reader(n.Shelf).Read(m.name, m.name, nil); err != nil || old.Tree != nil || n.Taken(m.name) {
			return nil, fault.Invalidf("the name %s is not free; use that of a skill that it absorbs, or a new one", m.name)
		}
	}

	m.checked, err = n.operation(kindRun).Check(ctx, shelf.Change{Path: m.name, Name: m.name, Old: old, New: next})
	if err != nil {
		return nil, err
	}
	if m.checked.Blocked() {
		return nil, &learn.BlockedError{Scan: m.checked.Scan()}
	}
	// Nobody is there to agree to a command that would run by itself.
	return m, m.checked.Refusal()
}

// choose finds the members. One whose name the merge takes comes first.
func (n *consolidation) choose(args mergeArgs) (*merge, error) {
	m := &merge{name: skill.Slug(args.Name)}
	if m.name == "" || strings.TrimSpace(args.Description) == "" || strings.TrimSpace(args.Body) == "" {
		return nil, fault.Invalidf("name, description and body are all needed")
	}
	if n.candidates[m.name] != nil {
		args.Absorbs = append([]string{m.name}, args.Absorbs...)
	}
	for _, name := range args.Absorbs {
		switch s := n.candidates[skill.Slug(name)]; {
		case s == nil || !n.read[s.Name]:
			return nil, fault.Invalidf("%.80q is not a listed skill that you have read", name)
		case !slices.Contains(m.members, s):
			m.members = append(m.members, s)
		}
	}
	for _, earlier := range n.merges {
		if earlier.name == m.name || slices.ContainsFunc(m.members, func(s *Skill) bool { return slices.Contains(earlier.members, s) }) {
			return nil, fault.Invalidf("it overlaps the merge into %s, which has been accepted", earlier.name)
		}
	}
	if len(m.members) < 2 {
		return nil, fault.Invalidf("a merge absorbs at least two skills")
	}
	return m, nil
}

// compose gives the model's text every member's files, and checks that it keeps their needs.
func (n *consolidation) compose(m *merge, states []shelf.State, args mergeArgs) (*tree.Tree, error) {
	files := []tree.File{tree.Plain(layout.Entry, []byte("---\nname: "+yamldoc.Scalar(m.name)+"\n---\n"), false)}
	if m.members[0].Name == m.name {
		files = nil
	}
	for i, state := range states {
		for _, f := range state.Tree.Files {
			if f.Mode.IsDir() || layout.IsEntry(f.Path) && m.members[i].Name != m.name {
				continue
			}
			if at := slices.IndexFunc(files, func(other tree.File) bool { return other.Path == f.Path }); at >= 0 {
				if bytes.Equal(files[at].Content, f.Content) {
					continue
				}
				was := f.Path
				if f.Path = path.Join(path.Dir(was), m.members[i].Name+"-"+path.Base(was)); !strings.Contains(args.Body, f.Path) {
					return nil, fault.Invalidf("two of them have a different %q, so that of %s becomes %q; use that path in the body", was, m.members[i].Name, f.Path)
				}
			}
			files = append(files, f)
		}
	}
	base, err := tree.New(files)
	if err != nil {
		return nil, err
	}
	next, err := author.Patch{Description: args.Description, Body: args.Body}.Apply(m.name, base, n.Gate.Limits())
	if err != nil {
		return nil, err
	}
	return next, n.checkKept(m, states, next, args.Body)
}

func (n *consolidation) checkKept(m *merge, states []shelf.State, next *tree.Tree, body string) error {
	merged, err := next.Open(m.name, n.Gate.Limits())
	if err != nil {
		return err
	}
	if merged.UserOnly {
		return fault.Invalidf("a merge may not hide a skill from the model")
	}
	for i, state := range states {
		name := m.members[i].Name
		member, err := state.Tree.Open(name, n.Gate.Limits())
		if err != nil {
			return err
		}
		if lost := slices.DeleteFunc(needsOf(member), func(need string) bool { return slices.Contains(needsOf(merged), need) }); len(lost) > 0 {
			return fault.Invalidf("%s requires %s; start the body with a header that requires that too", name, text.List(lost, "and"))
		}
		if len(merged.Body) < len(member.Body)/2 {
			return fault.Invalidf("the body is under half as long as that of %s alone; keep every step", name)
		}
		if name != m.name && strings.Contains(body, "skills/"+name+"/") {
			return fault.Invalidf("the files of %s move too, so write skills/%s/ for skills/%[1]s/", name, m.name)
		}
	}
	return nil
}

func needsOf(s *skill.Skill) []string {
	needs := slices.Concat(s.Requires.Commands, s.Requires.AnyCommands, s.Requires.Skills, s.Requires.Platforms)
	for _, v := range s.Requires.Env {
		needs = append(needs, v.Name)
	}
	return needs
}

// admit returns the merges that still hold and fit in the room, each whole, with their
// members' names and the room that is left.
func (r *Report) admit(l *Library, merges []*merge, room int) (admitted []*merge, members map[string]bool, left int) {
	members, now := map[string]bool{}, map[string]*Skill{}
	for _, s := range l.Eligible() {
		now[s.Name] = s
	}
	for _, m := range merges {
		var names []string
		change, holds := m.checked.Change(), true
		for _, s := range m.members {
			if holds = holds && now[s.Name] != nil && now[s.Name].held.Tree == s.held.Tree; s.Name != m.name {
				names = append(names, s.Name)
				m.actions = append(m.actions, &Action{Name: s.Name, Action: Archive, Status: Planned, Reason: "it is merged into " + m.name, skill: now[s.Name]})
			}
		}
		if !holds || len(names) > room {
			r.Notes = append(r.Notes, fmt.Sprintf("The merge into %s is left out: its skills have just been changed or pinned, or it is over the cap.", m.name))
			continue
		}
		for _, s := range m.members {
			members[s.Name] = true
		}
		reason := "it absorbs " + text.List(names, "and")
		if change.Old.Tree != nil {
			reason += "; its own earlier text stays in history"
		}
		m.actions = slices.Insert(m.actions, 0, &Action{Name: m.name, Action: Merge, Status: Planned, Reason: reason, Path: change.Path, Tree: change.New.Tree.ID()})
		admitted, room = append(admitted, m), room-len(names)
	}
	return admitted, members, room
}
