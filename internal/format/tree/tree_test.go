package tree_test

import (
	"crypto/sha256"
	"io/fs"
	"slices"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

func file(path, content string) tree.File   { return tree.Plain(path, []byte(content), false) }
func script(path, content string) tree.File { return tree.Plain(path, []byte(content), true) }

func link(path, target string) tree.File {
	return tree.File{Path: path, Mode: fs.ModeSymlink | 0o777, Content: []byte(target)}
}

func folder(path string, perm fs.FileMode) tree.File {
	return tree.File{Path: path, Mode: fs.ModeDir | perm}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func treeOf(t *testing.T, files ...tree.File) *tree.Tree {
	t.Helper()
	built, err := tree.New(files)
	must(t, err)
	return built
}

// mixedTree has every kind of entry.
func mixedTree(t *testing.T) *tree.Tree {
	t.Helper()
	return treeOf(t,
		file("SKILL.md", "# Title"),
		file("a-b", ""),
		script("a/b/run.sh", "true"),
		link("a/same", "../SKILL.md"),
		folder("empty", 0o755),
		folder("own", 0o700),
		tree.File{Path: "own/notes", Mode: 0o600, Content: []byte("x")},
	)
}

func TestNewRefusesPathsThatCannotBeWritten(t *testing.T) {
	cases := map[string][]tree.File{
		"upwards":      {file("../a", "")},
		"absolute":     {file("/a", "")},
		"twice":        {file("a", "1"), file("a", "2")},
		"below a file": {file("a", ""), file("a/b", "")},
		"below a link": {link("a", "elsewhere"), file("a/b/c", "")},
	}
	for name, files := range cases {
		if _, err := tree.New(files); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCheckPortable(t *testing.T) {
	cases := []struct {
		a, b string
		want fault.Kind
	}{
		{"a/b", "a/é", fault.Unknown},
		{"a/b", "A/c", fault.Invalid},
		{"\u00e9", "e\u0301", fault.Invalid},
		{"a", `b\c`, fault.Invalid},
		{"a", "b\n", fault.Invalid},
	}
	for _, c := range cases {
		err := treeOf(t, file(c.a, ""), file(c.b, "")).CheckPortable()
		if fault.KindOf(err) != c.want || (err == nil) != (c.want == fault.Unknown) {
			t.Errorf("%q and %q: got %v", c.a, c.b, err)
		}
	}
}

func TestEachIdentityIsFinerThanTheLast(t *testing.T) {
	document := file("SKILL.md", "# Title")
	original := treeOf(t, document, file("a", "# Title"))

	cases := []struct {
		name                 string
		files                []tree.File
		digest, revision, id bool // which stay the same
	}{
		{"same", []tree.File{file("a", "# Title")}, true, true, true},
		{"empty folder", []tree.File{file("a", "# Title"), folder("b", 0o755)}, true, true, false},
		{"link to the same content", []tree.File{link("a", "SKILL.md")}, true, true, false},
		{"executable", []tree.File{script("a", "# Title")}, true, false, false},
		{"other content", []tree.File{file("a", "")}, false, false, false},
		{"other path", []tree.File{file("b", "# Title")}, false, false, false},
	}
	for _, c := range cases {
		other := treeOf(t, append(c.files, document)...)
		digest := other.Digest() == original.Digest()
		revision := other.Revision() == original.Revision()
		id := other.ID() == original.ID()
		if digest != c.digest || revision != c.revision || id != c.id {
			t.Errorf("%s: same digest %v, revision %v, ID %v", c.name, digest, revision, id)
		}
	}
}

// History and lock files store these identities, so their definitions must never change.
func TestIdentitiesFollowTheirDefinitions(t *testing.T) {
	sum := func(s string) skill.Digest { return sha256.Sum256([]byte(s)) }
	digest := sum(sum("x").Hex() + "  é\n")
	revision := sum(digest.Hex() + "\né\n")

	plain := treeOf(t, script("é", "x"))
	if plain.Digest() != digest || plain.Revision() != revision || plain.ID() != revision.String() {
		t.Errorf("got %s, %s and %s", plain.Digest(), plain.Revision(), plain.ID())
	}
	if got := tree.RevisionOf([]tree.Sum{{Path: "é", Hex: sum("x").Hex(), Executable: true}}); got != revision {
		t.Errorf("from sums, the revision is %s", got)
	}

	unusual := treeOf(t, tree.File{Path: "é", Mode: 0o700, Content: []byte("x")})
	if want := sum("700 " + sum("x").Hex() + ` "\u00e9"` + "\n"); unusual.ID() != want.String() {
		t.Errorf("got the ID %s, want %s", unusual.ID(), want)
	}
}

func TestFSListsImpliedFolders(t *testing.T) {
	var got []string
	must(t, fs.WalkDir(mixedTree(t).FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		got = append(got, name)
		return err
	}))

	want := []string{".", "SKILL.md", "a", "a/b", "a/b/run.sh", "a/same", "a-b", "empty", "own", "own/notes"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPatch(t *testing.T) {
	from := treeOf(t, file("a", "1\n"), file("b", "\x00"), file("c", ""), file("same", ""))
	to := treeOf(t, file("a", "2\n"), script("c", ""), file("d", ""), file("same", ""))

	const want = "--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\n" +
		"b: removed, and not shown as it is binary\n" +
		"c: mode 755, was 644\n" +
		"d: added, with no text changed\n"
	if got := tree.Patch(from, to); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
