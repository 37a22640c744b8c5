package source

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/testkit"
)

func TestADeniedServerIsNeverContacted(t *testing.T) {
	var requests atomic.Int64
	denied := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer denied.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(denied.URL+"/a.md", http.StatusFound))
	defer redirecting.Close()

	rules, err := policy.Parse([]byte("sources: {deny: ['"+denied.URL+"']}"), policy.FileName, "")
	testkit.Must(t, err)
	f := fetcher(t)
	f.Policies = policy.Set{rules}

	wantRefusal := func(what string, err error) {
		t.Helper()
		if _, ok := errors.AsType[*policy.Violation](err); !ok || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", what, err)
		}
	}
	withLogin := strings.Replace(denied.URL, "//", "//me:secret@", 1)
	for _, arg := range []string{denied.URL, withLogin + "/a.md", denied.URL + "/a.git", redirecting.URL + "/a.md"} {
		spec, err := Parse(arg, "", "")
		testkit.Must(t, err)
		_, err = f.Fetch(t.Context(), spec)
		wantRefusal(arg, err)
		_, err = f.Tap(t.Context(), "tap", spec)
		wantRefusal("the tap "+arg, err)
	}

	market := folderSource(t, testkit.Files{".claude-plugin/marketplace.json": `{"name": "m", "plugins": [
		{"name": "a", "source": {"source": "url", "url": "` + denied.URL + `/a.git"}},
		{"name": "b", "source": {"source": "archive", "url": "` + denied.URL + `/b.zip"}},
		{"name": "c", "source": {"source": "npm", "package": "c", "registry": "` + denied.URL + `"}}]}`})
	for _, name := range []string{"a", "b", "c"} {
		listed, err := market.Plugin(name)
		testkit.Must(t, err)
		_, _, err = f.FetchPlugin(t.Context(), listed)
		wantRefusal("the plugin "+name, err)
	}

	repository := t.TempDir()
	gitmodules := "[submodule \"far\"]\npath = pdf/far\nurl = " + denied.URL + "/far.git\n"
	files := testkit.Files{"pdf/SKILL.md": testkit.Skill("pdf", "Reads."), ".gitmodules": gitmodules}
	testkit.Commit(t, repository, files)
	testkit.Git(t, repository, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",pdf/far")
	testkit.Git(t, repository, "commit", "-m", "Add a submodule")
	testkit.WantError(t, loadError(t, f, "file://"+repository, "pdf"), policy.RuleDeny)

	if requests.Load() != 0 {
		t.Errorf("the denied server got %d requests", requests.Load())
	}
}
