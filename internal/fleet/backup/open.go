package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
)

// The reasons for which a file is refused.
var (
	ErrNotABackup = errors.New("it is not a backup from 'knack backup create'")
	ErrDamaged    = errors.New("it is damaged or cut short")
	ErrNewer      = errors.New("a newer knack has written it; upgrade knack")
)

// A Backup is a file that has been checked whole, and unpacked into a temporary folder.
type Backup struct {
	Summary Summary

	scratch  string
	header   header
	database *store.Store
	usage    *store.Store // nil if there is none
	archives []string
	entries  []entry         // a folder comes before what is in it
	kinds    map[string]byte // tar's type of each name
}

// An entry is a file, a link or a folder outside the databases and the archives.
type entry struct {
	*tar.Header
	content string // the temporary file; no name from the backup is used for it
}

// Open reads and checks all of a backup. The caller must close it.
func Open(ctx context.Context, file string) (*Backup, error) {
	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	b := &Backup{Summary: Summary{File: file}, scratch: scratch, kinds: map[string]byte{}}

	err = b.unpack(ctx)
	if err == nil {
		err = b.check(ctx)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("cannot use the backup %s: %w", file, err)
	}
	return b, nil
}

// Close deletes the temporary folder.
func (b *Backup) Close() {
	for _, db := range []*store.Store{b.database, b.usage} {
		if db != nil {
			db.Close()
		}
	}
	os.RemoveAll(b.scratch)
}

// SettingsFile returns a temporary file with the backup's config.yaml, or "" if it has none.
func (b *Backup) SettingsFile() string {
	for _, e := range b.entries {
		if e.Name == path.Join(homeDir, settingsFile) {
			return e.content
		}
	}
	return ""
}

func (b *Backup) archiveFolder() blob.Folder {
	return blob.Folder(filepath.Join(b.scratch, archivesDir))
}

// damaged marks an error as the backup's own, unless it is one of this machine's files.
func damaged(cause error) error {
	if _, isLocal := errors.AsType[*fs.PathError](cause); isLocal {
		return cause
	}
	return fmt.Errorf("%w: %w; use another copy", ErrDamaged, cause)
}

func (b *Backup) unpack(ctx context.Context) error {
	file, err := os.Open(b.Summary.File)
	if err != nil {
		return disk.Cause(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		b.Summary.Bytes = info.Size()
	}

	plain, err := gzip.NewReader(file)
	if err != nil {
		return ErrNotABackup
	}
	entries := tar.NewReader(plain)
	sum := sha256.New()
	content := io.TeeReader(entries, sum)

	h, err := entries.Next()
	if err != nil || h.Name != headerName {
		return ErrNotABackup
	}
	addToSum(sum, h)
	if err := b.readHeader(content); err != nil {
		return err
	}

	for {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		h, err := entries.Next()
		if err != nil {
			return damaged(err)
		}
		if h.Name == trailerName {
			break
		}
		addToSum(sum, h)
		if err := b.take(h, content); err != nil {
			return damaged(err)
		}
	}

	var last trailer
	if err := json.NewDecoder(entries).Decode(&last); err != nil {
		return damaged(err)
	}
	if _, err := entries.Next(); !errors.Is(err, io.EOF) || last.SHA256 != hex.EncodeToString(sum.Sum(nil)) {
		return damaged(errors.New("its content does not match its checksum"))
	}
	b.Summary.Missing = append([]string{}, last.Missing...)

	// Reading to the end checks the gzip's own sum.
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return damaged(err)
	}
	return nil
}

func (b *Backup) readHeader(content io.Reader) error {
	const longest = 1 << 20

	encoded, err := io.ReadAll(io.LimitReader(content, longest))
	if err != nil {
		return damaged(err)
	}
	err = json.Unmarshal(encoded, &b.header)
	if b.header.Version > formatVersion {
		return ErrNewer
	}
	if err != nil || b.header.Version < 1 {
		return ErrNotABackup
	}
	b.Summary.Created = b.header.Created
	b.Summary.Kind = b.header.Kind
	return nil
}

// take unpacks one entry.
func (b *Backup) take(h *tar.Header, content io.Reader) error {
	unexpected := fmt.Errorf("it has an entry %.200q that does not belong there", h.Name)
	if _, isRepeated := b.kinds[h.Name]; isRepeated || !filepath.IsLocal(h.Name) || path.Clean(h.Name) != h.Name {
		return unexpected
	}
	b.kinds[h.Name] = h.Typeflag

	if h.Name == databaseName || h.Name == usageName {
		return writeNew(filepath.Join(b.scratch, h.Name), content)
	}
	id := blob.IDOf(h.Name)
	if key, err := blob.Key(id); err == nil && h.Name == path.Join(archivesDir, key) {
		b.archives = append(b.archives, id)
		return writeNew(filepath.Join(b.scratch, filepath.FromSlash(h.Name)), content)
	}

	if !b.hasPlaceFor(h) {
		return unexpected
	}
	e := entry{Header: h}
	if h.Typeflag != tar.TypeDir {
		b.Summary.Files++
	}
	if h.Typeflag == tar.TypeReg {
		e.content = filepath.Join(b.scratch, "files", strconv.Itoa(len(b.entries)))
		if err := writeNew(e.content, content); err != nil {
			return err
		}
	}
	b.entries = append(b.entries, e)
	return nil
}

// hasPlaceFor reports whether an entry is a root, or lies in a folder of the backup. So no link can lead a
// later entry out of its root.
func (b *Backup) hasPlaceFor(h *tar.Header) bool {
	if !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, h.Typeflag) {
		return false
	}
	if filepath.Separator != '/' && filepath.ToSlash(h.Name) != h.Name {
		return false
	}

	root, rest := splitRoot(h.Name)
	if rest != "" {
		return b.kinds[path.Dir(h.Name)] == tar.TypeDir
	}
	if root == skillsDir || root == commonsDir {
		return h.Typeflag == tar.TypeDir
	}
	return path.Dir(root) == homeDir
}

func writeNew(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// check reads the databases and every archive, and makes sure that they belong together.
func (b *Backup) check(ctx context.Context) (err error) {
	b.database, err = openCopy(ctx, filepath.Join(b.scratch, databaseName))
	if err != nil {
		return err
	}
	if _, hasUsage := b.kinds[usageName]; hasUsage {
		b.usage, err = openCopy(ctx, filepath.Join(b.scratch, usageName))
		if err != nil {
			return err
		}
	}

	b.Summary.Archives = len(b.archives)
	err = parallel.Try(len(b.archives), func(i int) error {
		if _, err := b.archiveFolder().Get(b.archives[i]); err != nil {
			return damaged(fmt.Errorf("the archive %s does not match its digest", b.archives[i]))
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}

	accounted := map[string]bool{}
	for _, id := range slices.Concat(b.archives, b.Summary.Missing) {
		accounted[id] = true
	}
	missing, err := missingArchives(ctx, b.database, accounted)
	if err == nil && len(missing) > 0 {
		return damaged(fmt.Errorf("it lacks the archive %s", missing[0]))
	}
	return err
}
