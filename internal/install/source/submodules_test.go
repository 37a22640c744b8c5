package source

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

type gitlink struct{ path, url, commit string }

// commitWithSubmodules makes a repository whose submodules are empty folders, as in a fresh clone.
func commitWithSubmodules(t *testing.T, dir string, files testkit.Files, links ...gitlink) string {
	for _, link := range links {
		files[gitmodulesFile] += fmt.Sprintf("[submodule %q]\npath = %s\nurl = %s\n", link.path, link.path, link.url)
	}
	testkit.Commit(t, dir, files)
	for _, link := range links {
		testkit.Git(t, dir, "update-index", "--add", "--cacheinfo", "160000", link.commit, link.path)
		testkit.Must(t, os.MkdirAll(filepath.Join(dir, link.path), 0o755))
	}
	testkit.Git(t, dir, "commit", "--quiet", "--message=submodules")
	return testkit.Git(t, dir, "rev-parse", "HEAD")
}

func TestSubmodules(t *testing.T) {
	root := t.TempDir()
	one := testkit.Commit(t, filepath.Join(root, "one.git"), testkit.Files{"SKILL.md": "pinned"})
	testkit.Commit(t, filepath.Join(root, "one.git"), testkit.Files{"SKILL.md": "later"})
	lib := testkit.Commit(t, filepath.Join(root, "lib.git"), testkit.Files{"run.py": "LIB"})
	team := commitWithSubmodules(t, filepath.Join(root, "team-skills.git"), testkit.Files{"c/SKILL.md": "C"},
		gitlink{path: "c/lib", url: "../lib.git", commit: lib})
	parent := filepath.Join(root, "repo.git")
	commitWithSubmodules(t, parent, testkit.Files{"skills/a/SKILL.md": "A", "skills/b/SKILL.md": "B"},
		gitlink{path: "skills/one", url: "../one.git", commit: one},
		gitlink{path: "skills/b/lib", url: "../lib.git", commit: lib},
		gitlink{path: "vendor/team", url: "../team-skills.git", commit: team},
		gitlink{path: "vendor/zlib", url: "../unrelated.git", commit: lib})

	git := testkit.GitServer(t, root, true)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "unrelated") {
			t.Error("an unrelated submodule was fetched")
		}
		git.ServeHTTP(w, r)
	}))
	defer server.Close()

	f := fetcher(t)
	for _, address := range []string{server.URL + "/repo.git", "file://" + filepath.ToSlash(parent)} {
		source, err := open(t, f, address)
		testkit.Must(t, err)
		if !slices.Equal(source.Names(), []string{"a", "b", "c", "one"}) {
			t.Errorf("%s has %v", address, source.Names())
		}
		if len(source.Submodules) != 1 || source.Submodules[0].Path != "vendor/zlib" {
			t.Errorf("%s leaves out %v", address, source.Submodules)
		}
		testkit.WantText(t, fetched(t, f, address, "one"), "one: SKILL.md=pinned")
		testkit.WantText(t, fetched(t, f, address, "b"), "lib/run.py=LIB")
		testkit.WantText(t, fetched(t, f, address, "c"), "lib/run.py=LIB")
	}

	byPath, err := f.Fetch(t.Context(), Spec{Kind: Git, Location: server.URL + "/repo.git", Path: "vendor/team/c"})
	if err != nil || !slices.Equal(byPath.Names(), []string{"c"}) {
		t.Errorf("a path into a submodule gives %v, %v", byPath, err)
	}

	// A folder has only the empty folders.
	source, err := open(t, f, parent)
	testkit.Must(t, err)
	if !errors.Is(source.SubmoduleFailure(), ErrSubmodule) {
		t.Errorf("a folder leaves out %v", source.Submodules)
	}
	for _, folder := range []string{parent, filepath.Join(parent, "skills", "b")} {
		if err := loadError(t, f, folder, "b"); !errors.Is(err, ErrSubmodule) {
			t.Errorf("%s gives %v", folder, err)
		}
	}
}

func TestSubmodulesThatMayNotBeFetched(t *testing.T) {
	root := t.TempDir()
	private := filepath.Join(root, "private.git")
	commit := testkit.Commit(t, private, testkit.Files{"SKILL.md": "private"})
	server := httptest.NewServer(testkit.GitServer(t, root, true))
	defer server.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the guard let a request through")
	}))
	defer other.Close()

	addresses := []string{private, "file://" + private, "ext::true", "--upload-pack=x", other.URL + "/private.git"}
	var links []gitlink
	for i, address := range addresses {
		links = append(links, gitlink{path: fmt.Sprint("skills/s", i), url: address, commit: commit})
	}
	commitWithSubmodules(t, filepath.Join(root, "repo.git"), testkit.Files{"skills/a/SKILL.md": "A"}, links...)

	f := fetcher(t)
	f.GuardElsewhere = &Guard{}
	source, err := open(t, f, server.URL+"/repo.git")
	testkit.Must(t, err)
	if len(source.Skills) != 1 || len(source.Submodules) != len(addresses) {
		t.Fatalf("it has %v, and leaves out %v", source.Names(), source.Submodules)
	}
	for _, unread := range source.Submodules {
		if !errors.Is(unread.Err, ErrSubmodule) {
			t.Errorf("%s gives %v", unread.Path, unread.Err)
		}
	}
}

func TestResolveRelativeAddress(t *testing.T) {
	tests := []struct{ base, relative, want string }{
		{"https://host.invalid/o/r.git", "../s.git", "https://host.invalid/o/s.git"},
		{"https://host.invalid/o/r", "../../../../etc", "https://host.invalid/etc"},
		{"ssh://git@host.invalid/o/r/", "./s", "ssh://git@host.invalid/o/r/s"},
		{"git@host.invalid:o/r.git", "../../p/s.git", "git@host.invalid:p/s.git"},
	}
	for _, test := range tests {
		if got := resolveRelativeAddress(test.base, test.relative); got != test.want {
			t.Errorf("%s from %s is %s, want %s", test.relative, test.base, got, test.want)
		}
	}
}
