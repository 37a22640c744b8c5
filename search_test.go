package knack_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func wantFound(t *testing.T, agent *knack.Agent, query, want string) {
	t.Helper()
	matches, err := agent.Search(t.Context(), query, 5)
	var names []string
	for _, m := range matches {
		names = append(names, m.Name)
	}
	if got := strings.Join(names, " "); err != nil || got != want {
		t.Errorf("%q finds %q, %v; want %q", query, got, err, want)
	}
}

func manySkills() testkit.Files {
	files := testkit.Files{}
	for i := range 20 {
		files[fmt.Sprintf("s%d/SKILL.md", i)] = testkit.Skill(fmt.Sprint("s", i), "One of many") + fmt.Sprint("word", i)
	}
	return files
}

func TestSearchFollowsTheFilesAndSurvivesItsCache(t *testing.T) {
	dir, home := testkit.Dir(t, manySkills()), t.TempDir()
	agent := open(t, "default", knack.WithDir(dir), knack.WithHome(home), knack.WithWatch())
	wantFound(t, agent, "word3", "s3")
	for _, word := range []string{"apple", "lemon", "mango"} { // of one size, within one clock tick
		testkit.Write(t, dir, testkit.Files{"s3/SKILL.md": testkit.Skill("s3", "One of many") + word})
		wantFound(t, agent, word, "s3")
	}
	wantFound(t, agent, "word3 apple", "")

	cache := filepath.Join(home, "cache", "search")
	segments, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	if len(segments) == 0 {
		t.Fatal("nothing was cached")
	}
	for _, path := range segments {
		testkit.Must(t, os.WriteFile(path, []byte("junk"), 0o600))
	}
	wantFound(t, agent, "word4", "s4")
	testkit.Must(t, os.RemoveAll(cache))
	testkit.Must(t, os.WriteFile(cache, nil, 0o600)) // so that it cannot be written again
	wantFound(t, agent, "word5", "s5")
}

func TestSearchSeesAnUndatedFileChange(t *testing.T) {
	fsys := fstest.MapFS{"a.md": {Data: []byte("# A\napple")}}
	agent := open(t, "default", knack.WithFS(fsys))
	wantFound(t, agent, "apple", "a")
	fsys["a.md"].Data = []byte("# A\nlemon")
	wantFound(t, agent, "lemon", "a")
}

func TestAPinnedAgentFindsOnlyWhatWasPinned(t *testing.T) {
	dir := testkit.Dir(t, manySkills())
	refs, err := skill.LoadRefs(t.Context(), skill.FolderLoader{}, skill.Request{Directories: []string{dir}})
	testkit.Must(t, err)
	pinned, err := open(t, "default", knack.WithDir(dir)).Pin(t.Context(), refs[:2])
	testkit.Must(t, err)
	testkit.Write(t, dir, testkit.Files{"s1/SKILL.md": testkit.Skill("s1", "One of many") + "changed"})
	wantFound(t, pinned, "word0 word9 changed", "s0")
}

// A stalling file system holds up one chosen opening of its document.
type stalling struct {
	fs.FS
	countdown        atomic.Int64
	stalled, release chan struct{}
}

func (s *stalling) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, ".md") && s.countdown.Add(-1) == 0 {
		close(s.stalled)
		<-s.release
	}
	return s.FS.Open(name)
}

func TestListingAndLoadingDoNotWaitForTheSearchIndex(t *testing.T) {
	fsys := &stalling{
		FS:      fstest.MapFS{"a/SKILL.md": {Data: []byte("apple")}},
		stalled: make(chan struct{}),
		release: make(chan struct{}),
	}
	agent := open(t, "default", knack.WithFS(fsys))
	_, err := agent.Skills(t.Context())
	testkit.Must(t, err)
	fsys.countdown.Store(1 - fsys.countdown.Load()) // the first opening after those of a listing
	var searching sync.WaitGroup
	searching.Go(func() { wantFound(t, agent, "apple", "a") })
	<-fsys.stalled
	index, err := agent.Index(t.Context())
	testkit.Must(t, err)
	loaded, err := agent.Load(t.Context(), "a")
	testkit.Must(t, err)
	testkit.WantText(t, index+loaded, `<skill name="a"`, "## Procedure")
	close(fsys.release)
	searching.Wait()
}
