// Package blob keeps every version of a skill that history refers to, as
// "v1/<first two digits>/<ID>.tar.gz". Any tar program can open one.
package blob

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

// A Store is safe for concurrent use, by many processes too.
type Store interface {
	// Put stores a tree under its ID, durably, and mends a damaged archive of it.
	Put(*tree.Tree) error
	// PutAll is Put for many. It may call each concurrently.
	PutAll(n int, each func(i int) (*tree.Tree, error)) error
	// Get returns the tree with an ID, once it has checked that it is that tree.
	Get(id string) (*tree.Tree, error)
	// Has reports whether an archive is there, without reading it.
	Has(id string) bool
	// Hold keeps Sweep away, from before an archive is put until it is recorded.
	// Exclusive is for the sweeper.
	Hold(exclusive bool) (release func(), err error)
	// Sweep deletes the archives that are not kept and were last stored before a time.
	Sweep(keep map[string]bool, before time.Time, dryRun bool) (count int, size int64, err error)
}

// ErrFailed is a bucket that refuses, or an ErrLost.
var ErrFailed = errors.New("the store of archives has failed")

// ErrLost is an archive that is missing or damaged.
var ErrLost = fmt.Errorf("%w", ErrFailed)

// Lost returns an ErrLost, with the way out.
func Lost(where string, cause error) error {
	return fmt.Errorf("%w: %s: %w; a backup's copy mends it, as does registering or installing that version again", ErrLost, where, cause)
}

const suffix = ".tar.gz"

// Key returns an archive's path, with slashes.
func Key(id string) (string, error) {
	d, err := skill.ParseDigest(id)
	return path.Join("v1", d.Hex()[:2], d.Hex()+suffix), err
}

// IDOf is the inverse. It is "" for what is no archive's path.
func IDOf(key string) string {
	if digits, whole := strings.CutSuffix(path.Base(key), suffix); whole {
		return "sha256:" + digits
	}
	return ""
}

// Pack returns a tree's archive.
func Pack(t *tree.Tree) ([]byte, error) {
	var packed bytes.Buffer
	w, _ := packers.Get().(*gzip.Writer)
	defer packers.Put(w)
	w.Reset(&packed)
	err := errors.Join(t.WriteTar(w), w.Close())
	return packed.Bytes(), err
}

// Unpack reads an archive that should be of an ID. Where names it in an error.
func Unpack(id, where string, data []byte) (*tree.Tree, error) {
	t, err := tree.Unpack(data, skill.Limits{SkillBytes: 1 << 40, Files: math.MaxInt32})
	if err != nil || t.ID() != id {
		return nil, Lost(where, errors.New("it is damaged"))
	}
	return t, nil
}
