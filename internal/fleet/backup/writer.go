package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
)

// A Draft is a file that only its owner can read, and that gets its name once it is whole and on the disk.
type Draft struct {
	*os.File
	path    string
	replace bool
}

// NewDraft begins a file. Without replace it refuses a path that exists.
func NewDraft(path string, replace bool) (*Draft, error) {
	if disk.IsDir(path) {
		return nil, fmt.Errorf("%s is a folder; name a file in it, such as knack.tar.gz", path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; name a new one", path)
	}
	if !replace && disk.Exists(path) {
		return nil, fmt.Errorf("%s exists; name a new file, or replace this one with --force", path)
	}

	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".part-*")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, disk.Cause(err))
	}
	return &Draft{File: file, path: path, replace: replace}, nil
}

// Finish gives the file its name.
func (d *Draft) Finish() error {
	err := errors.Join(d.Sync(), d.Close())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", d.path, disk.Cause(err))
	}

	rename := disk.RenameNew
	if d.replace {
		rename = os.Rename
	}
	if err := rename(d.Name(), d.path); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.path, disk.Cause(err))
	}
	return disk.SyncDir(filepath.Dir(d.path))
}

// Discard deletes the file, unless it has been finished.
func (d *Draft) Discard() {
	d.Close()
	_ = os.Remove(d.Name()) // a finished file has another name
}

// An entryWriter writes the entries of a backup, and keeps their sum.
type entryWriter struct {
	buffer *bufio.Writer
	gzip   *gzip.Writer
	tar    *tar.Writer
	sum    hash.Hash
	header header
}

func newEntryWriter(to io.Writer, h header) (*entryWriter, error) {
	w := &entryWriter{buffer: bufio.NewWriterSize(to, 1<<16), sum: sha256.New(), header: h}
	w.gzip, _ = gzip.NewWriterLevel(w.buffer, gzip.BestSpeed) // the level exists
	w.tar = tar.NewWriter(w.gzip)

	encoded, _ := json.Marshal(h) // plain data
	return w, w.addBytes(headerName, encoded)
}

// add writes an entry. Content is nil for a folder or a link.
func (w *entryWriter) add(h *tar.Header, content io.Reader) error {
	h.Format = tar.FormatPAX // which keeps fractions of a second
	if err := w.tar.WriteHeader(h); err != nil {
		return err
	}
	addToSum(w.sum, h)
	if content == nil {
		return nil
	}

	_, err := io.CopyN(io.MultiWriter(w.tar, w.sum), content, h.Size)
	if errors.Is(err, io.EOF) {
		return errors.New("it became shorter while it was read; try again")
	}
	return err
}

func (w *entryWriter) addBytes(name string, content []byte) error {
	h := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     name,
		Mode:     0o600,
		Size:     int64(len(content)),
		ModTime:  w.header.Created,
	}
	return w.add(h, bytes.NewReader(content))
}

// addPath writes a file, a link or an empty folder.
func (w *entryWriter) addPath(name, path string, info fs.FileInfo) error {
	h := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch {
	case info.IsDir():
		h.Typeflag = tar.TypeDir
		return w.add(h, nil)
	case info.Mode().IsRegular():
		return w.addFile(name, path)
	}

	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	h.Typeflag = tar.TypeSymlink
	h.Linkname = target
	return w.add(h, nil)
}

func (w *entryWriter) addFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}

	h := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     name,
		Mode:     int64(info.Mode().Perm()),
		Size:     info.Size(),
		ModTime:  info.ModTime(),
	}
	return w.add(h, file)
}

// finish writes the last entry.
func (w *entryWriter) finish(missing []string) error {
	encoded, _ := json.Marshal(trailer{SHA256: hex.EncodeToString(w.sum.Sum(nil)), Missing: missing}) // plain data
	if err := w.addBytes(trailerName, encoded); err != nil {
		return err
	}
	return errors.Join(w.tar.Close(), w.gzip.Close(), w.buffer.Flush())
}
