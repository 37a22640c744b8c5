package patch

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Apply returns a folder of regular files with a patch applied. Anybody may have written the patch, so it can
// bring only what a source could: regular files, within the skill and its limits, that are not private.
func Apply(base *tree.Tree, patch []byte, limits skill.Limits) (*tree.Tree, error) {
	changes, err := parse(patch)
	if err != nil {
		return nil, err
	}
	patched, err := applyAll(base, changes, limits)
	if err != nil {
		return nil, err
	}

	shared, _, err := patched.Shared("")
	if err != nil {
		return nil, err
	}
	for _, file := range patched.Files {
		_, isShared := shared.Find(file.Path)
		if _, existed := base.Find(file.Path); !isShared && !existed {
			return nil, fault.Invalidf("it adds %.200q, which is a private file", file.Path)
		}
	}
	return patched, nil
}

// Revert returns the files that a patch turns into some patched files.
func Revert(patched *tree.Tree, patch []byte, limits skill.Limits) (*tree.Tree, error) {
	changes, err := parse(patch)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		reverse(change)
	}
	base, err := applyAll(patched, changes, limits)
	if err != nil {
		return nil, err
	}

	// Going back says nothing of the modes and the binary files that the patch leads to.
	again, err := Apply(base, patch, limits)
	if err != nil {
		return nil, err
	}
	if !patched.Is(again.Digest().String(), again.Revision().String()) {
		return nil, fault.Invalidf("it leads to other files")
	}
	return base, nil
}

// conflictMarker matches a line with which git opens or closes a conflict, whatever the branches are called.
var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

// HasConflictMarkers reports whether a file has a conflict that git has marked.
func HasConflictMarkers(content []byte) bool { return conflictMarker.Match(content) }

// parse reads a patch, also one that has been given CRLF line ends or a byte order mark.
func parse(patch []byte) ([]*gitdiff.File, error) {
	patch = bytes.TrimPrefix(patch, []byte("\ufeff"))
	if first, _, _ := bytes.Cut(patch, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		patch = bytes.ReplaceAll(patch, []byte("\r\n"), []byte("\n"))
	}
	if HasConflictMarkers(patch) {
		return nil, fault.Invalidf("it has a merge conflict's markers")
	}

	changes, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil {
		return nil, fault.Invalidf("it is not in git's diff format (%s)", describe(err))
	}
	if len(changes) == 0 {
		return nil, fault.Invalidf("it has no change in git's diff format")
	}
	if hasStrayLines(patch, changes) {
		return nil, fault.Invalidf("it has lines with + or - that the numbers after @@ do not count")
	}
	return changes, nil
}

func describe(err error) string {
	return text.Line(text.Shorten(strings.TrimPrefix(err.Error(), "gitdiff: "), 200))
}

// hasStrayLines reports whether a reader would take some line for a change, which the parser has skipped.
func hasStrayLines(patch []byte, changes []*gitdiff.File) bool {
	var counted int64
	for _, change := range changes {
		if len(change.TextFragments) > 0 {
			counted += 2 // the lines with the file's names
		}
		for _, fragment := range change.TextFragments {
			counted += fragment.LinesAdded + fragment.LinesDeleted
		}
	}

	for line := range bytes.Lines(patch) {
		if line[0] == '+' || line[0] == '-' {
			counted--
		}
	}
	return counted < 0
}

// reverse turns a file's part of a patch into the change that takes it back.
func reverse(change *gitdiff.File) {
	change.OldName, change.NewName = change.NewName, change.OldName
	change.OldMode, change.NewMode = change.NewMode, change.OldMode
	change.IsNew, change.IsDelete = change.IsDelete, change.IsNew
	change.BinaryFragment, change.ReverseBinaryFragment = change.ReverseBinaryFragment, change.BinaryFragment

	for _, fragment := range change.TextFragments {
		fragment.OldPosition, fragment.NewPosition = fragment.NewPosition, fragment.OldPosition
		fragment.OldLines, fragment.NewLines = fragment.NewLines, fragment.OldLines
		fragment.LinesAdded, fragment.LinesDeleted = fragment.LinesDeleted, fragment.LinesAdded
		for i, line := range fragment.Lines {
			switch line.Op {
			case gitdiff.OpAdd:
				fragment.Lines[i].Op = gitdiff.OpDelete
			case gitdiff.OpDelete:
				fragment.Lines[i].Op = gitdiff.OpAdd
			}
		}
	}
}

func applyAll(base *tree.Tree, changes []*gitdiff.File, limits skill.Limits) (*tree.Tree, error) {
	untouched := map[string]tree.File{}
	for _, file := range base.Files {
		untouched[file.Path] = file
	}

	var files []tree.File
	budget := tree.Budget{Limits: limits}
	for _, change := range changes {
		name := cmp.Or(change.NewName, change.OldName)
		before, exists := untouched[name]
		if err := checkChange(change, name, exists); err != nil {
			return nil, err
		}
		delete(untouched, name)

		var content bytes.Buffer
		bound := gitdiff.WithMaxBinaryFragmentBytes(budget.Left())
		if err := gitdiff.Apply(&content, bytes.NewReader(before.Content), change, bound); err != nil {
			return nil, fault.Invalidf("its change to %.200q does not fit that file (%s)", name, describe(err))
		}
		if change.IsDelete {
			continue
		}
		if err := budget.Spend(int64(content.Len())); err != nil {
			return nil, err
		}
		isExecutable := cmp.Or(change.NewMode, modeOf(before)) == executableMode
		files = append(files, tree.Plain(name, content.Bytes(), isExecutable))
	}

	for _, file := range untouched {
		if err := budget.Spend(int64(len(file.Content))); err != nil {
			return nil, err
		}
	}
	result, err := tree.New(slices.AppendSeq(files, maps.Values(untouched)))
	if err != nil {
		return nil, err
	}
	return result, result.CheckPortable()
}

// checkChange refuses all but adding a regular file that is not there, and changing or deleting one that is.
func checkChange(change *gitdiff.File, name string, exists bool) error {
	switch {
	case change.IsRename || change.IsCopy || change.OldName != "" && change.OldName != name:
		return fault.Invalidf("it renames or copies %.200q, where it must delete and add", change.OldName)
	case change.NewMode != 0 && change.NewMode != plainMode && change.NewMode != executableMode:
		return fault.Invalidf("it makes %.200q something other than a regular file", name)
	case name == "." || slices.ContainsFunc(strings.Split(name, "/"), layout.IsLitter):
		return fault.Invalidf("it changes %.200q, which is no part of a skill", name)
	case change.IsNew && exists:
		return fault.Invalidf("it adds %.200q, which the skill already has", name)
	case !change.IsNew && !exists:
		return fault.Invalidf("it changes %.200q, which the skill does not have", name)
	}
	return nil
}
