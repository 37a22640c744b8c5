package install

import (
	"errors"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

// documentTree returns a skill's folder that has only a document.
func documentTree(t *testing.T, content string) *tree.Tree {
	t.Helper()
	files, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(content), false)})
	testkit.Must(t, err)
	return files
}

func TestMergeUpdate(t *testing.T) {
	// Each character stands for one line of the document.
	version := func(lines string) *tree.Tree {
		return documentTree(t, strings.Join(strings.Split(lines, ""), "\n")+"\n")
	}
	const base = "abcde"

	tests := []struct {
		ours, theirs string
		want         string // "" for a conflict
		wantStatus   Status
	}{
		{"Xbcde", base, "Xbcde", Current},
		{base, "abcdY", "abcdY", Updated},
		{"Xbcde", "abcdY", "XbcdY", Merged},
		{"Xbcde", "XbcdY", "XbcdY", Updated},
		{"Xbcde", "Ybcde", "", ""},
	}
	for _, test := range tests {
		ours, theirs := version(test.ours), version(test.theirs)
		got, status, err := mergeUpdate(t.Context(), version(base), ours, theirs, Options{})
		if test.want == "" {
			if _, conflict := errors.AsType[*tree.ConflictError](err); !conflict {
				t.Errorf("%+v gives %v, want a conflict", test, err)
			}
			continue
		}
		testkit.Must(t, err)
		if status != test.wantStatus || got.ID() != version(test.want).ID() {
			t.Errorf("%+v is %s, with the difference %s", test, status, tree.Patch(version(test.want), got))
		}
	}
}
