// Package author is for writing skills: it creates, edits, validates, mends, scans and packs them,
// and measures how well search finds them.
package author

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Draft is a skill that is yet to be written.
type Draft struct {
	Name, Description string
	UserOnly          bool
}

const body = `
Say in a sentence what a good result is.

## Steps

1. Give each step as an instruction, with the exact command where there is one.
2. Say what to do when a step fails.
3. End with how to check the result.
`

// Slug returns the name that the skill will have.
func (d Draft) Slug() (string, error) {
	name := skill.Slug(d.Name)
	if name == "" || strings.ContainsAny(d.Name, `/\`) {
		const wayOut = "use words and hyphens, such as cut-a-release, and --dir for the folder"
		return "", fault.Invalidf("%.80q is not a name; %s", d.Name, wayOut)
	}
	return name, nil
}

// Create writes a draft as a new folder at a path of a shelf, and returns its entry of history.
// It never replaces anything.
func Create(ctx context.Context, g *gate.Gate, actor gate.Actor, ref shelf.Ref, at string, d Draft) (int64, error) {
	name := path.Base(at)
	files := d.files(name)
	parsed, err := skill.Parse(name, files[0].Content)
	if err != nil {
		return 0, fault.Mark(fault.Invalid, err)
	}
	problems := parsed.Validate().Errors
	if len(problems) > 0 {
		return 0, fault.Invalidf("%s; %s", problems[0].Message, problems[0].Remedy)
	}

	reader := g.Reader(ref)
	for _, taken := range []string{at + ".md", at} {
		if reader.Has(taken) {
			return 0, fault.Conflictf("%s already exists; edit it, or choose another name", reader.Path(taken))
		}
	}

	folder, err := tree.New(files)
	if err != nil {
		return 0, err
	}
	return g.StartSkill(ctx, actor, ref, at, folder)
}

// files returns the document first.
func (d Draft) files(name string) []tree.File {
	words := strings.ReplaceAll(name, "-", " ")
	description := cmp.Or(text.Fold(d.Description), "Use when the user asks about "+words+".")
	header := "name: " + yamldoc.Scalar(name) + "\ndescription: " + yamldoc.Scalar(description) + "\n"

	others := []tree.File{d.cases(words)}
	if d.UserOnly {
		// Each client honours only its own spelling.
		header += "user_only: true\ndisable-model-invocation: true\n"
		others = append(others, tree.Plain(layout.Policy, []byte(layout.HidingPolicy), false))
	}

	document := "---\n" + header + "---\n\n# " + words + "\n" + body
	return append([]tree.File{tree.Plain(layout.Entry, []byte(document), false)}, others...)
}
