package skill_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

var refJSON = `{"skillId":"skill:review","scope":"repo",` +
	`"digest":{"algorithm":"sha-256","value":"` + strings.Repeat("a", 64) + `"}}`

func withField(field string) string { return strings.Replace(refJSON, "{", "{"+field+",", 1) }

type loaderFunc func(context.Context, skill.Request) ([]skill.Candidate, error)

func (f loaderFunc) Load(ctx context.Context, req skill.Request) ([]skill.Candidate, error) {
	return f(ctx, req)
}

func giving(candidates ...skill.Candidate) skill.Loader {
	return loaderFunc(func(context.Context, skill.Request) ([]skill.Candidate, error) { return candidates, nil })
}

func candidate(t *testing.T, id string, scope skill.Scope, digest byte) skill.Candidate {
	t.Helper()
	ref, err := skill.NewRef(id, scope, skill.Digest{digest})
	testkit.Must(t, err)
	return skill.Candidate{Ref: ref, LocalPath: "/host/" + id}
}

func TestCandidateGivesAReferenceWithNoPath(t *testing.T) {
	var c skill.Candidate
	testkit.Must(t, json.Unmarshal([]byte(withField(`"localPath":"/host/review"`)), &c))
	refs, err := skill.LoadRefs(t.Context(), giving(c), skill.Request{Directories: []string{"d"}})
	testkit.Must(t, err)
	out, err := json.Marshal(refs)
	if err != nil || string(out) != "["+refJSON+"]" {
		t.Errorf("got %s, %v", out, err)
	}
	var again []skill.Ref
	testkit.Must(t, json.Unmarshal(out, &again))
	testkit.Must(t, skill.CheckRefs(again))
	if !slices.Equal(again, refs) {
		t.Errorf("got %v", again)
	}
}

func TestReferenceIsClosed(t *testing.T) {
	cases := map[string]string{
		withField(`"localPath":"/host"`):                             "closed portable",
		withField(`"scope":"user"`):                                  "closed portable",
		strings.Replace(refJSON, "skillId", "SkillID", 1):            "closed portable",
		strings.Replace(refJSON, `"scope":"repo",`, "", 1):           "lacks scope",
		strings.Replace(refJSON, `"value"`, `"path":"/","value"`, 1): "closed portable",
		"null": "not an object",
		strings.Replace(refJSON, strings.Repeat("a", 64), "bad", 1):     "SHA-256",
		strings.Replace(refJSON, "aaaa", "AAAA", 1):                     "SHA-256",
		strings.Replace(refJSON, "aaaa", "aaaaaa", 1):                   "SHA-256",
		strings.Replace(refJSON, "sha-256", "md5", 1):                   "SHA-256",
		strings.Replace(refJSON, "repo", "global", 1):                   "scope",
		strings.Replace(refJSON, "skill:review", "a b", 1):              "skill id",
		strings.Replace(refJSON, "skill:review", "", 1):                 "skill id",
		strings.Replace(refJSON, "skill:", strings.Repeat("x", 250), 1): "skill id",
	}
	for _, nested := range []string{
		`"path":"x"`, `"localPath":"x"`, `"LOCAL_PATH":"x"`, `"file-path":"x"`, `"locator":"x"`,
		`"sourceLocator":"x"`, `"url":"x"`, `"signedURL":"x"`, `"note":"/home/x"`,
	} {
		cases[withField(`"metadata":{"deep":{`+nested+`}}`)] = "portable"
	}
	for input, cause := range cases {
		var refs []skill.Ref
		testkit.WantError(t, json.Unmarshal([]byte("["+input+"]"), &refs), cause)
	}
}

func TestCandidateIsClosed(t *testing.T) {
	for input, cause := range map[string]string{
		withField(`"localPath":" \t"`):                "nonblank path",
		withField(`"localPath":"/x","credential":""`): "closed candidate",
		refJSON: "closed candidate",
	} {
		testkit.WantError(t, json.Unmarshal([]byte(input), new(skill.Candidate)), cause)
	}
}

func TestLoadRefs(t *testing.T) {
	a := candidate(t, "a", skill.ScopeRepo, 1)
	b := candidate(t, "b", skill.ScopeRepo, 1)
	otherA := candidate(t, "a", skill.ScopeRepo, 2)
	usersA := candidate(t, "a", skill.ScopeUser, 1)
	blank := skill.Candidate{Ref: a.Ref, LocalPath: " "}
	dirs := []string{"d"}
	for _, c := range []struct {
		title       string
		found       []skill.Candidate
		req         skill.Request
		want, cause string
	}{
		{
			title: "loader's order",
			found: []skill.Candidate{b, usersA, a},
			req:   skill.Request{Directories: dirs},
			want:  "[repo:b user:a repo:a]",
		},
		{title: "nothing", req: skill.Request{Directories: dirs}, want: "[]"},
		{
			title: "disabled in every scope, duplicates too", found: []skill.Candidate{a, otherA, usersA, b},
			req: skill.Request{Directories: dirs, DisabledIDs: []string{"a"}}, want: "[repo:b]",
		},
		{
			title: "same reference twice",
			found: []skill.Candidate{a, a},
			req:   skill.Request{Directories: dirs},
			cause: "unique",
		},
		{
			title: "same identity",
			found: []skill.Candidate{a, otherA},
			req:   skill.Request{Directories: dirs},
			cause: "duplicate skill identity repo:a",
		},
		{
			title: "a disabled candidate is still checked", found: []skill.Candidate{blank},
			req: skill.Request{Directories: dirs, DisabledIDs: []string{"a"}}, cause: "nonblank path",
		},
		{
			title: "empty reference",
			found: []skill.Candidate{{LocalPath: "/x"}},
			req:   skill.Request{Directories: dirs},
			cause: "empty",
		},
		{title: "no directory", cause: "at least one directory"},
		{title: "blank directory", req: skill.Request{Directories: []string{"d", " "}}, cause: "nonblank"},
		{
			title: "bad disabled id",
			req:   skill.Request{Directories: dirs, DisabledIDs: []string{"é"}},
			cause: "skill id",
		},
		{
			title: "repeated disabled id",
			req:   skill.Request{Directories: dirs, DisabledIDs: []string{"a", "a"}},
			cause: "unique",
		},
	} {
		t.Run(c.title, func(t *testing.T) {
			refs, err := skill.LoadRefs(t.Context(), giving(c.found...), c.req)
			if c.cause != "" {
				testkit.WantError(t, err, c.cause)
			} else if err != nil || fmt.Sprint(refs) != c.want {
				t.Errorf("got %v, %v; want %s", refs, err, c.want)
			}
		})
	}
}

func TestLoadRefsSharesNothing(t *testing.T) {
	type key struct{}
	found := []skill.Candidate{candidate(t, "a", skill.ScopeRepo, 1), candidate(t, "off", skill.ScopeRepo, 1)}
	req := skill.Request{Directories: []string{"d"}, DisabledIDs: []string{"off"}}
	loader := loaderFunc(func(ctx context.Context, req skill.Request) ([]skill.Candidate, error) {
		if ctx.Value(key{}) == nil {
			t.Error("the context was not delivered")
		}
		req.Directories[0], req.DisabledIDs[0] = "elsewhere", "a"
		return found, nil
	})

	refs, err := skill.LoadRefs(context.WithValue(t.Context(), key{}, true), loader, req)
	testkit.Must(t, err)
	found[0] = candidate(t, "swapped", skill.ScopeAdmin, 9)
	if fmt.Sprint(req, refs) != "{[d] [off]} [repo:a]" || refs[0].Digest() != (skill.Digest{1}) {
		t.Errorf("got %v, %v", req, refs)
	}
}

func TestFolderLoader(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{
		"one/b/SKILL.md": testkit.Skill("Café", "D"), "one/b/run.sh": "1", "one/a.md": "# A", "one/twin": "-> b",
		"two/a/SKILL.md": "# Other A", "two/broken/SKILL.md": "", "unnamed/c/SKILL.md": "# C",
	})
	dirs := []string{filepath.Join(dir, "one"), filepath.Join(dir, "two")}
	loader := skill.FolderLoader{Scopes: map[string]skill.Scope{dirs[1]: skill.ScopeUser}}

	_, err := skill.LoadRefs(t.Context(), loader, skill.Request{Directories: dirs})
	testkit.WantError(t, err, "broken", "empty")
	_, err = skill.LoadRefs(t.Context(), loader, skill.Request{Directories: []string{filepath.Join(dir, "absent")}})
	testkit.WantError(t, err, "absent")
	refs, err := skill.LoadRefs(t.Context(), loader, skill.Request{Directories: dirs, DisabledIDs: []string{"broken"}})
	if err != nil || fmt.Sprint(refs) != "[repo:a repo:caf%C3%A9 user:a]" {
		t.Fatalf("got %v, %v", refs, err)
	}

	if s, err := loader.Open(t.Context(), dirs, refs[2]); err != nil || s.Description != "Other A" {
		t.Errorf("got %v, %v", s, err)
	}
	if _, err := loader.Open(t.Context(), dirs[:1], refs[2]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a reference led to a directory that was not given: %v", err)
	}
	opened, err := loader.Open(t.Context(), dirs, refs[1])
	testkit.Must(t, err)
	testkit.Write(t, dir, testkit.Files{"one/b/run.sh": "2", "one/b/new": ""})
	_, errOpen := loader.Open(t.Context(), dirs, refs[1])
	_, errEdited := opened.ReadFile("run.sh")
	_, errAdded := opened.ReadFile("new")
	for _, err := range []error{errOpen, errEdited, errAdded} {
		if !errors.Is(err, skill.ErrChanged) {
			t.Errorf("got %v, want ErrChanged", err)
		}
	}
}
