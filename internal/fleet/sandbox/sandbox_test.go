//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// localMachine is this machine, as a provider would reach it.
type localMachine struct{}

func (localMachine) Upload(_ context.Context, path string, content []byte) error {
	return os.WriteFile(path, content, 0o644)
}

func (localMachine) Run(ctx context.Context, argv ...string) ([]byte, int, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	out, _ := cmd.CombinedOutput()
	return out, cmd.ProcessState.ExitCode(), nil
}

// onBoth runs a test on a Folder and on a Shell. Dir is the skills' folder.
func onBoth(t *testing.T, test func(t *testing.T, box Sandbox, dir string)) {
	kinds := map[string]func(Address) Sandbox{
		"folder": func(at Address) Sandbox { return Folder(at) },
		"shell":  func(at Address) Sandbox { return Shell{Machine: localMachine{}, Address: at} },
	}
	for name, open := range kinds {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			test(t, open(Address{Home: home, Dir: "skills"}), filepath.Join(home, "skills"))
		})
	}
}

func TestARivalsChangeIsNotOverwritten(t *testing.T) {
	onBoth(t, func(t *testing.T, box Sandbox, dir string) {
		files, _ := tree.New([]tree.File{tree.Plain("SKILL.md", []byte("Do it."), false)})
		skills := map[string]string{"system/a": files.ID()}
		plan := &Plan{Manifest: Manifest{Installation: "x", Agent: "ops", Skills: skills}}
		_, err := Reconcile(t.Context(), box, plan, func(context.Context, []string) (map[string]*tree.Tree, error) {
			testkit.Write(t, dir, testkit.Files{manifestFile: `{"version":1,"agent":"rival"}`})
			return map[string]*tree.Tree{"system/a": files}, nil
		})
		testkit.WantError(t, err, "another sync")
		if disk.Exists(filepath.Join(dir, "system/a")) {
			t.Error("it was placed")
		}
	})
}

func TestAHugeWorkspaceIsCutShort(t *testing.T) {
	onBoth(t, func(t *testing.T, box Sandbox, dir string) {
		for n := range 60 {
			testkit.Write(t, dir, testkit.Files{fmt.Sprint(n, "/SKILL.md"): strings.Repeat("x", maxOwnDocument)})
		}
		snapshot, err := box.Inspect(t.Context(), false)
		testkit.Must(t, err)
		kept := snapshot.Workspace.WithinLimits()
		if len(snapshot.Workspace) > 30 || len(kept) != maxWorkspaceSize/maxOwnDocument {
			t.Errorf("%d were read, and %d kept", len(snapshot.Workspace), len(kept))
		}
	})
}

func TestALaterManifestIsNeverAdopted(t *testing.T) {
	onBoth(t, func(t *testing.T, box Sandbox, dir string) {
		testkit.Write(t, dir, testkit.Files{manifestFile: `{"version":2,"installation":"x","agent":"ops"}`})
		plan := &Plan{Manifest: Manifest{Installation: "x", Agent: "ops"}, Adopt: true}
		_, err := Reconcile(t.Context(), box, plan, nil)
		testkit.WantError(t, err, "upgrade")
	})
}
