// Package blob keeps every version of a skill that history refers to, as
// "v1/<first two digits>/<ID>.tar.gz". Any tar program can open one.
package blob

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/skill"
)

const suffix = ".tar.gz"

// A Folder is archives on a disk.
type Folder string

func (f Folder) path(id string) (string, error) {
	d, err := skill.ParseDigest(id)
	return filepath.Join(string(f), "v1", d.Hex()[:2], d.Hex()+suffix), err
}

// Put stores a tree under its ID, and waits until it is on the disk.
func (f Folder) Put(t *tree.Tree) error {
	path, _ := f.path(t.ID()) // an ID is a digest
	// What is there may have rotted, and this may be the last other copy.
	if _, err := f.Get(t.ID()); err == nil {
		now := time.Now()
		return os.Chtimes(path, now, now)
	}
	var buf bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed) // the level exists
	if err := errors.Join(t.WriteTar(w), w.Close()); err != nil {
		return err
	}
	return disk.WriteDurably(path, filepath.Dir(path), buf.Bytes(), 0o600)
}

// Get returns the tree with an ID, once it has checked that it is that tree.
func (f Folder) Get(id string) (*tree.Tree, error) {
	path, err := f.path(id)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the archive %s: %w", path, disk.Cause(err))
	}
	t, err := tree.Unpack(data, skill.Limits{SkillBytes: 1 << 40, Files: math.MaxInt32})
	if err != nil || t.ID() != id {
		return nil, fmt.Errorf("the archive %s is damaged", path)
	}
	return t, nil
}

// Hold keeps Sweep away, from before an archive is put until it is recorded.
// Exclusive is for the sweeper.
func (f Folder) Hold(exclusive bool) (release func(), err error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	flag := os.O_RDONLY
	if exclusive {
		flag = os.O_RDWR
	}
	lock, err := lockedfile.OpenFile(filepath.Join(string(f), "lock"), flag|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// Sweep deletes the archives that are not kept and were last stored before a time.
func (f Folder) Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error) {
	err = filepath.WalkDir(filepath.Join(string(f), "v1"), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		digits, whole := strings.CutSuffix(d.Name(), suffix)
		info, err := d.Info()
		if err != nil || whole && (keep["sha256:"+digits] || info.ModTime().After(before)) {
			return err
		}
		if count, size = count+1, size+info.Size(); dryRun {
			return nil
		}
		return os.Remove(path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return count, size, err
}
