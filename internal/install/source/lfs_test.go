package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func oidOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n",
		oidOf(content), len(content))
}

// loadError returns why a skill of a source cannot be loaded, or nil.
func loadError(t *testing.T, f *Fetcher, arg, name string) error {
	t.Helper()
	source, err := open(t, f, arg)
	if err != nil {
		return err
	}
	found, err := source.Find(name)
	if err != nil {
		return err
	}
	_, err = found.Load(t.Context())
	return err
}

// lfsForge serves the repositories in root, and a batch API that wants a login. The content is on a second server,
// which must never see that login.
func lfsForge(t *testing.T, root string, objects map[string]string) *httptest.Server {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Header.Get("Ticket") != "yes" {
			t.Errorf("the storage was sent %v", r.Header)
		}
		fmt.Fprint(w, objects[path.Base(r.URL.Path)])
	}))
	t.Cleanup(storage.Close)

	mux := http.NewServeMux()
	mux.Handle("/", testkit.GitServer(t, root, true))
	mux.HandleFunc("POST /{repository}/info/lfs/objects/batch", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		var batch lfsBatchRequest
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			t.Error(err)
		}
		var answers []string
		for _, p := range batch.Objects {
			answer := fmt.Sprintf(`"actions": {"download": {"href": "%s/%s", "header": {"Ticket": "yes"}}}`,
				storage.URL, p.OID)
			if objects[p.OID] == "" {
				answer = `"error": {"code": 404, "message": "Object does not exist"}`
			}
			answers = append(answers, fmt.Sprintf(`{"oid": %q, "size": %d, %s}`, p.OID, p.Size, answer))
		}
		w.Header().Set("Content-Type", lfsMediaType)
		fmt.Fprintf(w, `{"objects": [%s]}`, strings.Join(answers, ","))
	})
	forge := httptest.NewServer(mux)
	t.Cleanup(forge.Close)
	return forge
}

func TestLFSFromAServer(t *testing.T) {
	root := t.TempDir()
	huge := strings.Repeat("x", 2<<20)
	testkit.Commit(t, filepath.Join(root, "repo.git"), testkit.Files{
		"good/SKILL.md": "Like this:\n" + pointerTo("quoted"), "good/form": pointerTo("FORM"),
		"wrong/SKILL.md": "W", "wrong/form": pointerTo("right"),
		"absent/SKILL.md": "A", "absent/form": pointerTo("absent"),
		"huge/SKILL.md": "H", "huge/form": pointerTo(huge),
	})
	forge := lfsForge(t, root, map[string]string{oidOf("FORM"): "FORM", oidOf("right"): "wrong", oidOf(huge): huge})
	address := forge.URL + "/repo.git"
	withLogin := strings.Replace(address, "://", "://me:secret@", 1)

	f := fetcher(t)
	if err := loadError(t, f, address, "good"); !errors.Is(err, ErrLFS) {
		t.Errorf("without a login: %v", err)
	}
	for _, name := range []string{"wrong", "absent", "huge"} {
		if err := loadError(t, f, withLogin, name); !errors.Is(err, ErrLFS) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v", name, err)
		}
	}
	testkit.WantText(t, fetched(t, f, withLogin, "good"), "form=FORM", "Like this:")
	testkit.WantText(t, fetched(t, f, address, "good"), "form=FORM") // from the cache

	f = fetcher(t)
	testkit.Write(t, os.Getenv("HOME"), testkit.Files{
		".gitconfig":       "[credential]\nhelper = store\n",
		".git-credentials": strings.TrimSuffix(withLogin, "/repo.git") + "\n",
	})
	testkit.WantText(t, fetched(t, f, address, "good"), "form=FORM")

	// The forge is a person's choice, and the storage is the forge's.
	f = fetcher(t)
	f.GuardElsewhere = &Guard{Resolve: func(context.Context, string) ([]netip.Addr, error) { return nil, nil }}
	testkit.WantText(t, fetched(t, f, withLogin, "good"), "install.allow_private")
}

func TestLFSOnThisMachine(t *testing.T) {
	dir := t.TempDir()
	testkit.Commit(t, dir, testkit.Files{"a/SKILL.md": "A", "a/form": pointerTo("FORM"), "b/SKILL.md": "B"})
	downloads := serve(t, map[string]string{
		"/a.tgz": tarGz(t, "a/SKILL.md", "A", "a/form", strings.ReplaceAll(pointerTo("FORM"), "\n", "\r\n")),
		"/a.md":  pointerTo("A"),
	})
	repository := "file://" + filepath.ToSlash(dir)

	f := fetcher(t)
	for _, arg := range []string{repository, dir, downloads.URL + "/a.tgz", downloads.URL + "/a.md"} {
		if err := loadError(t, f, arg, "a"); !errors.Is(err, ErrLFS) {
			t.Errorf("%s gives %v", arg, err)
		}
	}
	testkit.Must(t, loadError(t, f, repository, "b"))

	stored := lfsPointer{OID: oidOf("FORM")}.pathIn(filepath.Join(".git", "lfs"))
	testkit.Write(t, dir, testkit.Files{filepath.ToSlash(stored): "FORM"})
	testkit.WantText(t, fetched(t, f, repository, "a"), "form=FORM")
}
