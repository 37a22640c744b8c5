package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func fetcher(t *testing.T) *Fetcher {
	t.Setenv("HOME", t.TempDir())
	limits := skill.DefaultLimits()
	limits.SkillBytes = 1 << 20
	return &Fetcher{Cache: t.TempDir(), Limits: limits, Stall: time.Minute}
}

// fetched describes a skill of a source as "name: path=content ...", or gives the error.
func fetched(t *testing.T, f *Fetcher, arg, name string) string {
	spec, err := Parse(arg, t.TempDir(), f.Hub)
	if err != nil {
		return err.Error()
	}
	source, err := f.Fetch(t.Context(), spec)
	if err != nil {
		return err.Error()
	}
	s := source.Skills[0]
	if name != "" {
		s, err = source.Find(name)
		if err != nil {
			return err.Error()
		}
	}
	files, err := s.Load(t.Context())
	if err != nil {
		return err.Error()
	}
	var b strings.Builder
	for _, file := range files.Files {
		fmt.Fprintf(&b, " %s=%s", file.Path, file.Content)
	}
	return s.Name + ":" + b.String()
}

// tarGz takes pairs of a name and content, or "-> target".
func tarGz(t *testing.T, pairs ...string) string {
	var buf bytes.Buffer
	z := gzip.NewWriter(&buf)
	w := tar.NewWriter(z)
	for i := 0; i < len(pairs); i += 2 {
		content := pairs[i+1]
		header := &tar.Header{Name: pairs[i], Mode: 0o644, Size: int64(len(content))}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			header = &tar.Header{Name: pairs[i], Mode: 0o644, Typeflag: tar.TypeSymlink, Linkname: target}
			content = ""
		}
		testkit.Must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(content))
		testkit.Must(t, err)
	}
	testkit.Must(t, errors.Join(w.Close(), z.Close()))
	return buf.String()
}

func serve(t *testing.T, pages map[string]string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[r.URL.Path]
		switch {
		case r.URL.Path == "/cut.md":
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "# The start")
		case strings.HasPrefix(r.URL.Path, "/stalled"):
			<-r.Context().Done()
		case strings.HasPrefix(page, "redirect "):
			http.Redirect(w, r, page[len("redirect "):], http.StatusFound)
		case found:
			fmt.Fprint(w, page)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestDownloads(t *testing.T) {
	good := tarGz(t, "top/a/SKILL.md", "A", "top/a/x", "-> ../shared", "top/shared", "S", "top/a/.git/config", "litter")
	digest := func(s string) skill.Digest { return sha256.Sum256([]byte(s)) }
	index := fmt.Sprintf(`{"$schema": %q, "skills": [
		{"name": "one", "type": "skill-md", "url": "/note.md", "digest": "%s"},
		{"name": "future", "type": "other"},
		{"name": "two", "type": "archive", "url": "../../good.tgz", "digest": "%s"},
		{"name": "wrong", "type": "skill-md", "url": "/raw", "digest": "%[2]s"}
	]}`, indexSchema, digest("N"), digest(good))

	server := serve(t, map[string]string{
		"/note.md": "N",
		"/raw":     "# R",
		"/part.md": "<!-- x --><h1>Not Found</h1>",
		"/page.md": "\n<!DOCTYPE html><p>Sign in",

		"/good.tgz":    good,
		"/half.tgz":    good[:len(good)-6],
		"/escape.tgz":  tarGz(t, "SKILL.md", "A", "../x", "x"),
		"/link.tgz":    tarGz(t, "SKILL.md", "A", "x", "-> /etc/hostname"),
		"/through.tgz": tarGz(t, "SKILL.md", "A", "d", "-> ..", "d/x", "x"),
		"/case.tgz":    tarGz(t, "SKILL.md", "A", "Doc/a", "1", "doc/b", "2"),
		"/twice.tgz":   tarGz(t, "SKILL.md", "A", "SKILL.md", "B"),
		"/bomb.tgz":    tarGz(t, "SKILL.md", strings.Repeat("a", 2<<20)),

		"/":                                    "<html>Home",
		"/.well-known/agent-skills/index.json": index,

		"/api/v1/packages/@me/mail":   `{"kind": "skill", "latestVersion": "2.0", "official": true}`,
		"/api/v1/packages/@me/plugin": `{"kind": "plugin", "latestVersion": "1"}`,

		"/api/v1/packages/@me/mail/versions/2.0/download": good,
	})
	f := fetcher(t)
	f.Hub = server.URL

	tests := []struct{ path, name, want string }{
		{"/note.md", "", "note: SKILL.md=N"},
		{"/note.md", "Mine", "mine: SKILL.md=N"},
		{"/raw", "", "raw: SKILL.md=# R"},
		{"/good.tgz", "", "a: SKILL.md=A x=S"},
		{"/good.tgz", "b", `no skill named "b"`},

		{"", "one", "one: SKILL.md=N"},
		{"", "two", "two: SKILL.md=A x=S"},
		{"", "wrong", "but the index says"},
		{"", "future", "no skill named"},

		{"/packages/@me/mail", "", "mail: SKILL.md=A x=S"},
		{"/packages/@me/plugin", "", "a plugin and not a skill"},
		{"/packages/@me/x", "", "no such package"},

		{"/half.tgz", "", "cut off"},
		{"/cut.md", "", "cut off"},
		{"/page.md", "", "a web page"},
		{"/part.md", "", "a web page"},
		{"/absent.md?jwt=secret&ref=main", "", "jwt=REDACTED&ref=main"},

		{"/escape.tgz", "", "outside its folder"},
		{"/link.tgz", "", "leads outside"},
		{"/through.tgz", "", "both a file or link"},
		{"/case.tgz", "", "letter case"},
		{"/twice.tgz", "", "twice"},
		{"/bomb.tgz", "", "limits.skill_bytes"},
	}
	for _, test := range tests {
		if got := fetched(t, f, server.URL+test.path, test.name); !strings.Contains(got, test.want) {
			t.Errorf("%s %s gives %.200q, want %q", test.path, test.name, got, test.want)
		}
	}

	source, err := f.Fetch(t.Context(), Spec{Kind: Hub, Location: "@me/mail"})
	if err != nil || source.Official {
		t.Errorf("another hub's mark counts: %v", err)
	}

	f.Stall = 200 * time.Millisecond
	testkit.WantText(t, fetched(t, f, server.URL+"/stalled.md", ""), "sent nothing")
	testkit.WantText(t, fetched(t, f, server.URL+"/stalled.git", ""), "sent nothing")
}

func TestRemoteRepositories(t *testing.T) {
	root := t.TempDir()
	repo := filepath.Join(root, "owner", "repo")
	first := testkit.Commit(t, repo, testkit.Files{
		"skills/a/SKILL.md":         "A1\n",
		"skills/a/x":                "-> ../../shared",
		"shared":                    "S",
		".claude/skills/b/SKILL.md": "B",
		"skills/huge/SKILL.md":      "H",
		"skills/huge/data":          strings.Repeat("x", 2<<20),
		".gitattributes":            "*.md text eol=crlf",
	})
	testkit.Git(t, repo, "branch", "feature/old")
	testkit.Commit(t, repo, testkit.Files{"skills/a/SKILL.md": "A2\n"})
	huge := testkit.Git(t, repo, "rev-parse", "HEAD:skills/huge/data")
	for _, filters := range []bool{true, false} {
		git := testkit.GitServer(t, root, filters)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "secret" {
				w.Header().Set("WWW-Authenticate", "Basic")
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			git.ServeHTTP(w, r)
		}))
		defer server.Close()

		f := fetcher(t)
		address := strings.Replace(server.URL, "://", "://me:secret@", 1) + "/owner/repo"
		tests := []struct{ suffix, name, want string }{
			{"", "a", "a: SKILL.md=A2\n x=S"},
			{"", "b", "b: SKILL.md=B"},
			{"#" + first, "a", "A1"},
			{"#" + first[:10], "a", "A1"},
			{"/tree/feature/old/skills/a", "", "A1"},
			{"/-/blob/main/skills/a/SKILL.md", "", "A2"},
			{"/tree/refs/heads/feature/old/skills/a", "", "A1"},
			{"#refs/heads/feature/old", "a", "A1"},
			{"#feature/old@a", "", "A1"},
			{"/src/branch/feature/old/skills/a", "", "A1"},
			{"/src/commit/" + first + "/skills/a", "", "A1"},
			{"/src/main/skills/a", "", "A2"},
			{"#absent", "", "couldn't find remote ref"},
		}
		for _, test := range tests {
			got := fetched(t, f, address+test.suffix, test.name)
			if !strings.Contains(got, test.want) || strings.Contains(got, "secret") {
				t.Errorf("%s gives %q, want %q", test.suffix, got, test.want)
			}
		}
		testkit.WantText(t, fetched(t, f, server.URL+"/owner/repo#main", "a"), "sign in")
		caches, _ := filepath.Glob(filepath.Join(f.Cache, "*", "config"))
		cache := filepath.Dir(caches[0])
		objects := testkit.Git(t, cache, "rev-list", "--objects", "--all", "--missing=print")
		if missing := strings.Contains(objects, "?"+huge); missing != filters {
			t.Errorf("with filters %v, another skill's file is missing: %v", filters, missing)
		}
		if strings.Contains(testkit.Git(t, cache, "config", "--list", "--local"), "secret") {
			t.Error("the cache holds the password")
		}
	}
}

func TestADamagedCacheIsFetchedAgain(t *testing.T) {
	root := t.TempDir()
	testkit.Commit(t, filepath.Join(root, "repo.git"), testkit.Files{"a/SKILL.md": "A"})
	server := httptest.NewServer(testkit.GitServer(t, root, true))
	defer server.Close()
	f := fetcher(t)
	testkit.WantText(t, fetched(t, f, server.URL+"/repo.git", "a"), "a: SKILL.md=A")

	heads, err := filepath.Glob(filepath.Join(f.Cache, "*", "HEAD"))
	if err != nil || len(heads) != 1 {
		t.Fatalf("the cache holds %v, %v", heads, err)
	}
	testkit.Write(t, filepath.Dir(heads[0]), testkit.Files{"HEAD": ""})

	testkit.WantText(t, fetched(t, f, server.URL+"/repo.git", "a"), "a: SKILL.md=A")
}

// The guard's resolver and dialer are the test's, so nothing is sent to the addresses named.
func TestTheGuard(t *testing.T) {
	server := serve(t, map[string]string{"/a.md": "A", "/away.md": "redirect http://inner.invalid/a.md"})
	public := netip.MustParseAddr("203.0.113.9")
	private := netip.MustParseAddr("10.0.0.1")
	hosts := map[string][]netip.Addr{
		"public.invalid": {public},
		"inner.invalid":  {private},
		"both.invalid":   {public, private},
	}

	var dialled []string
	f := fetcher(t)
	f.Guard = &Guard{
		Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
			return hosts[host], nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			dialled = append(dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	testkit.WantText(t, fetched(t, f, "http://public.invalid/a.md", ""), "a: SKILL.md=A")
	for _, arg := range []string{
		"http://public.invalid/away.md",
		"http://inner.invalid/a.md",
		"http://both.invalid/a.md",
		"http://inner.invalid/a.git",
		server.URL + "/a.md",
		t.TempDir(),
		"file://" + t.TempDir(),
		"git@inner.invalid:a/b",
	} {
		testkit.WantText(t, fetched(t, f, arg, ""), "install.allow_private")
	}
	if fmt.Sprint(dialled) != "[203.0.113.9:80 203.0.113.9:80]" {
		t.Errorf("dialled %v", dialled)
	}
	for _, address := range []string{
		"127.0.0.2", "0.0.0.0", "169.254.0.1", "100.64.0.1", "192.168.0.1",
		"::1", "::ffff:10.0.0.1", "fd00::1", "fe80::1%eth0", "64:ff9b::a00:1",
	} {
		if isPublic(netip.MustParseAddr(address)) {
			t.Errorf("%s counts as public", address)
		}
	}
	options, err := f.Guard.gitOptions(t.Context(), "https://public.invalid/a.git")
	testkit.Must(t, err)
	testkit.WantText(t, strings.Join(options, " "),
		"followRedirects=false", "curloptResolve=public.invalid:443:203.0.113.9")
}

func TestTheBundledRegistryIsPinned(t *testing.T) {
	offers := Bundled()
	for _, offer := range offers {
		_, err := skill.ParseDigest(offer.Revision)
		testkit.Must(t, err)
		testkit.Must(t, offer.Spec.Check())
		if !fullCommit().MatchString(offer.Spec.Commit) || offer.Description == "" {
			t.Errorf("%+v lacks a commit or a description", offer)
		}
	}
	if len(offers) == 0 {
		t.Error("it is empty")
	}
}

func TestTwoSSHHostsAreNotOne(t *testing.T) {
	host := hostOf("git@a.example:x")
	if host == hostOf("git@b.example:x") {
		t.Error("a tap would vouch for another host")
	}
	if host != hostOf("git@a.example:y/z") {
		t.Error("a tap would not vouch for its own host")
	}
}
