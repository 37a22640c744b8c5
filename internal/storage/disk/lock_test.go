package disk_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// isFree reports whether a file's lock can be taken now.
func isFree(t *testing.T, path string) bool {
	t.Helper()
	unlock, err := disk.TryLockFile(path, 0o600)
	testkit.Must(t, err)
	if unlock == nil {
		return false
	}
	unlock()
	return true
}

func TestEachKindOfLockKeepsOutATry(t *testing.T) {
	locks := map[string]func(path string) (func(), error){
		"exclusive": disk.LockFile,
		"tried":     func(path string) (func(), error) { return disk.TryLockFile(path, 0o600) },
		"shared": func(path string) (func(), error) {
			file, err := disk.OpenLocked(path, os.O_RDONLY|os.O_CREATE, 0o600)
			return func() { file.Close() }, err
		},
	}
	for name, lock := range locks {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "lock")
			unlock, err := lock(path)
			testkit.Must(t, err)
			if isFree(t, path) {
				t.Error("the lock was taken twice")
			}

			unlock()
			if !isFree(t, path) {
				t.Error("the lock was not released")
			}
		})
	}
}

func TestTryLockFileReportsAMissingFolder(t *testing.T) {
	_, err := disk.TryLockFile(filepath.Join(t.TempDir(), "missing", "lock"), 0o600)
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, want ErrNotExist", err)
	}
}

func TestAwaitReleasesALockThatComesTooLate(t *testing.T) {
	granted := make(chan struct{})
	released := make(chan struct{})
	lock := func() (func(), error) {
		<-granted
		return func() { close(released) }, nil
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := disk.Await(ctx, "a lock", nil, lock)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want context.Canceled", err)
	}

	close(granted)
	<-released
}
