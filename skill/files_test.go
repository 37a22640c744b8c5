//go:build unix

package skill_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// open reads through os.DirFS, which itself follows any link anywhere.
func open(t *testing.T, dir, name string, opts ...skill.Option) *skill.Skill {
	t.Helper()
	s, err := skill.Open(os.DirFS(dir), name, opts...)
	testkit.Must(t, err)
	return s
}

func tree(t *testing.T, s *skill.Skill) *skill.Tree {
	t.Helper()
	tree, err := s.Tree()
	testkit.Must(t, err)
	return tree
}

func TestDigestIsWhatSha256sumGives(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil {
		testkit.Lacking(t, "sha256sum", "install coreutils")
	}
	dir := testkit.Dir(t, testkit.Files{
		"SKILL.md": testkit.Skill("x", "D"),
		"a/b":      "1", "a-b": "2", "a.b": "", "Z z.txt": "3", ".hidden": "4", "é/SKILL.md": "5",
	})
	const documented = `find . -type f | cut -c3- | LC_ALL=C sort | tr '\n' '\0' | xargs -0 sha256sum -- | sha256sum`
	cmd := exec.Command("sh", "-c", documented)
	cmd.Dir = dir
	out, err := cmd.Output()
	testkit.Must(t, err)

	testkit.Write(t, dir, testkit.Files{".git/HEAD": "x", "a/__pycache__/m.pyc": "x", "a/.DS_Store": "x"})
	testkit.Must(t, os.Chmod(filepath.Join(dir, "a/b"), 0o755))

	got := tree(t, open(t, dir, ".")).Digest.String()
	want := "sha256:" + strings.Fields(string(out))[0]
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLooseFileHasItsFoldersDigest(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{"x.md": "# Same", "x/SKILL.md": "# Same"})
	loose := open(t, dir, "x.md")
	if tree(t, loose).Digest != tree(t, open(t, dir, "x")).Digest {
		t.Error("the digests differ")
	}
	if _, err := loose.ReadFile("x/SKILL.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a loose file read its neighbour: %v", err)
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{
		"secret": "canary", "x/SKILL.md": "-> docs/main.md", "x/docs/main.md": testkit.Skill("x", "D"),
		"x/same": "-> docs", "x/docs/up": "-> ..", "x/out": "-> ../secret", "x/around": "-> ../x/SKILL.md",
		"x/parent": "-> ..", "x/loop": "-> loop", "x/gone": "-> nothing",
		"x/.git/config": "canary", "x/git": "-> .git/config",
	})
	testkit.Write(t, dir, testkit.Files{"x/absolute": "-> " + filepath.Join(dir, "secret")})
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "x/fifo"), 0o644))
	s := open(t, dir, "x")

	got := tree(t, s)
	var paths []string
	for _, f := range got.Files {
		paths = append(paths, f.Path)
	}
	want := []string{"SKILL.md", "docs/main.md", "same/main.md"}
	if !slices.Equal(paths, want) || len(got.LeftOut) != 10 {
		t.Errorf("files %q, want %q; left out %v", paths, want, got.LeftOut)
	}
	for _, name := range []string{
		"../secret", "docs/../../secret", `..\secret`, filepath.Join(dir, "secret"), "out", "absolute", "around",
		"parent/secret", "docs/up/../secret", "loop", "fifo", ".git/config", "git", "",
	} {
		if data, err := s.ReadFile(name); err == nil {
			t.Errorf("read %q from %q", data, name)
		}
	}
	if data, err := s.ReadFile("./same/main.md"); err != nil || !strings.Contains(string(data), "name: x") {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestDocumentThatIsNoFileOfTheSkill(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{"secret": "canary", "out/SKILL.md": "-> ../secret", "fifo/a": "", "none/a": ""})
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "fifo/SKILL.md"), 0o644))

	causes := map[string]string{"out": "outside the skill", "fifo": "not a regular file", "none": "no SKILL.md"}
	for name, cause := range causes {
		_, err := skill.Open(os.DirFS(dir), name)
		testkit.WantError(t, err, cause)
	}
}

func TestTreeRefusals(t *testing.T) {
	for _, c := range []struct {
		file   string
		limits skill.Limits
		cause  string
	}{
		{"a\nb", skill.Limits{}, "control character"},
		{`a\b`, skill.Limits{}, "backslash"},
		{"a", skill.Limits{Files: 1}, "limit of 1 file"},
		{"a", skill.Limits{SkillBytes: 9}, "limit of 9 bytes"},
	} {
		dir := testkit.Dir(t, testkit.Files{"x/SKILL.md": "# Title", "x/" + c.file: "12345"})
		_, err := open(t, dir, "x", skill.WithLimits(c.limits)).Tree()
		testkit.WantError(t, err, c.cause)
	}
}
