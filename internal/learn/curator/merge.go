package curator

import (
	"bytes"
	"context"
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

// A merge is one broader skill that has passed the gate's checks, and the skills that it replaces.
type merge struct {
	name string
	// members come in the model's order, except that one whose name the merge takes is first.
	members []*Skill
	checked *gate.Checked
	actions []*Action
}

// replacesMember reports whether the merge takes the name, and so the place, of its first member.
func (m *merge) replacesMember() bool { return m.members[0].Name == m.name }

// planMerge checks a merge that the model asks for. An error's text is meant for the model.
func (c *consolidation) planMerge(ctx context.Context, args mergeArgs) (*merge, error) {
	m, err := c.chooseMembers(args)
	if err != nil {
		return nil, err
	}
	states := make([]shelf.State, len(m.members))
	for i, member := range m.members {
		states[i], err = c.Gate.Reread(c.Shelf, member.surveyed)
		if err != nil {
			return nil, err
		}
	}

	files, err := c.compose(m, states, args)
	if err != nil {
		return nil, err
	}
	old := states[0]
	if !m.replacesMember() {
		old, err = c.Gate.Reader(c.Shelf).Read(m.name, m.name, nil)
		if err != nil || old.Tree != nil || c.merger.Taken(m.name) {
			return nil, fault.Invalidf("the name %s is not free; use that of a skill that it absorbs, or a new one",
				m.name)
		}
	}

	merged := shelf.State{Tree: files, Origin: c.originOf(m, files)}
	m.checked, err = c.operation(KindRun).Check(ctx, shelf.Change{Path: m.name, Name: m.name, Old: old, New: merged})
	if err != nil {
		return nil, err
	}
	if m.checked.Blocked() {
		return nil, &learn.BlockedError{Scan: m.checked.Scan()}
	}
	// Nobody is there to agree to a command that would run by itself.
	return m, m.checked.Refusal()
}

func (c *consolidation) chooseMembers(args mergeArgs) (*merge, error) {
	m := &merge{name: skill.Slug(args.Name)}
	if m.name == "" || strings.TrimSpace(args.Description) == "" || strings.TrimSpace(args.Body) == "" {
		return nil, fault.Invalidf("name, description and body are all needed")
	}

	names := args.Absorbs
	if c.candidates[m.name] != nil {
		names = append([]string{m.name}, names...)
	}
	for _, name := range names {
		member := c.candidates[skill.Slug(name)]
		if member == nil || !c.read[member.Name] {
			return nil, fault.Invalidf("%.80q is not a listed skill that you have read", name)
		}
		if !slices.Contains(m.members, member) {
			m.members = append(m.members, member)
		}
	}

	for _, earlier := range c.merges {
		isTaken := func(member *Skill) bool { return slices.Contains(earlier.members, member) }
		if earlier.name == m.name || slices.ContainsFunc(m.members, isTaken) {
			return nil, fault.Invalidf("it overlaps the merge into %s, which has been accepted", earlier.name)
		}
	}
	if len(m.members) < 2 {
		return nil, fault.Invalidf("a merge absorbs at least two skills")
	}
	return m, nil
}

// originOf records the merged skill as the agent's work, with every skill that has gone into it.
func (c *consolidation) originOf(m *merge, files *tree.Tree) shelf.Origin {
	var absorbed []string
	for _, member := range m.members {
		absorbed = append(absorbed, member.Absorbed...)
		absorbed = append(absorbed, member.Name)
	}
	slices.Sort(absorbed)
	absorbed = slices.DeleteFunc(slices.Compact(absorbed), func(name string) bool { return name == m.name })

	digest := files.Digest().String()
	revision := files.Revision().String()
	recorded := shelf.Origin{Authored: &origin.Authorship{
		Agent:    c.Agent,
		Written:  time.Now().UTC(),
		Digest:   digest,
		Revision: revision,
		Absorbed: absorbed,
	}}
	if c.readThirdParty {
		recorded.Receipt = &origin.Record{
			Source:   gate.CuratorName,
			Kind:     origin.ByAgent,
			Digest:   digest,
			Revision: revision,
			Author:   gate.CuratorName,
		}
	}
	return recorded
}

// compose returns the model's text together with every member's files.
func (c *consolidation) compose(m *merge, states []shelf.State, args mergeArgs) (*tree.Tree, error) {
	base, err := gatherFiles(m, states, args.Body)
	if err != nil {
		return nil, err
	}
	patch := author.Patch{Description: args.Description, Body: args.Body}
	files, err := patch.Apply(m.name, base, c.Gate.Limits())
	if err != nil {
		return nil, err
	}

	merged, err := files.Open(m.name, c.Gate.Limits())
	if err != nil {
		return nil, err
	}
	if merged.UserOnly {
		return nil, fault.Invalidf("a merge may not hide a skill from the model")
	}
	for i, state := range states {
		name := m.members[i].Name
		member, err := state.Tree.Open(name, c.Gate.Limits())
		if err != nil {
			return nil, err
		}
		err = checkNothingLost(name, member, merged)
		if err != nil {
			return nil, err
		}
		if name != m.name && strings.Contains(args.Body, "skills/"+name+"/") {
			return nil, fault.Invalidf("the files of %s move too, so write skills/%s/ for skills/%[1]s/", name, m.name)
		}
	}
	return files, nil
}

// gatherFiles puts the members' files in one tree. Of two different files with one path, the later
// gets its skill's name as a prefix, and the body must then use that path.
func gatherFiles(m *merge, states []shelf.State, body string) (*tree.Tree, error) {
	var files []tree.File
	if !m.replacesMember() {
		header := "---\nname: " + yamldoc.Scalar(m.name) + "\n---\n"
		files = append(files, tree.Plain(layout.Entry, []byte(header), false))
	}

	for i, state := range states {
		member := m.members[i].Name
		for _, file := range state.Tree.Files {
			if file.Mode.IsDir() || layout.IsEntry(file.Path) && member != m.name {
				continue
			}
			clash := slices.IndexFunc(files, func(other tree.File) bool { return other.Path == file.Path })
			if clash < 0 {
				files = append(files, file)
				continue
			}
			if bytes.Equal(files[clash].Content, file.Content) {
				continue
			}

			renamed := path.Join(path.Dir(file.Path), member+"-"+path.Base(file.Path))
			if !strings.Contains(body, renamed) {
				return nil, fault.Invalidf("two of them have a different %q, so that of %s becomes %q; "+
					"use that path in the body", file.Path, member, renamed)
			}
			file.Path = renamed
			files = append(files, file)
		}
	}
	return tree.New(files)
}

// checkNothingLost refuses a merged skill that drops a member's requirement, or plainly most of its steps.
func checkNothingLost(name string, member, merged *skill.Skill) error {
	kept := requirementsOf(merged)
	lost := slices.DeleteFunc(requirementsOf(member), func(need string) bool { return slices.Contains(kept, need) })
	if len(lost) > 0 {
		return fault.Invalidf("%s requires %s; start the body with a header that requires that too",
			name, text.List(lost, "and"))
	}
	if len(merged.Body) < len(member.Body)/2 {
		return fault.Invalidf("the body is under half as long as that of %s alone; keep every step", name)
	}
	return nil
}

func requirementsOf(s *skill.Skill) []string {
	needs := slices.Concat(s.Requires.Commands, s.Requires.AnyCommands, s.Requires.Skills, s.Requires.Platforms)
	for _, variable := range s.Requires.Env {
		needs = append(needs, variable.Name)
	}
	return needs
}
