// Package origin records where installed skills came from: in a receipt beside
// each, and in a project's knack.lock. Neither can raise a skill's trust. Being
// named in one is what makes a skill a stranger's. It also records which skills an
// agent wrote.
package origin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// StateDir is the folder in a shelf where knack keeps what is not a skill.
const StateDir = ".knack"

// ArchiveDir is the folder in a shelf for skills that are put away.
const ArchiveDir = ".archive"

// Copied is the kind of a receipt for a copy of a stranger's skill that had none.
const Copied = "copy"

// HasSource reports whether the skill can be updated from somewhere.
func (r *Record) HasSource() bool { return r.Kind != ByAgent && r.Kind != Copied }

// Damaged reports whether a record, which may be nil, is all that is left of a receipt.
func (r *Record) Damaged() bool { return r != nil && r.Kind == "" && r.Source == "" && r.Digest == "" }

// A Record is one skill's origin. It holds no time, no credential, and in a
// project no absolute path.
type Record struct {
	Source string `json:"source" yaml:"source"`
	Kind   string `json:"kind" yaml:"kind"`
	Ref    string `json:"ref,omitempty" yaml:"ref,omitempty"`   // that updates follow
	Path   string `json:"path,omitempty" yaml:"path,omitempty"` // in the source
	Tap    string `json:"tap,omitempty" yaml:"tap,omitempty"`   // that gave the source
	// Commit is git's, or the hub's version.
	Commit string `json:"commit,omitempty" yaml:"commit,omitempty"`
	// Digest and Revision are of the source's files, before any local edit.
	Digest   string   `json:"digest" yaml:"digest"`
	Revision string   `json:"revision" yaml:"revision"`
	Clients  []string `json:"clients,omitempty" yaml:"clients,omitempty,flow"`
	// Adopted says that they are of files found in place, which may have been edited already.
	Adopted bool   `json:"adopted,omitempty" yaml:"adopted,omitempty"`
	Author  string `json:"author,omitempty" yaml:"-"` // who installed it
}

// Equal reports whether two records, which may be nil, say the same.
func (r *Record) Equal(other *Record) bool {
	if r == nil || other == nil {
		return r == other
	}
	a, b := *r, *other
	a.Clients, b.Clients = append([]string{}, a.Clients...), append([]string{}, b.Clients...)
	return reflect.DeepEqual(a, b)
}

const receiptVersion = 1

type receipt struct {
	Version int `json:"version"`
	*Record
}

// ReceiptDir returns the folder of a shelf's receipts.
func ReceiptDir(shelf string) string { return filepath.Join(shelf, StateDir, "receipts") }

// ReceiptPath returns where a skill's receipt lies. The name is a slug.
func ReceiptPath(shelf, name string) string { return filepath.Join(ReceiptDir(shelf), name+".json") }

// ReadReceipt returns nil if there is none. One that is damaged still says that
// the skill is a stranger's, and so reads as a record with no source.
func ReadReceipt(shelf, name string) (*Record, error) {
	data, err := disk.ReadFile(ReceiptPath(shelf, name), 1<<20)
	if disk.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := receipt{Record: &Record{}}
	if json.Unmarshal(data, &r) != nil {
		return &Record{}, nil //nolint:nilerr // see above
	}
	if r.Version > receiptVersion {
		return nil, fmt.Errorf("a newer knack wrote %s; upgrade knack", ReceiptPath(shelf, name))
	}
	return r.Record, nil
}

// WriteReceipt stores a record durably, or removes the receipt if it is nil.
func WriteReceipt(shelf, name, scratch string, r *Record) error {
	return writeOrRemove(ReceiptPath(shelf, name), scratch, receipt{receiptVersion, r}, r == nil)
}

func writeOrRemove[File receipt | authorshipFile](path, scratch string, file File, remove bool) error {
	if remove {
		if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	}
	data, _ := json.MarshalIndent(file, "", "  ") // plain data
	return disk.WriteDurably(path, scratch, append(data, '\n'), 0o644)
}

// ReceiptNames returns the names that have one.
func ReceiptNames(shelf string) []string { return namesIn(ReceiptDir(shelf), ".json") }

func namesIn(dir, suffix string) (names []string) {
	files, _ := os.ReadDir(dir) // no folder, no records
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), suffix); ok && name != "" && name == skill.Slug(name) {
			names = append(names, name)
		}
	}
	return names
}

// MakeStateDir makes a shelf's state folder, which ignores itself in git.
func MakeStateDir(shelf string) error {
	ignore := filepath.Join(shelf, StateDir, ".gitignore")
	if disk.Exists(ignore) {
		return nil
	}
	return disk.WriteDurably(ignore, filepath.Dir(ignore), []byte("*\n"), 0o644)
}
