//go:build unix

package shelf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
)

func TestCacheChangesNoAnswer(t *testing.T) {
	files := testkit.Files{
		"SKILL.md": "# Top", "bare/SKILL.md": "# Bare", "repaired/SKILL.md": testkit.Skill("repaired", "a: b"),
		"rich/SKILL.md": testkit.Skill("rich", "D", "user_only: true", "slash: r", "required_commands: jq"),
	}
	for i := range 20 {
		files[fmt.Sprintf("s%d/SKILL.md", i)] = testkit.Skill(fmt.Sprint("s", i), "Old")
	}
	dir, opts := testkit.Dir(t, files), options(t)
	check := func(when string) {
		t.Helper()
		want := list(t, shelf.NewFolder(dir, shelf.Options{Limits: opts.Limits}))
		if got := list(t, shelf.NewFolder(dir, opts)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s, the cache changed the listing", when)
		}
	}
	settle()
	check("when cold")
	stored, err := filepath.Glob(filepath.Join(opts.Cache, "shelves", "*"))
	if err != nil || len(stored) != 1 {
		t.Fatalf("the cache holds %v, %v", stored, err)
	}
	written, err := os.Stat(stored[0])
	testkit.Must(t, err)
	check("when warm")
	if now, err := os.Stat(stored[0]); err != nil || !os.SameFile(now, written) {
		t.Errorf("a warm listing wrote the cache again: %v", err)
	}

	testkit.Write(t, dir, testkit.Files{"s3/SKILL.md": testkit.Skill("s3", "New")})
	settle()
	check("after an edit")

	whole, err := os.ReadFile(stored[0])
	testkit.Must(t, err)
	flipped := append([]byte{}, whole...)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, whole[:len(whole)/2], flipped} {
		testkit.Must(t, os.WriteFile(stored[0], damaged, 0o600))
		check("when damaged")
	}

	opts.Limits.HeaderBytes = 30
	check("under other limits")
	opts.Cache = stored[0] // a file, so that nothing can be written
	check("when it cannot be written")
}

func TestDamagedUnpackedCopyIsReplaced(t *testing.T) {
	sh := kinds["bundle"](t, testkit.Dir(t, testkit.Files{"a/SKILL.md": "# A", "a/data": "right"}))
	e := list(t, sh).Entries[0]
	s, err := sh.Open(e)
	testkit.Must(t, err)
	testkit.Write(t, sh.Folder(e, s), testkit.Files{"data": "wrong"})
	if data, err := os.ReadFile(filepath.Join(sh.Folder(e, s), "data")); string(data) != "right" {
		t.Errorf("got %q, %v", data, err)
	}
}
