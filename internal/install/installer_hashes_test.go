package install

import (
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

func TestATreesHashIsGits(t *testing.T) {
	contents := testkit.Files{"SKILL.md": "S", "a.txt": "1", "a/b/c": "2", "a-b": "3", "a0": "4"}
	dir := t.TempDir()
	testkit.Commit(t, dir, contents)
	testkit.Git(t, dir, "update-index", "--chmod=+x", "a0")
	recorded := importCandidate{hash: testkit.Git(t, dir, "write-tree")}

	for _, hasMode := range []bool{true, false} {
		var files []tree.File
		for name, content := range contents {
			files = append(files, tree.Plain(name, []byte(content), hasMode && name == "a0"))
		}
		found, err := tree.New(files)
		testkit.Must(t, err)
		if recorded.hashMatches(found) != hasMode {
			t.Errorf("with the mode %v, the hash matches: %v", hasMode, !hasMode)
		}
	}
}
