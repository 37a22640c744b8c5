// Package blob keeps every version of a skill that history refers to, as
// "v1/<first two digits>/<ID>.tar.gz". Any tar program can open one.
package blob

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

// A Store holds archives. It is safe for concurrent use, by many processes too.
type Store interface {
	// Put stores a tree under its ID, durably, and mends a damaged archive of it.
	Put(*tree.Tree) error
	// PutAll stores the n trees that each returns. It may call each concurrently.
	PutAll(n int, each func(i int) (*tree.Tree, error)) error
	// Get returns the tree with an ID, once it has checked that the content matches the ID.
	Get(id string) (*tree.Tree, error)
	// Has reports whether an archive is there, without reading it.
	Has(id string) bool
	// List returns the ID of every archive, without reading any.
	List() ([]string, error)
	// Hold keeps Sweep away, from before an archive is put until it is recorded.
	// Writers share the hold, and whoever sweeps takes it exclusively.
	Hold(exclusive bool) (release func(), err error)
	// Sweep deletes the archives that are not kept and were last stored before a time.
	Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error)
}

// ErrFailed is wrapped by the errors of a bucket that refuses a request, and by ErrLost.
var ErrFailed = errors.New("the store of archives has failed")

// ErrLost is wrapped by the errors for an archive that is missing or damaged.
var ErrLost = fmt.Errorf("%w", ErrFailed)

// Lost returns an ErrLost for the archive at a path or URL, with the way out.
func Lost(where string, cause error) error {
	const remedy = "a backup's copy mends it, as does registering or installing that version again"
	return fmt.Errorf("%w: %s: %w; %s", ErrLost, where, cause, remedy)
}

const suffix = ".tar.gz"

// Key returns the path of an ID's archive within a store, with slashes.
func Key(id string) (string, error) {
	digest, err := skill.ParseDigest(id)
	if err != nil {
		return "", err
	}
	digits := digest.Hex()
	return path.Join("v1", digits[:2], digits+suffix), nil
}

// IDOf is the inverse of Key. It returns "" for a path that does not end as an archive's does.
func IDOf(key string) string {
	digits, ok := strings.CutSuffix(path.Base(key), suffix)
	if !ok {
		return ""
	}
	return "sha256:" + digits
}
