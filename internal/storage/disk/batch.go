package disk

import (
	"io/fs"
	"path/filepath"
)

// A Batch writes files that are all on the disk once Finish has returned. For many files, where the
// system allows, it waits for the disk once and not twice for each. The zero Batch waits for each file.
type Batch struct {
	syncAtEnd bool
}

// NewBatch returns a batch for about n files.
func NewBatch(n int) Batch {
	return Batch{syncAtEnd: canSyncAll && n > 100}
}

// Write replaces a file whole. It is safe for concurrent use.
func (b Batch) Write(path string, content []byte, perm fs.FileMode) error {
	if b.syncAtEnd {
		return write(path, content, perm, skipSync)
	}
	return WriteDurably(path, filepath.Dir(path), content, perm)
}

// Finish waits until the files are on the disk. Dir is any folder on the file system that was written to.
func (b Batch) Finish(dir string) error {
	if !b.syncAtEnd {
		return nil
	}
	return syncAll(dir)
}
