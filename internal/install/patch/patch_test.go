package patch_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/patch"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

var limits = skill.Limits{SkillBytes: 1 << 16, Files: 20}

func folder(files ...tree.File) *tree.Tree {
	made, err := tree.New(append(files, tree.Plain("SKILL.md", []byte("Text.\n"), false)))
	if err != nil {
		panic(err)
	}
	return made
}

func file(path, content string) tree.File { return tree.Plain(path, []byte(content), false) }

func TestAPatchLeadsThereAndBack(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a\n", "b\n", "c\n", "\n", " \n", "d\r\n", "e", "\x00", "\xe9\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n",
		"<<<<<<< ours\n", "\\ No newline at end of file\n", "\ufeff",
	}), 0, 20)
	version := rapid.Custom(func(t *rapid.T) *tree.Tree {
		var files []tree.File
		for _, name := range []string{"a.md", "my notes/b c.txt", "é \"q\".md"} {
			if rapid.Bool().Draw(t, "exists") {
				content := strings.Join(pieces.Draw(t, "content"), "")
				files = append(files, tree.Plain(name, []byte(content), rapid.Bool().Draw(t, "executable")))
			}
		}
		return folder(files...)
	})

	rapid.Check(t, func(t *rapid.T) {
		from := version.Draw(t, "from")
		to := version.Draw(t, "to")
		if from.ID() == to.ID() {
			return
		}
		written, err := patch.Write(from, to)
		if err != nil {
			t.Fatal(err)
		}

		if got, err := patch.Apply(from, written, limits); got.ID() != to.ID() {
			t.Fatalf("applying gave other files (%v):\n%q", err, written)
		}
		if got, err := patch.Revert(to, written, limits); got.ID() != from.ID() {
			t.Fatalf("reverting gave other files (%v):\n%q", err, written)
		}
	})
}

func TestGitAppliesAPatch(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file is executable there")
	}
	from := folder(file("a b.md", "1\n\n2\n"), file("gone", "x"), file("logo", "\x00a"), file("run", "r\n"))
	to := folder(file("a b.md", "1\n\n3"), file("empty", ""), file("logo", "\x00b"), file("new/pic", "\x00"),
		tree.Plain("run", []byte("r\n"), true))
	written, err := patch.Write(from, to)
	testkit.Must(t, err)

	dir := t.TempDir()
	top := filepath.Join(dir, "skill")
	testkit.Must(t, from.Write(top))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "a.patch"), written, 0o644))
	testkit.Git(t, top, "apply", "../a.patch")

	got, _, err := tree.Read(top, limits)
	testkit.Must(t, err)
	if got.Revision() != to.Revision() {
		t.Errorf("git made other files:\n%s", tree.Patch(to, got))
	}

	saved := append([]byte("\ufeff"), bytes.ReplaceAll(written, []byte("\n"), []byte("\r\n"))...)
	if got, err := patch.Apply(from, saved, limits); got.ID() != to.ID() {
		t.Errorf("with CRLF and a byte order mark the patch gave other files: %v", err)
	}
}

func TestABadPatchIsRefused(t *testing.T) {
	adding := func(path, mode string) string {
		return "diff --git a/" + path + " b/" + path + "\nnew file mode " + mode +
			"\n--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+x\n"
	}
	large, err := patch.Write(folder(), folder(file("large", strings.Repeat("\x00", 1<<17))))
	testkit.Must(t, err)

	tests := map[string]string{
		"outside the skill": adding("../other/SKILL.md", "100644"),
		"absolute":          "--- /dev/null\n+++ /a\n@@ -0,0 +1 @@\n+x\n",
		"backslash":         adding(`..\a`, "100644"),
		"a repository":      adding(".GIT/config", "100644"),
		"a link":            adding("link", "120000"),
		"private":           adding("node_modules/a.js", "100644"),
		"below a file":      adding("SKILL.md/a", "100644"),
		"there already":     adding("SKILL.md", "100644"),
		"twice":             adding("a", "100644") + adding("a", "100644"),
		"a line too many":   adding("a", "100644") + "+y\n",
		"conflict":          "<<<<<<< HEAD\n" + adding("a", "100644") + "=======\n>>>>>>> topic\n",
		"renamed":           "diff --git a/SKILL.md b/a\nrename from SKILL.md\nrename to a\n",
		"other text":        "diff --git a/SKILL.md b/SKILL.md\n--- a/SKILL.md\n+++ b/SKILL.md\n@@ -1 +1 @@\n-x\n+y\n",
		"no patch":          "Hello.\n",
		"too large":         string(large),
	}
	for name, content := range tests {
		if _, err := patch.Apply(folder(), []byte(content), limits); err == nil || fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v, want the patch refused as invalid", name, err)
		}
	}
}
