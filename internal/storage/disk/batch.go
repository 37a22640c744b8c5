package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A Batch writes files that are all on the disk once Finish has returned. For many, where
// the system allows, that is one wait and not two for each.
type Batch struct{ deferred bool }

// NewBatch is for about n files.
func NewBatch(n int) Batch { return Batch{canSyncAll && n > 100} }

// Write replaces a file whole. It is safe for concurrent use.
func (b Batch) Write(path string, content []byte, perm fs.FileMode) error {
	if b.deferred {
		return write(path, content, perm, func(*os.File) error { return nil })
	}
	return WriteDurably(path, filepath.Dir(path), content, perm)
}

// Finish takes a folder on the file system that was written to.
func (b Batch) Finish(dir string) error {
	if !b.deferred {
		return nil
	}
	return syncAll(dir)
}
