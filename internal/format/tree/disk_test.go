//go:build unix

package tree_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

func TestWhatIsWrittenReadsTheSame(t *testing.T) {
	for _, written := range []*tree.Tree{mixedTree(t), treeOf(t, file(".", "loose")), treeOf(t, link(".", "gone"))} {
		top := filepath.Join(t.TempDir(), "skill")
		must(t, written.Write(top))

		read, _, err := tree.Read(top, skill.DefaultLimits())
		must(t, err)
		if read.ID() != written.ID() {
			t.Errorf("wrote %v, and read %v", written.Files, read.Files)
		}
		if err := written.Write(top); !os.IsExist(err) {
			t.Errorf("writing over it gave %v", err)
		}
	}
}

func TestReadLeavesOutLitterAndKeepsToLimits(t *testing.T) {
	top := filepath.Join(t.TempDir(), "skill")
	if absent, _, err := tree.Read(top, skill.DefaultLimits()); absent != nil || err != nil {
		t.Errorf("where nothing is, got %v, %v", absent, err)
	}
	must(t, treeOf(t, file("a", "12"), file("b", "34"), file(".git/HEAD", "x")).Write(top))

	read, litter, err := tree.Read(top, skill.Limits{Files: 2, SkillBytes: 4})
	must(t, err)
	if len(read.Files) != 2 || !slices.Equal(litter, []string{".git"}) {
		t.Errorf("got %v, and left out %q", read.Files, litter)
	}

	for _, limits := range []skill.Limits{{Files: 1, SkillBytes: 4}, {Files: 2, SkillBytes: 3}} {
		if _, _, err := tree.Read(top, limits); fault.KindOf(err) != fault.Invalid {
			t.Errorf("within %+v, got %v", limits, err)
		}
	}
}
