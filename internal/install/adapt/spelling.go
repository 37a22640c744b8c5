package adapt

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
)

// skillVariable is the skill's folder to Claude Code, and to knack's load_skill.
const skillVariable = "${CLAUDE_SKILL_DIR}"

// respell records the edit that makes a reference lead to a place, given from the skill's installed folder.
// It records none if the reference leads there as it is.
func (m *mender) respell(ref *reference, place string) {
	if ref.anchor == atAbove && ref.in.steps > 0 && strings.HasPrefix(place, m.copiesFolder+"/") {
		return // copies keep their layout, so the variable is right as it is
	}
	place = strings.TrimSuffix(place, ref.ending)
	folder := path.Dir(ref.in.name)

	newAnchor := ""
	replacesAnchor := ref.anchor != unanchored && ref.anchor != atSomething && ref.base != fromSkill
	switch {
	case ref.base == fromSkill:
		folder = "."
	case ref.isInCode():
		if _, staysInSkill := within(m.folder, ref.from); ref.in.steps == 0 && !staysInSkill {
			m.noteComputed(ref.in.name)
			return
		}
		// Copies keep their layout, so a script that finds the folder from its own place finds the folder's copy.
		folder = m.placeOfCopy(ref.from, true)
		replacesAnchor = false
	case !replacesAnchor || ref.isLink:
	case ref.in.kind == shell:
		newAnchor = m.folderOfScript(ref.in)
	case ref.in.kind != prose || layout.IsEntry(ref.in.name):
		// No client fills in the variable in other Markdown, so that gets a path from the file itself.
		newAnchor = skillVariable
		folder = "."
	}
	if !replacesAnchor && m.leadsTo(folder, ref.spelling, place) {
		return
	}

	oldHead, newHead := differingHeads(ref, way(m.installed(folder), m.installed(place)))
	at := ref.start
	isExplicit := ref.in.kind != prose && strings.HasPrefix(ref.spelling, ".") || strings.HasPrefix(ref.spelling, "./")
	switch {
	case replacesAnchor:
		at = ref.anchorStart
		oldHead = ref.in.content[at:ref.start] + oldHead
		newHead = anchored(newAnchor, ref.in.content[ref.anchorEnd:ref.start], newHead)
	case ref.anchor == unanchored && isExplicit && !strings.HasPrefix(newHead, "../"):
		newHead = "./" + newHead // or an import would name a package, and a command be looked up in PATH
	}
	m.addEdit(ref.in.name, at, oldHead, newHead)
}

// anchored puts an anchor, which may be "", before a path. Joint is the slash, with any quote before it.
func anchored(anchor, joint, name string) string {
	switch {
	case anchor != "":
		return anchor + joint + name
	case joint != "/":
		return "." + joint + name
	}
	return name
}

// installed turns a path from the skill's folder into one from the root of a made-up shelf.
func (m *mender) installed(name string) string { return path.Join("/shelf", m.name, name) }

func (m *mender) leadsTo(folder, spelling, place string) bool {
	// A path that climbs above the shelf has left all that knack lays out, wherever it then comes down.
	if strings.HasPrefix(path.Join(folder, spelling), "../../") {
		return false
	}
	reaches := func(name string) bool { return m.installed(path.Join(folder, name)) == m.installed(place) }
	return reaches(spelling) || reaches(unescape(spelling))
}

// way returns the steps from a folder to a path.
func way(folder, to string) []string {
	from, steps := strings.Split(folder, "/"), strings.Split(to, "/")
	for len(from) > 0 && len(steps) > 0 && from[0] == steps[0] {
		from = from[1:]
		steps = steps[1:]
	}

	steps = append(slices.Repeat([]string{".."}, len(from)), steps...)
	if len(steps) == 0 {
		return []string{"."}
	}
	return steps
}

// differingHeads returns the start of a spelling, and what must replace it to give some steps. The rest stays as the
// author wrote it, with its escapes.
func differingHeads(ref *reference, steps []string) (oldHead, newHead string) {
	written := strings.Split(strings.TrimSuffix(ref.spelling, "/"), "/")
	kept := 0
	for len(written) > 0 && len(steps) > 0 {
		last, step := written[len(written)-1], steps[len(steps)-1]
		if step == ".." || last != step && unescape(last) != step {
			break
		}
		written = written[:len(written)-1]
		steps = steps[:len(steps)-1]
		kept++
	}

	if ref.isLink {
		for i, step := range steps {
			steps[i] = url.PathEscape(step)
		}
	}
	if kept > 0 {
		written = append(written, "")
		steps = append(steps, "")
	}
	return strings.Join(written, "/"), strings.Join(steps, "/")
}

// An editKey is what the places of one edit have in common.
type editKey struct{ file, old, new string }

func (m *mender) addEdit(file string, at int, oldText, newText string) {
	if oldText == newText {
		return
	}

	key := editKey{file: file, old: oldText, new: newText}
	i, known := m.editIndex[key]
	if !known {
		i = len(m.edits)
		m.editIndex[key] = i
		m.edits = append(m.edits, origin.Edit{File: file, Old: oldText, New: newText})
	}
	m.edits[i].At = append(m.edits[i].At, at)
}
