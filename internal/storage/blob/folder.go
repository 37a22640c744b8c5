package blob

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// A Folder is archives on a disk.
type Folder string

func (f Folder) path(id string) (string, error) {
	key, err := Key(id)
	return filepath.Join(string(f), filepath.FromSlash(key)), err
}

// Put stores a tree under its ID, and waits until it is on the disk.
func (f Folder) Put(t *tree.Tree) error { return f.put(t, disk.Batch{}, packers) }

// PutAll waits for the disk once. It packs less tightly, in a third of the time.
func (f Folder) PutAll(n int, each func(i int) (*tree.Tree, error)) error {
	batch := disk.NewBatch(n)
	err := parallel.Try(n, func(i int) error {
		t, err := each(i)
		if err != nil {
			return err
		}
		return f.put(t, batch, quickPackers)
	})
	return cmp.Or(err, batch.Finish(string(f)))
}

var (
	packers, quickPackers = packersAt(gzip.BestSpeed), packersAt(gzip.HuffmanOnly)
	unpackers             = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func packersAt(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, level) // the level exists
		return w
	}}
}

func (f Folder) put(t *tree.Tree, batch disk.Batch, packers *sync.Pool) error {
	path, _ := f.path(t.ID()) // an ID is a digest
	var plain, packed bytes.Buffer
	size := 1 << 10
	for _, file := range t.Files {
		size += len(file.Content) + 1<<10
	}
	plain.Grow(size)
	if err := t.WriteTar(&plain); err != nil {
		return err
	}
	// What is there may have rotted, and this may be the last other copy.
	if holds(path, plain.Bytes()) {
		now := time.Now()
		return os.Chtimes(path, now, now)
	}
	w, _ := packers.Get().(*gzip.Writer)
	defer packers.Put(w)
	packed.Grow(size * 2 / 3)
	w.Reset(&packed)
	_, err := w.Write(plain.Bytes())
	if err = errors.Join(err, w.Close()); err != nil {
		return err
	}
	return batch.Write(path, packed.Bytes(), 0o600)
}

// holds reports whether a file is the gzip of exactly this content.
func holds(path string, content []byte) bool {
	data, err := os.ReadFile(path)
	r, _ := unpackers.Get().(*gzip.Reader)
	defer unpackers.Put(r)
	if err != nil || r.Reset(bytes.NewReader(data)) != nil {
		return false
	}
	found := make([]byte, len(content))
	if _, err := io.ReadFull(r, found); err != nil || !bytes.Equal(found, content) {
		return false
	}
	n, err := r.Read(make([]byte, 1)) // which checks the sum
	return n == 0 && errors.Is(err, io.EOF)
}

// Has reports whether there is a file for an ID, and not the empty one that a power cut
// leaves. It reads none of it.
func (f Folder) Has(id string) bool {
	path, err := f.path(id)
	info, statErr := os.Stat(path)
	return err == nil && statErr == nil && info.Size() > 0
}

// Get returns the tree with an ID, once it has checked that it is that tree.
func (f Folder) Get(id string) (*tree.Tree, error) {
	path, err := f.path(id)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Lost(path, fs.ErrNotExist)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the archive %s: %w", path, disk.Cause(err))
	}
	return Unpack(id, path, data)
}

// Hold takes a file lock.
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
