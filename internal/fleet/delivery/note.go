package delivery

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

// The note in a delivery's row is a remark on the last change, and then a line for each of the agent's
// files in the kept folder. A sandbox chooses these words, so they are cut short and kept to one line.

const (
	maxRemark   = 500
	maxKeptPath = 1000
	keptInNote  = 5
)

func encodeNote(remark string, kept []string) string {
	lines := []string{remark}
	for _, p := range kept[:min(len(kept), sandbox.MaxKept)] {
		if strings.HasPrefix(p, sandbox.KeptDir+"/") {
			lines = append(lines, text.Shorten(text.Line(p), maxKeptPath))
		}
	}
	return strings.Join(lines, "\n")
}

func decodeNote(note string) (remark string, kept []string) {
	lines := strings.Split(note, "\n")
	return lines[0], lines[1:]
}

func remarkOn(o Outcome) string {
	var remarks []string
	add := func(what string, paths []string) {
		if len(paths) > 0 {
			remarks = append(remarks, text.Shorten(text.Line(what+strings.Join(paths, ", ")), maxRemark))
		}
	}

	add("it had no manifest, so these may be old skills, and were left: ", o.Unknown)
	add("what was not knack's was moved to "+sandbox.KeptDir+": ", o.SetAside)
	return strings.Join(remarks, "; ")
}

// describeKept tells a person where the agent's files are. The paths and dir are as the agent sees them.
func describeKept(paths []string, dir string) string {
	shown := strings.Join(paths[:min(len(paths), keptInNote)], ", ")
	if len(paths) > keptInNote {
		shown += fmt.Sprintf(" and more in %s/%s", dir, sandbox.KeptDir)
	}
	return "files that the agent added or changed could not stay in their skill, and are kept at " + shown +
		" until someone deletes them"
}
