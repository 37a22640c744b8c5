//go:build unix

package sandbox

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

type files = map[string]string

// deliver syncs a sandbox to one version of the skill system/a, or with nil to none.
// It calls meanwhile between the look and the change.
func deliver(t *testing.T, box Sandbox, version files, check bool, meanwhile func()) Result {
	t.Helper()
	var list []tree.File
	for name, content := range version {
		list = append(list, tree.Plain(name, []byte(content), false))
	}
	wanted, err := tree.New(list)
	testkit.Must(t, err)

	plan := &Plan{Manifest: Manifest{Installation: "x", Agent: "ops", Skills: map[string]string{}}, Check: check}
	if version != nil {
		plan.Skills["system/a"] = wanted.ID()
	}

	fetch := func(_ context.Context, paths []string) (map[string]*tree.Tree, error) {
		if meanwhile != nil {
			meanwhile()
		}
		trees := map[string]*tree.Tree{}
		for _, p := range paths {
			trees[p] = wanted
		}
		return trees, nil
	}
	result, err := Reconcile(t.Context(), box, plan, fetch)
	testkit.Must(t, err)
	return result
}

// contents reads all below the folders that match a pattern. A link is "-> TARGET", and an empty folder "/".
func contents(t *testing.T, dir, pattern string) files {
	found := files{}
	tops, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, top := range tops {
		all, _, err := tree.Read(filepath.Join(dir, top), skill.DefaultLimits())
		testkit.Must(t, err)
		for _, f := range all.Files {
			switch f.Mode.Type() {
			case fs.ModeSymlink:
				found[f.Path] = "-> " + string(f.Content)
			case fs.ModeDir:
				found[f.Path] = "/"
			default:
				found[f.Path] = string(f.Content)
			}
		}
	}
	return found
}

// scribble writes what contents reads, in place of whatever is there.
func scribble(t *testing.T, dir string, written files) {
	for name, content := range written {
		full := filepath.Join(dir, name)
		testkit.Must(t, os.MkdirAll(filepath.Dir(full), 0o755))
		testkit.Must(t, os.RemoveAll(full))

		target, isLink := strings.CutPrefix(content, "-> ")
		switch {
		case isLink:
			testkit.Must(t, os.Symlink(target, full))
		case content == "/":
			testkit.Must(t, os.Mkdir(full, 0o755))
		default:
			testkit.Must(t, os.WriteFile(full, []byte(content), 0o644))
		}
	}
}

func TestWhatTheAgentWroteIsNeverDestroyed(t *testing.T) {
	one := files{"SKILL.md": "1", "bin/run it.sh": "1", "old/a": "1"}
	two := files{"SKILL.md": "2", "bin/run it.sh": "2", "new/a": "2"}
	samePaths := files{"SKILL.md": "2", "bin/run it.sh": "2", "old/a": "2"}
	added := files{
		"results.csv": "a", "bin/out.log": "b", "old/mine": "c", "data/deep/x": "d", ".env": "e", "..dots": "f",
		"-rf": "g", "a\nb $(c) *\\": "h", "link": "-> /nowhere", "empty": "/", "new/b": "i",
	}
	csv := files{"results.csv": "a"}

	tests := map[string]struct {
		written, next  files
		check, noLists bool
		stays, kept    files
	}{
		"an update":            {next: two},
		"a removal":            {},
		"added, and an update": {written: added, next: two, stays: added},
		"added, and a check":   {written: added, next: one, check: true, stays: added},
		"added, and a removal": {written: added, kept: added},
		"changed, and an update": {
			written: files{"SKILL.md": "x", "old/a": "y"}, next: two,
			kept: files{"SKILL.md": "x", "old/a": "y"},
		},
		"changed, and a repair": {
			written: files{"SKILL.md": "x", "n": "y"}, next: one, check: true,
			stays: files{"n": "y"}, kept: files{"SKILL.md": "x"},
		},
		"changed, and a removal":      {written: files{"bin/run it.sh": "x"}, kept: files{"bin/run it.sh": "x"}},
		"added where a file comes":    {written: files{"new/a": "x"}, next: two, kept: files{"new/a": "x"}},
		"added where a folder comes":  {written: files{"new": "x"}, next: two, kept: files{"new": "x"}},
		"a folder where a file comes": {written: files{"new/a/b": "x"}, next: two, kept: files{"new/a/b": "x"}},
		"a link in place of a folder": {
			written: files{"bin": "-> mine", "mine/run it.sh": "1"}, next: one, check: true,
			stays: files{"mine/run it.sh": "1"}, kept: files{"bin": "-> mine"},
		},
		"no lists, and an update":        {noLists: true, next: two},
		"no lists, and a removal":        {noLists: true},
		"no lists, added, a check":       {noLists: true, written: added, next: one, check: true, stays: added},
		"no lists, added, an update":     {noLists: true, written: csv, next: samePaths, stays: csv},
		"no lists, added, and new paths": {noLists: true, written: csv, next: two, kept: union(one, csv)},
		"no lists, added, a removal":     {noLists: true, written: csv, kept: union(one, csv)},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, box Sandbox, dir string) {
				deliver(t, box, one, false, nil)
				if test.noLists {
					testkit.Must(t, os.RemoveAll(filepath.Join(dir, listsDir)))
				}
				scribble(t, filepath.Join(dir, "system/a"), test.written)

				result := deliver(t, box, test.next, test.check, nil)
				wantContents(t, dir, "system/a", union(test.next, test.stays))
				wantContents(t, dir, KeptDir+"/*/system/a", test.kept)
				wantsKept := test.kept != nil
				if (result.Kept != nil) != wantsKept || disk.Exists(filepath.Join(dir, KeptDir)) != wantsKept {
					t.Errorf("it reports %q as kept", result.Kept)
				}

				again := deliver(t, box, test.next, true, func() {
					t.Error("the next check changed the sandbox again")
				})
				if again.Kept != nil || !slices.Equal(again.AllKept, result.AllKept) {
					t.Errorf("%+v, and then %+v", result, again)
				}
			})
		})
	}
}

func TestAFileWrittenAfterTheLookIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, box Sandbox, dir string) {
		deliver(t, box, files{"SKILL.md": "1"}, false, nil)
		result := deliver(t, box, files{"SKILL.md": "2"}, true, func() {
			scribble(t, filepath.Join(dir, "system/a"), files{"SKILL.md": "edited", "results.csv": "late"})
		})

		wantContents(t, dir, "system/a", files{"SKILL.md": "2", "results.csv": "late"})
		if len(result.Kept) != 1 {
			t.Fatalf("it reports %q as kept", result.Kept)
		}
		wantContents(t, dir, result.Kept[0], files{".": "edited"})
	})
}

func TestAFolderMadeAfterTheLookIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, box Sandbox, dir string) {
		deliver(t, box, files{"SKILL.md": "1"}, false, func() {
			scribble(t, filepath.Join(dir, "system/a"), files{"SKILL.md": "mine"})
		})
		wantContents(t, dir, "system/a", files{"SKILL.md": "1"})
		wantContents(t, dir, KeptDir+"/*/system/a", files{"SKILL.md": "mine"})
	})
}

func union(a, b files) files {
	both := files{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

func wantContents(t *testing.T, dir, pattern string, want files) {
	t.Helper()
	got := contents(t, dir, pattern)
	if !maps.Equal(got, want) {
		t.Errorf("%s has %q, want %q", pattern, got, want)
	}
}
