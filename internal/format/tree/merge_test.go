package tree_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/knack/knack/internal/format/tree"
)

func TestMerge(t *testing.T) {
	type files = []tree.File
	text := func(content string) files { return files{file("f", content)} }
	base := text("1\n2\n3\n")

	cases := []struct {
		name               string
		ours, theirs, want files
		prefer             tree.Side
		take               tree.Choice
		conflict           bool
	}{
		{name: "only ours", ours: text("a"), theirs: base, want: text("a")},
		{name: "only theirs", ours: base, theirs: text("a"), want: text("a")},
		{name: "they deleted", ours: base},
		{name: "other lines", ours: text("a\n2\n3\n"), theirs: text("1\n2\nc\n"), want: text("a\n2\nc\n")},
		{name: "CRLF", ours: text("a\r\n2\r\n3\r\n"), theirs: text("1\n2\nc\n"), want: text("a\r\n2\r\nc\r\n")},
		{name: "mode", ours: text("a"), theirs: files{script("f", "1\n2\n3\n")}, want: files{script("f", "a")}},
		{name: "our empty folder", ours: files{folder("d", 0o755)}, theirs: base, want: files{folder("d", 0o755)}},
		{name: "same line", ours: text("a\n"), theirs: text("b\n"), conflict: true},
		{name: "same line, ours", ours: text("a\n"), theirs: text("b\n"), prefer: tree.Ours, want: text("a\n")},
		{name: "binary", ours: text("\x00a"), theirs: text("\x00b"), conflict: true},
		{name: "edited and deleted", ours: text("a"), conflict: true},
		{name: "edited and deleted, theirs", ours: text("a"), prefer: tree.Theirs},
		{name: "resolved", ours: text("a\n"), theirs: text("b\n"), take: tree.TakeContent, want: text("ab")},
		{name: "executable", ours: files{script("f", "a")}, take: tree.TakeContent, want: files{script("f", "ab")}},
		{name: "resolved in place", ours: text("a\n"), theirs: text("b\n"), take: tree.TakeCurrent, want: text("a\n")},
		{name: "resolved by deleting", ours: text("a\n"), theirs: text("b\n"), take: tree.TakeNothing},
		{name: "one side", ours: text("\x00a"), theirs: text("\x00b"), take: tree.TakeTheirs, want: text("\x00b")},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			ours := treeOf(t, c.ours...)
			theirs := treeOf(t, c.theirs...)
			var resolutions []tree.Resolution
			if c.take != "" {
				resolutions = append(resolutions, tree.Resolution{Path: "f", Take: c.take, Content: []byte("ab")})
			}
			got, err := tree.Merge(t.Context(), treeOf(t, base...), ours, theirs, c.prefer, resolutions...)
			if c.conflict {
				conflict, ok := errors.AsType[*tree.ConflictError](err)
				if !ok || !slices.Equal(conflict.Paths, []string{"f"}) {
					t.Errorf("got %v, want a conflict in f", err)
				}
				return
			}

			must(t, err)
			if want := treeOf(t, c.want...); got.ID() != want.ID() {
				t.Errorf("the result differs:\n%s", tree.Patch(want, got))
			}
		})
	}
}
