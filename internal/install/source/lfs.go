package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// An lfsPointer is what git holds in place of a file that is kept in Git LFS.
type lfsPointer struct {
	OID  string `json:"oid"` // the content's SHA-256
	Size int64  `json:"size"`
}

// lfsPointerText matches a whole file, so a document that quotes a pointer is not taken for one.
var lfsPointerText = lazyRegexp(
	`^version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)\r?\n` +
		`(?:ext-\S+ \S+\r?\n)*` +
		`oid sha256:([0-9a-f]{64})\r?\n` +
		`size (\d{1,18})\s*$`)

func parseLFSPointer(content []byte) (lfsPointer, bool) {
	const longest = 1024
	if len(content) > longest || !bytes.HasPrefix(content, []byte("version ")) {
		return lfsPointer{}, false
	}
	match := lfsPointerText().FindSubmatch(content)
	if match == nil {
		return lfsPointer{}, false
	}
	size, err := strconv.ParseInt(string(match[2]), 10, 64)
	return lfsPointer{OID: string(match[1]), Size: size}, err == nil
}

// IsLFSPointerTo reports whether a file is the Git LFS pointer that stands for some content.
func IsLFSPointerTo(file, content []byte) bool {
	pointer, ok := parseLFSPointer(file)
	return ok && pointer.matches(content)
}

func (p lfsPointer) matches(content []byte) bool {
	sum := sha256.Sum256(content)
	return int64(len(content)) == p.Size && hex.EncodeToString(sum[:]) == p.OID
}

// pathIn returns where git-lfs keeps the content in one of its stores.
func (p lfsPointer) pathIn(store string) string {
	return filepath.Join(store, "objects", p.OID[:2], p.OID[2:4], p.OID)
}

// readFrom returns the content from a store, if it is there and undamaged.
func (p lfsPointer) readFrom(store string) ([]byte, bool) {
	if p.Size == 0 {
		return []byte{}, p.matches(nil)
	}
	content, err := disk.ReadFile(p.pathIn(store), p.Size)
	return content, err == nil && p.matches(content)
}

// ErrLFS means that a file is kept in Git LFS, and that its content could not be had.
var ErrLFS = errors.New("it is kept in Git LFS")

// errLFSPointer refuses a pointer in a folder or a download, which names no server to ask.
var errLFSPointer = fmt.Errorf("%w, and this is only its pointer; "+
	"install from the git repository's address, or run 'git lfs pull' in a clone and install from there", ErrLFS)

// An lfsFile is a pointer among the files that are being read.
type lfsFile struct {
	lfsPointer
	path    string
	content *[]byte // the pointer's text, which is to be replaced
}

func (file lfsFile) failure(cause error) error {
	return fault.Invalidf("%s: %w, and its content cannot be fetched: %w", file.path, ErrLFS, cause)
}

// replaceLFSPointers replaces each pointer among the contents of some paths with what it stands for. The caller
// holds the cache's lock.
func (r *repository) replaceLFSPointers(ctx context.Context, paths []string, contents [][]byte) error {
	var files []lfsFile
	budget := tree.Budget{Limits: r.Limits}
	for i, content := range contents {
		pointer, ok := parseLFSPointer(content)
		if !ok {
			continue
		}
		file := lfsFile{lfsPointer: pointer, path: paths[i], content: &contents[i]}
		if err := budget.Spend(pointer.Size); err != nil {
			return file.failure(err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil
	}

	store, err := r.lfsStore(ctx)
	if err != nil {
		return files[0].failure(err)
	}
	missing := takeFromStore(store, files)
	switch {
	case len(missing) == 0:
		return nil
	case !r.remote:
		return missing[0].failure(errNotInStore)
	default:
		return r.downloadLFS(ctx, store, missing)
	}
}

var errNotInStore = errors.New("the repository does not hold it; run 'git lfs fetch --all' there")

// takeFromStore fills in the files that a store has, and returns the others.
func takeFromStore(store string, files []lfsFile) (missing []lfsFile) {
	for _, file := range files {
		if content, ok := file.readFrom(store); ok {
			*file.content = content
		} else {
			missing = append(missing, file)
		}
	}
	return missing
}

// lfsStore returns the folder in which the repository, or its cache, keeps LFS content.
func (r *repository) lfsStore(ctx context.Context) (string, error) {
	if r.remote {
		return filepath.Join(r.dir, "lfs"), nil
	}
	gitDir, err := r.commonDir(ctx)
	if err != nil {
		return "", err
	}
	setting, err := r.runOffline(ctx, "config", "--default=lfs", "--get", "lfs.storage")
	return absoluteFrom(gitDir, strings.TrimSpace(string(setting))), err
}

// commonDir returns the .git folder of a local repository.
func (r *repository) commonDir(ctx context.Context) (string, error) {
	out, err := r.runOffline(ctx, "rev-parse", "--git-common-dir")
	return absoluteFrom(r.dir, strings.TrimSpace(string(out))), err
}

func absoluteFrom(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// An lfsDownload fetches the content of one file, which is not checked yet.
type lfsDownload func(ctx context.Context, file lfsFile) ([]byte, error)

// downloadLFS fetches files from the remote, checks them, and keeps them in the cache's store.
func (r *repository) downloadLFS(ctx context.Context, store string, files []lfsFile) error {
	download, err := r.startLFS(ctx, files)
	if err != nil {
		return files[0].failure(err)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(downloadsAtOnce)
	for _, file := range files {
		group.Go(func() error {
			r.reportProgress("Fetching " + file.path + " from Git LFS")
			content, err := download(ctx, file)
			if err != nil {
				return file.failure(err)
			}
			if !file.matches(content) {
				return file.failure(errors.New("what the server sent has another hash or size than the pointer gives"))
			}
			*file.content = content

			// A copy that is missing or cut short fails its check, and only costs another download.
			if os.MkdirAll(filepath.Dir(file.pathIn(store)), 0o700) == nil {
				_ = os.WriteFile(file.pathIn(store), content, 0o600)
			}
			return nil
		})
	}
	return group.Wait()
}
