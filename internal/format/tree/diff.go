package tree

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
)

// A Difference is one path that two trees do not share.
type Difference struct {
	Path string `json:"path"`
	Kind string `json:"change"` // added, removed, modified or mode
}

// The kinds of Difference.
const (
	added       = "added"
	removed     = "removed"
	modified    = "modified"
	modeChanged = "mode"
)

// Differences lists what turns one tree into another. Either tree may be nil.
func Differences(from, to *Tree) []Difference {
	from = from.AsFolder()
	to = to.AsFolder()

	differences := []Difference{}
	for _, name := range filePaths(from, to) {
		if kind := compare(from.file(name), to.file(name)); kind != "" {
			differences = append(differences, Difference{Path: name, Kind: kind})
		}
	}
	return differences
}

// compare returns the kind of difference between two versions of a file, or "" if there is none.
func compare(before, after *File) string {
	switch {
	case before == nil:
		return added
	case after == nil:
		return removed
	case !sameContent(before, after):
		return modified
	case before.Executable() != after.Executable():
		return modeChanged
	}
	return ""
}

// Patch returns the differences between two trees in unified form.
func Patch(from, to *Tree) string {
	from = from.AsFolder()
	to = to.AsFolder()

	var patch strings.Builder
	for _, d := range Differences(from, to) {
		before, _ := from.Find(d.Path)
		after, _ := to.Find(d.Path)
		patch.WriteString(filePatch(d, before, after))
	}
	return patch.String()
}

// filePatch shows one difference. A file that is absent is the zero File.
func filePatch(d Difference, before, after File) string {
	if d.Kind == modeChanged {
		return fmt.Sprintf("%s: mode %o, was %o\n", d.Path, after.Mode.Perm(), before.Mode.Perm())
	}

	oldText := decodeUTF16(before.Content)
	newText := decodeUTF16(after.Content)
	// SKILL.md is always shown, since the model gets that file whatever it holds.
	if (isBinary(oldText) || isBinary(newText)) && !layout.IsEntry(d.Path) {
		return fmt.Sprintf("%s: %s, and not shown as it is binary\n", d.Path, d.Kind)
	}
	if bytes.Equal(oldText, newText) {
		return fmt.Sprintf("%s: %s, with no text changed\n", d.Path, d.Kind)
	}

	unified := diff.Diff("a/"+d.Path, oldText, "b/"+d.Path, newText)
	_, unified, _ = bytes.Cut(unified, []byte("\n")) // the first line is a "diff" command
	return string(unified)
}

// filePaths returns the path of every file and link in some trees, in order. A tree may be nil.
func filePaths(trees ...*Tree) []string {
	var paths []string
	for _, t := range trees {
		if t == nil {
			continue
		}
		for _, f := range t.Files {
			if !f.Mode.IsDir() {
				paths = append(paths, f.Path)
			}
		}
	}

	slices.Sort(paths)
	return slices.Compact(paths)
}

// file returns the file or link at a path, or nil if there is none.
func (t *Tree) file(name string) *File {
	f, ok := t.Find(name)
	if !ok || f.Mode.IsDir() {
		return nil
	}
	return &f
}

// sameContent ignores permissions. Two absent files are the same.
func sameContent(a, b *File) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Mode.Type() == b.Mode.Type() && bytes.Equal(a.Content, b.Content)
}

// binarySample is as far as git looks to tell a binary file from text.
const binarySample = 8000

func isBinary(content []byte) bool {
	return text.IsBinary(string(content[:min(len(content), binarySample)]))
}

// decodeUTF16 turns UTF-16, which would pass for binary, into UTF-8. Other content stays as it is.
func decodeUTF16(content []byte) []byte {
	if !text.IsUTF16(content) {
		return content
	}
	decoded, err := text.Read(content)
	if err != nil {
		return content
	}
	return []byte(decoded)
}
