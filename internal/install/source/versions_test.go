package source

import (
	"errors"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// open fetches a source as a person types it.
func open(t *testing.T, f *Fetcher, arg string) (*Source, error) {
	t.Helper()
	spec, err := Parse(arg, t.TempDir(), f.Hub)
	testkit.Must(t, err)
	return f.Fetch(t.Context(), spec)
}

func TestHighestVersion(t *testing.T) {
	tags := strings.Fields("v0.1.0 v0.1.5 v0.2.0 v1.2.0 v1.2.9 1.9.0 v1.10 v1.10.0 v1.11.0-rc.1 v2.0.0-beta.2 " +
		"v2.1.0-alpha latest 20260101 pdf--v1.3.0 pdf--v3.0.0 tools--v1.4.0")
	tests := []struct{ ranges, names, want string }{
		{"^1.2", "", "v1.10.0"},
		{"~1.2.3", "", "v1.2.9"},
		{"1.x", "", "v1.10.0"},
		{">=1 <1.10", "", "1.9.0"},
		{"^0.1", "", "v0.1.5"},
		{"0.1.0 - 0.2 || 5", "", "v0.2.0"},
		{"1.2.0", "", "v1.2.0"},
		{"*", "", "v1.10.0"},
		{"^2.0.0-beta.1", "", "v2.0.0-beta.2"},
		{"^1;<1.9", "", "v1.2.9"},
		{"^1.2", "pdf", "pdf--v1.3.0"},
		{"^1.2", "other tools", "tools--v1.4.0"},
		{"^0.2", "pdf", "v0.2.0"},
		{"^2", "", ""},
		{"^3", "tools", ""},
	}
	for _, test := range tests {
		got, err := HighestVersion(tags, strings.Fields(test.names), strings.Split(test.ranges, ";")...)
		if got.Tag != test.want || errors.Is(err, ErrNoVersion) != (test.want == "") {
			t.Errorf("%s for %q gives %q, %v; want %q", test.ranges, test.names, got.Tag, err, test.want)
		}
	}

	lone := []string{"pdf--v1.0.0"}
	if got, _ := HighestVersion(lone, nil, "^1"); got.Tag != lone[0] {
		t.Errorf("the only series gives %q", got.Tag)
	}
	if _, err := HighestVersion(lone, []string{"other"}, "^1"); !errors.Is(err, ErrNoVersion) {
		t.Errorf("another skill's tag gives %v", err)
	}
}

func TestRangesAndNewerVersions(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "repo.git")
	commits := map[string]string{}
	for _, tag := range []string{"v1.2.0", "untagged", "v1.3.0", "a--v1.0.0", "v2.0.0", "v3.0.0-rc.1"} {
		commits[tag] = testkit.Commit(t, dir, testkit.Files{"a/SKILL.md": tag})
		if tag != "untagged" {
			testkit.Git(t, dir, "tag", "--annotate", "--message=release", tag)
		}
	}
	commits["after"] = testkit.Commit(t, dir, testkit.Files{"a/SKILL.md": "after"})
	testkit.Git(t, dir, "branch", "1.x", commits["untagged"])
	server := httptest.NewServer(testkit.GitServer(t, root, true))
	defer server.Close()

	tests := []struct{ ref, commit, tag, newer string }{
		{"^1.2", "v1.3.0", "v1.3.0", "^2.0.0"},
		{"~1.2", "v1.2.0", "v1.2.0", "~2.0.0"},
		{"1.2.0", "v1.2.0", "v1.2.0", "2.0.0"},
		{"^1@a", "a--v1.0.0", "a--v1.0.0", ""},
		{">=1", "v2.0.0", "v2.0.0", ""},
		{"refs/tags/v1.2.0", "v1.2.0", "", "v2.0.0"},
		{"1.x", "untagged", "", ""},
		{commits["untagged"], "untagged", "", "v2.0.0"},
		{commits["after"], "after", "", ""},
	}
	f := fetcher(t)
	for _, address := range []string{"file://" + filepath.ToSlash(dir), server.URL + "/repo.git"} {
		for _, test := range tests {
			source, err := open(t, f, address+"#"+test.ref)
			testkit.Must(t, err)
			newer, err := source.Newer(t.Context(), "b")
			testkit.Must(t, err)
			if newer == nil {
				newer = &NewerVersion{}
			}
			if source.Spec.Commit != commits[test.commit] || source.Spec.Tag != test.tag || newer.Ref != test.newer {
				t.Errorf("%s#%s gives %+v and %+v", address, test.ref, source.Spec, newer)
			}
		}

		_, err := open(t, f, address+"#^4")
		if !errors.Is(err, ErrNoVersion) || !strings.Contains(err.Error(), "v2.0.0, v1.3.0") {
			t.Errorf("a range that nothing fits gives %v", err)
		}
	}
}
