package blob

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// A Folder is a [Store] in the folder with this path.
type Folder string

func (f Folder) path(id string) (string, error) {
	key, err := Key(id)
	if err != nil {
		return "", err
	}
	return filepath.Join(string(f), filepath.FromSlash(key)), nil
}

// Put stores a tree under its ID, and waits until it is on the disk.
func (f Folder) Put(t *tree.Tree) error { return f.put(t, disk.Batch{}, packers) }

// PutAll stores many trees, and waits for the disk once. It packs less tightly than Put, in a third of the time.
func (f Folder) PutAll(n int, each func(i int) (*tree.Tree, error)) error {
	batch := disk.NewBatch(n)
	err := parallel.Try(n, func(i int) error {
		t, err := each(i)
		if err != nil {
			return err
		}
		return f.put(t, batch, quickPackers)
	})

	// What was written before a failure must reach the disk too, since a later put will find it there.
	finishErr := batch.Finish(string(f))
	if err != nil {
		return err
	}
	return finishErr
}

func (f Folder) put(t *tree.Tree, batch disk.Batch, pool *sync.Pool) error {
	path, err := f.path(t.ID())
	if err != nil {
		return err
	}
	plain, err := plainTar(t)
	if err != nil {
		return err
	}

	// An archive that is there may have rotted, and this tree may be the last other copy.
	stored, err := os.ReadFile(path)
	if err == nil && isGzipOf(stored, plain) {
		now := time.Now()
		return os.Chtimes(path, now, now)
	}

	packed, err := compress(plain, pool)
	if err != nil {
		return err
	}
	return batch.Write(path, packed, 0o600)
}

// Has reports whether there is a file for an ID, and not the empty one that a power cut
// leaves. It reads none of it.
func (f Folder) Has(id string) bool {
	path, err := f.path(id)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// Get returns the tree with an ID, once it has checked that the content matches the ID.
func (f Folder) Get(id string) (*tree.Tree, error) {
	path, err := f.path(id)
	if err != nil {
		return nil, err
	}

	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Lost(path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the archive %s: %w", path, disk.Cause(err))
	}
	return Unpack(id, path, data)
}

// List returns the ID of every archive.
func (f Folder) List() ([]string, error) {
	var ids []string
	root := filepath.Join(string(f), "v1") + string(filepath.Separator) // which also follows a link
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		id := IDOf(entry.Name())
		if proper, _ := f.path(id); proper == path { // any other file has no such path
			ids = append(ids, id)
		}
		return nil
	})
	return ids, err
}

// LinkInto gives every archive a hard link in another folder.
func (f Folder) LinkInto(other Folder) error {
	ids, err := f.List()
	if err != nil {
		return err
	}
	for _, id := range ids {
		from, _ := f.path(id) // List gives only IDs that have a path
		to, _ := other.path(id)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := os.Link(from, to); err != nil {
			return err
		}
	}
	return nil
}

// Hold takes a shared or an exclusive lock on a file in the folder.
func (f Folder) Hold(exclusive bool) (release func(), err error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}

	flag := os.O_RDONLY
	if exclusive {
		flag = os.O_RDWR
		defer f.askForTurn()()
	} else {
		f.giveWay()
	}
	lock, err := disk.OpenLocked(filepath.Join(string(f), "lock"), flag|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// Sweep deletes the archives that are not kept and were last stored before a time, and any other file
// among them, such as one that a crash left half written.
func (f Folder) Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error) {
	err = filepath.WalkDir(filepath.Join(string(f), "v1"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}

		id := IDOf(entry.Name())
		if id != "" && (keep[id] || info.ModTime().After(before)) {
			return nil
		}

		count++
		size += info.Size()
		if dryRun {
			return nil
		}
		return os.Remove(path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return count, size, nil
	}
	return count, size, err
}
