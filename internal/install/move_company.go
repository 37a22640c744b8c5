package install

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// keepTogether refuses the moves that would part a skill from a neighbour which it reaches by a path such as
// ../other/notes.md, or which reaches it so. It returns the other moves.
func (mv *mover) keepTogether(moves []*move) []*move {
	moving := map[string]bool{}
	for _, planned := range moves {
		moving[planned.location()] = true
	}

	graphs := map[*openShelf]*needGraph{}
	return slices.DeleteFunc(moves, func(planned *move) bool {
		from := planned.from
		if planned.isOn(mv.to) {
			return false
		}
		if graphs[from] == nil {
			graphs[from] = from.pathsBetweenSkills()
		}

		tied := slices.Sorted(maps.Keys(graphs[from].reach([]string{planned.entry.Path})))
		isMoving := func(name string) bool { return moving[from.reader.Path(name)] }
		staying := slices.DeleteFunc(slices.Clone(tied), isMoving)
		if len(staying) == 0 {
			return false
		}

		err := fault.Conflictf("links between it and %s would break, so they can only move together",
			text.ShortList(staying, shownPaths))
		planned.outcome.fail(Refused, fault.Hintf(err, "name them all: %s", strings.Join(tied, " ")))
		planned.outcome.Links = nil
		return true
	})
}

// pathsBetweenSkills returns a graph in which two installed skills need each other if one has a path into the other.
// A skill that is only required by its name is found in any folder.
func (d *openShelf) pathsBetweenSkills() *needGraph {
	g := &needGraph{needs: map[string][]string{}}
	for name, record := range d.records() {
		if len(record.Needs) == 0 {
			continue
		}
		state, _ := d.reader.Read(name, "", nil) // what cannot be read has no links to keep
		if state.Tree == nil {
			continue
		}

		for _, other := range record.Needs {
			hasPath := func(file tree.File) bool { return bytes.Contains(file.Content, []byte("../"+other)) }
			if d.reader.Has(other) && slices.ContainsFunc(state.Tree.Files, hasPath) {
				g.needs[name] = append(g.needs[name], other)
				g.needs[other] = append(g.needs[other], name)
			}
		}
	}
	return g
}
