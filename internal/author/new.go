// Package author is what a person does to skills of their own: start one, check
// some, and mend their headers.
package author

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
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

// Create writes a draft as a new folder in dir, and returns its name and the
// folder. It never replaces anything.
func Create(dir string, d Draft) (name, folder string, err error) {
	if name = skill.Slug(d.Name); name == "" || strings.ContainsAny(d.Name, `/\`) {
		return "", "", fault.Invalidf("%.80q is not a name; use words and hyphens, such as cut-a-release, and --dir for the folder", d.Name)
	}
	files := d.files(name)
	parsed, err := skill.Parse(name, files[0].Content)
	if err != nil {
		return "", "", err
	}
	if problems := parsed.Validate().Errors; len(problems) > 0 {
		return "", "", fault.Invalidf("%s; %s", problems[0].Message, problems[0].Remedy)
	}
	folder = filepath.Join(dir, name)
	taken := folder + ".md"
	if _, err = os.Lstat(taken); err == nil {
		err = fs.ErrExist
	} else {
		taken, err = folder, disk.CreateDir(folder, files)
	}
	if errors.Is(err, fs.ErrExist) {
		return "", "", fault.Invalidf("%s already exists; edit it, or choose another name", taken)
	} else if err != nil {
		return "", "", fmt.Errorf("cannot create %s: %w", folder, disk.Cause(err))
	}
	return name, folder, nil
}

// files returns the document first.
func (d Draft) files(name string) []disk.File {
	words := strings.ReplaceAll(name, "-", " ")
	description := cmp.Or(text.Fold(d.Description), "Use when the user asks about "+words+".")
	header := "name: " + yamldoc.Scalar(name) + "\ndescription: " + yamldoc.Scalar(description) + "\n"
	var policy []disk.File
	if d.UserOnly {
		// Each client honours only its own spelling.
		header += "user_only: true\ndisable-model-invocation: true\n"
		policy = []disk.File{{Path: layout.Policy, Content: []byte(layout.HidingPolicy), Mode: 0o644}}
	}
	document := "---\n" + header + "---\n\n# " + words + "\n" + body
	return append([]disk.File{{Path: layout.Entry, Content: []byte(document), Mode: 0o644}}, policy...)
}
