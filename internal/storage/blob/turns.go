package blob

import (
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// On a busy gateway some writer always shares the hold, and the system would never grant it exclusively. So
// whoever wants all of it locks this file while waiting, and new writers let that one go first.
func (f Folder) waitingFile() string { return filepath.Join(string(f), "waiting") }

// askForTurn makes writers wait until done is called.
func (f Folder) askForTurn() (done func()) {
	unlock, err := disk.LockFile(f.waitingFile())
	if err != nil {
		return func() {} // the hold itself does not depend on it
	}
	return unlock
}

// giveWay waits while another asks for a turn. It gives up soon, since the caller may share the hold already.
func (f Folder) giveWay() {
	const longest = 3 * time.Second

	if !disk.Exists(f.waitingFile()) {
		return
	}
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		unlock, err := disk.TryLockFile(f.waitingFile(), 0o600)
		if err != nil {
			return
		}
		if unlock != nil {
			unlock()
			return
		}
	}
}
