//go:build unix

package layout

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func documents(places []Place) []string {
	var paths []string
	for _, place := range places {
		paths = append(paths, place.Document())
	}
	return paths
}

func TestWalk(t *testing.T) {
	cases := []struct {
		name, files, want string
		inRepository      bool
	}{
		{name: "shallowest first", files: "a/b/SKILL.md z/SKILL.md c.md", want: "c.md z/SKILL.md a/b/SKILL.md"},
		{name: "any letter case", files: "a/skill.md a/Skill.md", want: "a/Skill.md"},
		{name: "below a skill", files: "a/SKILL.md a/b/SKILL.md", want: "a/SKILL.md"},
		{name: "a skill at the top", files: "SKILL.md a/SKILL.md examples/SKILL.md b.md", want: "SKILL.md a/SKILL.md"},
		{name: "too deep", files: "1/2/3/4/5/6/SKILL.md 1/2/3/4/5/x/7/SKILL.md", want: "1/2/3/4/5/6/SKILL.md"},
		{name: "a folder named like a file", files: "a.md/SKILL.md b/c.md", want: "a.md/SKILL.md"},
		{name: "skipped", files: ".a/SKILL.md node_modules/a/SKILL.md ~$a.md"},
		{name: "documents", files: "README.zh-CN.md LICENSE-MIT.md claude.md SECURITY.md"},
		{name: "named like documents", files: "readme-writer.md security.md", want: "readme-writer.md security.md"},
		{name: "dot-folders", files: ".a/SKILL.md .git/SKILL.md", want: ".a/SKILL.md", inRepository: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			fsys := fstest.MapFS{}
			for name := range strings.FieldsSeq(c.files) {
				fsys[name] = &fstest.MapFile{}
			}

			places, problems := Walk(FS(fsys), nil)
			if c.inRepository {
				places, problems = WalkSource(FS(fsys))
			}
			if got := documents(places); !slices.Equal(got, strings.Fields(c.want)) || len(problems) > 0 {
				t.Errorf("got %q, %v; want %s", got, problems, c.want)
			}
		})
	}
}

func TestLinksThatLeadNowhere(t *testing.T) {
	for target, want := range map[string]error{"gone": errDanglingLink, "link": errLinkLoop, ".": errLinkToAncestor} {
		dir := t.TempDir()
		if err := os.Symlink(target, filepath.Join(dir, "link")); err != nil {
			t.Fatal(err)
		}
		tree, err := OpenDisk(dir)
		if err != nil {
			t.Fatal(err)
		}

		_, problems := Walk(tree, nil)
		tree.Close()
		if len(problems) != 1 || !errors.Is(problems[0].Err, want) {
			t.Errorf("a link to %q gives %v, want %v", target, problems, want)
		}
	}
}
