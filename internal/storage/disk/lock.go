package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/text/fault"
)

// Every lock on a file is flock(2) on Unix and LockFileEx on Windows, and ends with its process.
// Releases of knack that run side by side rely on that to exclude each other.

// A LockedFile is an open file that stays locked until it is closed.
type LockedFile = lockedfile.File

// OpenLocked is os.OpenFile, and then waits for a lock on the file: an exclusive lock if the file is
// opened for writing, and otherwise a shared one.
func OpenLocked(path string, flag int, perm fs.FileMode) (*LockedFile, error) {
	return lockedfile.OpenFile(path, flag, perm)
}

// LockFile waits for an exclusive lock on a file, which it creates if need be.
func LockFile(path string) (unlock func(), err error) {
	return lockedfile.MutexAt(path).Lock()
}

// TryLockFile is LockFile without the wait, which lockedfile does not offer. It returns nil if another
// has the lock.
func TryLockFile(path string, perm fs.FileMode) (unlock func(), err error) {
	// NFS locks only a file that is open for writing. Elsewhere, reading is enough for another user's file.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, perm)
	if errors.Is(err, fs.ErrPermission) {
		file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE, perm)
	}
	if err != nil {
		return nil, err
	}

	locked, err := tryLockOpen(file)
	if !locked {
		file.Close()
		return nil, err
	}
	return func() {
		_ = unlockOpen(file) // closing does it too, but not while a starting child process shares the file
		file.Close()
	}, nil
}

// lockFolder keeps other editors out of a folder, and leaves nothing in it: the folder may be a client's.
func lockFolder(dir string) (unlock func(), err error) {
	const timeout = 30 * time.Second
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}

	deadline := time.Now().Add(timeout)
	for time.Now().Before(deadline) {
		if unlock := tryLockFolder(dir); unlock != nil {
			return unlock, nil
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil, fault.Conflictf(
		"another process has kept its folder locked for %v; let it finish or end it, and try again", timeout)
}

// Await takes a lock whose wait cannot be cut short, and gives up when ctx ends. Meanwhile it calls
// waiting, which may be nil, five times a second with a message that names what it waits for.
func Await(
	ctx context.Context, what string, waiting func(string), lock func() (func(), error),
) (unlock func(), err error) {
	if ctx.Done() == nil && waiting == nil {
		return lock()
	}

	type result struct {
		unlock func()
		err    error
	}
	taken := make(chan result)
	go func() {
		unlock, err := lock()
		select {
		case taken <- result{unlock: unlock, err: err}:
		case <-ctx.Done():
			// The caller has given up, so nobody else would release the lock.
			if err == nil {
				unlock()
			}
		}
	}()

	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case r := <-taken:
			return r.unlock, r.err
		case <-ctx.Done():
			return nil, fmt.Errorf("stopped while waiting for %s, and changed nothing: %w", what, ctx.Err())
		case <-ticker.C:
			if waiting != nil {
				waiting("waiting for " + what)
			}
		}
	}
}
