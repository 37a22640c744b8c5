package install

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestCopiesWhereLinksFail(t *testing.T) {
	symlink = func(_, _ string) error { return errors.ErrUnsupported }
	defer func() { symlink = os.Symlink }()

	root := t.TempDir()
	clients, err := client.LoadFolders(root)
	testkit.Must(t, err)
	m := &Manager{Gate: gate.New(gate.Options{Limits: skill.DefaultLimits()}), Clients: clients}
	dir := filepath.Join(root, ".agents", "skills")
	s := Shelf{Ref: shelf.Locations{}.Recorded(dir, filepath.Join(root, origin.LockName))}

	state := func(content string) shelf.State {
		receipt := &origin.Record{Clients: []string{"claude-code"}}
		return shelf.State{Tree: documentTree(t, content), Origin: shelf.Origin{Receipt: receipt}}
	}
	copied := filepath.Join(root, ".claude", "skills", "x", "SKILL.md")
	step := func(old, now shelf.State, want string) {
		t.Helper()
		links := m.relink(s, "x", old, now)
		got, _ := os.ReadFile(copied) // a copy that is gone reads as ""
		if string(got) != want {
			t.Errorf("the copy has %q, want %q: %v", got, want, links)
		}
	}

	step(shelf.State{}, state("one"), "one")
	step(state("one"), state("two"), "two")
	step(state("two"), shelf.State{}, "")

	// A copy that someone has edited is neither updated nor removed.
	step(shelf.State{}, state("two"), "two")
	testkit.Must(t, os.WriteFile(copied, []byte("edited"), 0o644))
	step(state("two"), state("three"), "edited")
	step(state("three"), shelf.State{}, "edited")
}
