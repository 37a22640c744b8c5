//go:build unix

package shelf_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func options(t *testing.T) shelf.Options {
	return shelf.Options{Limits: skill.DefaultLimits(), Cache: t.TempDir()}
}

func watched(t *testing.T, dir string) shelf.Shelf {
	opts := options(t)
	opts.Watcher = watch.New()
	t.Cleanup(func() { testkit.Must(t, opts.Watcher.Close()) })
	return shelf.NewFolder(dir, opts)
}

// kinds makes each kind of shelf over a folder.
var kinds = map[string]func(t *testing.T, dir string) shelf.Shelf{
	"folder":         func(t *testing.T, dir string) shelf.Shelf { return shelf.NewFolder(dir, options(t)) },
	"watched folder": watched,
	"bundle": func(t *testing.T, dir string) shelf.Shelf {
		return shelf.NewBundle("b", os.DirFS(dir), false, options(t))
	},
}

// eachKind runs a test on every kind of shelf with these files.
func eachKind(t *testing.T, files testkit.Files, test func(t *testing.T, dir string, sh shelf.Shelf)) {
	eachKindOfFiles(t, files, test)
	t.Run("registry", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "top")
		testkit.Write(t, dir, files)
		test(t, dir, newRegistered(t, dir))
	})
}

// eachKindOfFiles leaves out the registry, which has no top folder and takes in no bad skill.
func eachKindOfFiles(t *testing.T, files testkit.Files, test func(t *testing.T, dir string, sh shelf.Shelf)) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "top")
			testkit.Write(t, dir, files)
			test(t, dir, kind(t, dir))
		})
	}
}

func list(t *testing.T, sh shelf.Shelf) *shelf.Listing {
	t.Helper()
	listing, err := sh.List(t.Context())
	testkit.Must(t, err)
	return listing
}

// wantListed compares a shelf with "name=description" items, in order.
func wantListed(t *testing.T, sh shelf.Shelf, want ...string) {
	t.Helper()
	var got []string
	for _, e := range list(t, sh).Entries {
		item := e.Name + "=" + e.Description
		if e.UserOnly {
			item += " hidden"
		}
		got = append(got, item)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("listed %q\n  want %q", got, want)
	}
}

// settle waits until the files' stamps are old enough to be trusted.
func settle() { time.Sleep(70 * time.Millisecond) }

func TestForms(t *testing.T) {
	eachKind(t, testkit.Files{
		"b/SKILL.md": testkit.Skill("named", "B"), "b/inner/SKILL.md": "# A file of b",
		"a.md": "# Loose", "security.md": "# Security", "changelog-writer.md": "# Writer", "dir.md/SKILL.md": "# Dir",
		"README.md": "# No", "Readme.zh-CN.md": "# No", "AGENTS.md": "# No",
		"LICENSE-MIT.md": "# No", "SECURITY.MD": "# No", "n.txt": "No",
		"c/skill.MD": "# Miscased", "group/loose.md": "# No",
		"1/2/3/4/5/six/SKILL.md": "# Six", "1/2/3/4/5/6/seven/SKILL.md": "# No",
		".archive/x/SKILL.md": "# No", "node_modules/x/SKILL.md": "# No",
		".store/real/SKILL.md": "# Linked", "linked": "-> .store/real",
	}, func(t *testing.T, _ string, sh shelf.Shelf) {
		wantListed(t, sh, "a=Loose", "named=B", "c=Miscased", "changelog-writer=Writer",
			"dir-md=Dir", "linked=Linked", "security=Security", "six=Six")
		for _, e := range list(t, sh).Entries {
			if s, err := sh.Open(e); err != nil || s.Name != e.Name {
				t.Errorf("%s opens as %v, %v", e.Name, s, err)
			}
		}
	})
}

func TestTopThatIsASkillAndACollection(t *testing.T) {
	eachKindOfFiles(t, testkit.Files{
		"SKILL.md": testkit.Skill("top", "T"), "notes.md": "A file of top", "templates/SKILL.md": "A file of top",
		"skills/a/SKILL.md": "# A", "peek": "-> skills/a/SKILL.md",
	}, func(t *testing.T, _ string, sh shelf.Shelf) {
		wantListed(t, sh, "top=T", "a=A")
		top, err := sh.Open(list(t, sh).Entries[0])
		testkit.Must(t, err)
		if files, err := top.Files(); err != nil || len(files) != 3 {
			t.Errorf("files %v, %v", files, err)
		}
		for _, name := range []string{"skills/a/SKILL.md", "peek"} {
			if _, err := top.ReadFile(name); err == nil {
				t.Errorf("%s was read through the top skill", name)
			}
		}
	})
}

func TestABadSkillCostsOnlyItself(t *testing.T) {
	eachKindOfFiles(t, testkit.Files{
		"good/SKILL.md": "# Good", "empty/SKILL.md": "",
		"huge/SKILL.md": testkit.Skill("huge", "D") + strings.Repeat("x", 2<<20),
		"bomb/SKILL.md": "---\na: &a [*a]\n---\n", "loop": "-> loop", "group/up": "-> ..", "gone": "-> nowhere",
		"../secret": "canary", "out/SKILL.md": "-> ../../secret", "leak.md": "-> ../secret",
		"fifo/x": "", "folder/SKILL.md/x": "",
	}, func(t *testing.T, dir string, sh shelf.Shelf) {
		testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "fifo/SKILL.md"), 0o644))
		wantListed(t, sh, "good=Good")
		reasons := map[string]string{}
		for _, p := range list(t, sh).Problems {
			reasons[p.Path] = p.Reason
		}
		for path, cause := range map[string]string{
			"empty": "empty", "huge": "limit of 2 MiB", "bomb": "aliases",
			"loop": "loops", "group/up": "loops", "gone": "link to nothing",
			"out": "outside", "leak.md": "outside", "fifo": "not a regular file", "folder": "not a regular file",
		} {
			testkit.WantText(t, path+": "+reasons[path], cause)
		}
	})
}

func TestEveryChangeShowsAtOnce(t *testing.T) {
	eachKind(t, testkit.Files{"a/SKILL.md": "# One"}, func(t *testing.T, dir string, sh shelf.Shelf) {
		in := func(name string) string { return filepath.Join(dir, name) }
		wantListed(t, sh, "a=One")
		settle()
		wantListed(t, sh, "a=One")

		// The same size and the same time, so only the change time tells.
		before, err := os.Stat(in("a/SKILL.md"))
		testkit.Must(t, err)
		for _, word := range []string{"Two", "Six", "Ten"} {
			testkit.Write(t, dir, testkit.Files{"a/SKILL.md": "# " + word})
			testkit.Must(t, os.Chtimes(in("a/SKILL.md"), before.ModTime(), before.ModTime()))
			wantListed(t, sh, "a="+word)
		}

		testkit.Must(t, os.MkdirAll(in("g/b"), 0o755))
		wantListed(t, sh, "a=Ten")
		testkit.Write(t, dir, testkit.Files{"g/b/SKILL.md": "# B", "c.md": "# C"})
		wantListed(t, sh, "a=Ten", "c=C", "b=B")

		testkit.Write(t, dir, testkit.Files{"a/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"})
		wantListed(t, sh, "a=Ten hidden", "c=C", "b=B")
		testkit.Write(t, dir, testkit.Files{"a/agents/openai.yaml": "policy: {allow_implicit_invocation: true }"})
		wantListed(t, sh, "a=Ten", "c=C", "b=B")

		testkit.Must(t, os.Rename(in("g/b"), in("d")))
		testkit.Must(t, os.Remove(in("c.md")))
		wantListed(t, sh, "a=Ten", "d=B")

		testkit.Must(t, os.Rename(dir, dir+".old"))
		wantListed(t, sh)
		testkit.Write(t, dir, testkit.Files{"e/SKILL.md": "# E"})
		wantListed(t, sh, "e=E")
	})
}

func TestChangesBehindLinksShowAtOnce(t *testing.T) {
	eachKind(t, testkit.Files{
		"../v1/a/SKILL.md": "# One", "../v2/a/SKILL.md": "# Two", "../current": "-> v1", "a": "-> ../current/a",
		"b/docs/main.md": "# B", "b/SKILL.md": "-> docs/main.md",
		"c/x": "", "../other-name": "# C", "late": "-> ../later/x",
	}, func(t *testing.T, dir string, sh shelf.Shelf) {
		in := func(name string) string { return filepath.Join(dir, name) }
		testkit.Must(t, os.Link(in("../other-name"), in("c/SKILL.md")))
		settle()
		wantListed(t, sh, "a=One", "b=B", "c=C")

		testkit.Must(t, os.Remove(in("../current")))
		testkit.Write(t, dir, testkit.Files{"../current": "-> v2"})
		wantListed(t, sh, "a=Two", "b=B", "c=C")
		testkit.Write(t, dir, testkit.Files{"b/docs/main.md": "# X"})
		wantListed(t, sh, "a=Two", "b=X", "c=C")
		testkit.Write(t, dir, testkit.Files{"../other-name": "# Y"})
		wantListed(t, sh, "a=Two", "b=X", "c=Y")
		testkit.Write(t, dir, testkit.Files{"../later/x/SKILL.md": "# L"})
		wantListed(t, sh, "a=Two", "b=X", "c=Y", "late=L")
	})
}

func TestUnchangedShelfGivesTheSameListing(t *testing.T) {
	eachKind(t, testkit.Files{"a/SKILL.md": "# A", "empty/SKILL.md": ""}, func(t *testing.T, _ string, sh shelf.Shelf) {
		settle()
		if first := list(t, sh); list(t, sh) != first {
			t.Error("the listing was made again")
		}
	})
}

func TestCancelledListingIsNotKept(t *testing.T) {
	eachKind(t, testkit.Files{"a/SKILL.md": "# A"}, func(t *testing.T, _ string, sh shelf.Shelf) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := sh.List(ctx)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want context.Canceled", err)
		}
		wantListed(t, sh, "a=A")
	})
}

func TestFolderHoldsTheSkillsFiles(t *testing.T) {
	files := testkit.Files{"a/SKILL.md": "# A", "a/scripts/run": "#!/bin/sh\n"}
	eachKind(t, files, func(t *testing.T, dir string, sh shelf.Shelf) {
		testkit.Must(t, os.Chmod(filepath.Join(dir, "a/scripts/run"), 0o755))
		e := list(t, sh).Entries[0]
		s, err := sh.Open(e)
		testkit.Must(t, err)
		info, err := os.Stat(filepath.Join(sh.Folder(e, s), "scripts", "run"))
		if err != nil || info.Mode()&0o100 == 0 {
			t.Errorf("got %v, %v", info, err)
		}
	})
}
