package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

func TestReplaceWritesOnlyOverWhatWasRead(t *testing.T) {
	tests := []struct {
		name     string
		files    testkit.Files
		old      string
		want     string
		conflict bool
	}{
		{name: "unchanged", files: testkit.Files{"file": "old"}, old: "old", want: "new"},
		{name: "missing", want: "new"},
		{name: "changed", files: testkit.Files{"file": "other"}, old: "old", want: "other", conflict: true},
		{name: "created meanwhile", files: testkit.Files{"file": "other"}, want: "other", conflict: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := testkit.Dir(t, test.files)
			path := filepath.Join(dir, "file")

			err := disk.Replace(path, []byte(test.old), []byte("new"), 0o644)
			if !test.conflict {
				testkit.Must(t, err)
			} else if fault.KindOf(err) != fault.Conflict {
				t.Errorf("got %v, want a conflict", err)
			}

			content, err := os.ReadFile(path)
			testkit.Must(t, err)
			if string(content) != test.want {
				t.Errorf("the file holds %q, want %q", content, test.want)
			}

			left, err := os.ReadDir(dir)
			testkit.Must(t, err)
			if len(left) != 1 {
				t.Errorf("the folder holds %v, want only the file", left)
			}
		})
	}
}

func TestCreateDirLeavesNothingWhenItFails(t *testing.T) {
	parent := t.TempDir()
	files := []disk.File{{Path: "good", Mode: 0o644}, {Path: "../outside", Mode: 0o644}}
	if err := disk.CreateDir(filepath.Join(parent, "new"), files); err == nil {
		t.Error("a path outside the folder was accepted")
	}

	left, err := os.ReadDir(parent)
	testkit.Must(t, err)
	if len(left) != 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestNothingIsCreatedOverAFolder(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{"a/file": "a", "b/file": "b"})
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")

	if err := disk.CreateDir(b, nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("CreateDir gave %v, want ErrExist", err)
	}
	if err := disk.RenameNew(a, b); !errors.Is(err, fs.ErrExist) {
		t.Errorf("RenameNew gave %v, want ErrExist", err)
	}
}
