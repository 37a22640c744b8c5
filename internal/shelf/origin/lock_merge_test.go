package origin_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

// lockOf returns a lock of words such as "b2", which is the skill b at its second commit. A third commit
// needs version 2 of the lock.
func lockOf(words string) origin.Lock {
	lock := origin.Lock{}
	for word := range strings.FieldsSeq(words) {
		record := &origin.Record{Source: "s", Kind: "git", Commit: word[1:], Digest: someDigest, Revision: someDigest}
		record.NoDeps = record.Commit == "3"
		lock[word[:1]] = record
	}
	return lock
}

// mergeBranches commits three locks, and has git merge the last two. With no base the project has no lock yet.
func mergeBranches(t *testing.T, base, ours, theirs, attributes string) (path string, isClean bool) {
	dir := t.TempDir()
	path = filepath.Join(dir, origin.LockName)
	commit := func(words string) {
		testkit.Must(t, lockOf(words).Write(path, t.TempDir()))
		testkit.Commit(t, dir, nil)
	}

	testkit.Commit(t, dir, testkit.Files{"README.md": "Hello."})
	testkit.Write(t, dir, testkit.Files{".git/info/attributes": attributes})
	if base != "" {
		commit(base)
	}
	testkit.Git(t, dir, "checkout", "--quiet", "-b", "theirs")
	commit(theirs)
	testkit.Git(t, dir, "checkout", "--quiet", "main")
	commit(ours)

	merge := exec.CommandContext(t.Context(), "git", "merge", "theirs", "--message=merge")
	merge.Dir = dir
	merge.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, testkit.GitEnv...)
	return path, merge.Run() == nil
}

func TestTwoBranchesLocksMerge(t *testing.T) {
	tests := map[string]struct{ base, ours, theirs, want string }{
		"first skills":         {ours: "a", theirs: "b", want: "a b"},
		"first, two versions":  {ours: "a3", theirs: "b", want: "a3 b"},
		"neighbours":           {base: "a z", ours: "a c z", theirs: "a b z", want: "a b c z"},
		"the same, and more":   {base: "a", ours: "a b c", theirs: "a c d", want: "a b c d"},
		"added beside updated": {base: "b", ours: "b2", theirs: "a b c", want: "a b2 c"},
		"added beside removed": {base: "b z", ours: "z", theirs: "a b c z", want: "a c z"},
		"both removed":         {base: "a b c", ours: "b c", theirs: "a c", want: "c"},
	}
	for name, test := range tests {
		for _, attributes := range []string{"", "knack.lock merge=text\n"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				path, isClean := mergeBranches(t, test.base, test.ours, test.theirs, attributes)
				if !isClean && attributes == "" {
					t.Fatal("git found a conflict")
				}
				_, err := origin.MendLock(path)
				testkit.Must(t, err)

				got, err := origin.ReadLock(path)
				testkit.Must(t, err)
				if !maps.EqualFunc(got, lockOf(test.want), (*origin.Record).Equal) {
					content, _ := os.ReadFile(path)
					t.Errorf("want %s, got:\n%s", test.want, content)
				}
			})
		}
	}
}

func TestNoMergeChoosesBetweenTwoVersionsOfASkill(t *testing.T) {
	path, _ := mergeBranches(t, "a", "a1", "a2", "")
	if _, err := origin.ReadLock(path); err == nil || fault.KindOf(err) != fault.Invalid {
		t.Errorf("after a union got %v, want the lock refused", err)
	}

	path, _ = mergeBranches(t, "a", "a1", "a2", "knack.lock merge=text\n")
	if _, err := origin.MendLock(path); err == nil || fault.KindOf(err) != fault.Conflict {
		t.Errorf("with markers got %v, want a conflict", err)
	}
}

func TestABranchWithTheFirstLayoutMerges(t *testing.T) {
	firstLayout := func(names ...string) testkit.Files {
		var content strings.Builder
		content.WriteString("version: 1\nskills:\n")
		for _, name := range names {
			content.WriteString("\n  " + name + ":\n    source: s\n    kind: git\n")
			content.WriteString("    digest: " + someDigest + "\n    revision: " + someDigest + "\n")
		}
		return testkit.Files{origin.LockName: content.String()}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, origin.LockName)
	testkit.Commit(t, dir, firstLayout("a", "d", "z"))
	testkit.Git(t, dir, "checkout", "--quiet", "-b", "theirs")
	testkit.Commit(t, dir, firstLayout("a", "c", "d", "z"))
	testkit.Git(t, dir, "checkout", "--quiet", "main")
	testkit.Must(t, lockOf("a b d z").Write(path, t.TempDir()))
	testkit.Commit(t, dir, nil)
	testkit.Git(t, dir, "merge", "theirs", "--message=merge")

	got, err := origin.ReadLock(path)
	testkit.Must(t, err)
	if !maps.EqualFunc(got, lockOf("a b c d z"), (*origin.Record).Equal) {
		t.Errorf("got %v", got)
	}
}
