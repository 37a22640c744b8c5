package tree_test

import (
	"testing"

	"github.com/knack/knack/internal/format/tree"
)

func TestAMergeKeepsLocalFilesThatWereOnceInstalled(t *testing.T) {
	build := func(document string, names ...string) *tree.Tree {
		files := []tree.File{
			tree.Plain("SKILL.md", []byte(document), false),
			tree.Plain(".gitignore", []byte("keys.json"), false),
		}
		for _, name := range names {
			files = append(files, tree.Plain(name, []byte("x"), false))
		}
		built, err := tree.New(files)
		if err != nil {
			t.Fatal(err)
		}
		return built
	}
	installed := build("One.", ".env", "keys.json", "old.md", "node_modules/a.js")
	next := build("Two.")

	base, err := installed.WithoutLocalFiles(next, "")
	if err != nil {
		t.Fatal(err)
	}
	merged, err := tree.Merge(t.Context(), base, installed, next, tree.Neither)
	if err != nil {
		t.Fatal(err)
	}

	differences := tree.Differences(build("Two.", ".env", "keys.json"), merged)
	if len(differences) > 0 {
		t.Errorf("the merge differs by %v", differences)
	}
}
