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

// paths returns every path of some trees that is no folder, in order.
func paths(trees ...*Tree) (all []string) {
	for _, t := range trees {
		for i := 0; t != nil && i < len(t.Files); i++ {
			if !t.Files[i].Mode.IsDir() {
				all = append(all, t.Files[i].Path)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// file is Find for what is no folder, and nil if there is none.
func (t *Tree) file(name string) *File {
	if f, ok := t.Find(name); ok && !f.Mode.IsDir() {
		return &f
	}
	return nil
}

func sameContent(a, b *File) bool {
	return a == nil && b == nil || a != nil && b != nil && a.Mode.Type() == b.Mode.Type() && bytes.Equal(a.Content, b.Content)
}

// Differences lists what turns one tree into another. Either may be nil.
func Differences(from, to *Tree) []Difference {
	from, to = from.AsFolder(), to.AsFolder()
	differences := []Difference{}
	for _, name := range paths(from, to) {
		switch a, b := from.file(name), to.file(name); {
		case a == nil:
			differences = append(differences, Difference{name, "added"})
		case b == nil:
			differences = append(differences, Difference{name, "removed"})
		case !sameContent(a, b):
			differences = append(differences, Difference{name, "modified"})
		case a.Executable() != b.Executable():
			differences = append(differences, Difference{name, "mode"})
		}
	}
	return differences
}

func isBinary(content []byte) bool { return text.IsBinary(string(content[:min(len(content), 8000)])) }

// readable decodes UTF-16, which would otherwise pass for binary.
func readable(content []byte) []byte {
	if !text.IsUTF16(content) {
		return content
	}
	decoded, err := text.Read(content)
	if err != nil {
		return content
	}
	return []byte(decoded)
}

// Patch returns the differences in unified form.
func Patch(from, to *Tree) string {
	from, to = from.AsFolder(), to.AsFolder()
	var b strings.Builder
	for _, d := range Differences(from, to) {
		old, _ := from.Find(d.Path)
		now, _ := to.Find(d.Path)
		before, after := readable(old.Content), readable(now.Content)
		switch {
		case d.Kind == "mode":
			fmt.Fprintf(&b, "%s: mode %o, was %o\n", d.Path, now.Mode.Perm(), old.Mode.Perm())
		case (isBinary(before) || isBinary(after)) && !layout.IsEntry(d.Path): // which the model gets whatever it holds
			fmt.Fprintf(&b, "%s: %s, and not shown as it is binary\n", d.Path, d.Kind)
		case bytes.Equal(before, after):
			fmt.Fprintf(&b, "%s: %s, with no text changed\n", d.Path, d.Kind)
		default:
			_, patch, _ := bytes.Cut(diff.Diff("a/"+d.Path, before, "b/"+d.Path, after), []byte("\n"))
			b.Write(patch)
		}
	}
	return b.String()
}
