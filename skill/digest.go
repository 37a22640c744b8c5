package skill

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// ErrChanged is returned for content that is not what its digest pinned.
var ErrChanged = fault.Conflictf("the content has changed since it was pinned")

// A Digest is a SHA-256 sum. Its text form is "sha256:" and 64 hex digits.
type Digest [sha256.Size]byte

const digestPrefix = "sha256:"

// ParseDigest reads a digest's text form.
func ParseDigest(s string) (Digest, error) {
	var d Digest
	digits, ok := strings.CutPrefix(s, digestPrefix)
	sum, err := hex.DecodeString(digits)
	if copy(d[:], sum); !ok || err != nil || d.Hex() != digits {
		return Digest{}, fault.Invalidf("%.80q is not a SHA-256 digest of 64 lower-case hex digits", s)
	}
	return d, nil
}

// Hex returns the 64 digits alone.
func (d Digest) Hex() string { return hex.EncodeToString(d[:]) }

func (d Digest) String() string { return digestPrefix + d.Hex() }

// MarshalText writes the text form.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the text form.
func (d *Digest) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDigest(string(text))
	return err
}

// A Tree is a skill's files with their sums, as they were at one moment.
type Tree struct {
	Digest Digest     // of the whole skill
	Files  []TreeFile // by path
	// LeftOut are links that leave the skill or loop, and special files.
	LeftOut []Finding
}

// A TreeFile is a file and the sum of its bytes.
type TreeFile struct {
	File
	Digest Digest `json:"digest"`
}

// Tree reads every file and computes the skill's digest. The document counts
// as it was when the skill was opened, so the digest covers exactly this Body.
func (s *Skill) Tree() (*Tree, error) {
	files, leftOut, err := s.walk()
	if err != nil {
		return nil, err
	}
	tree := &Tree{Files: make([]TreeFile, len(files)), LeftOut: leftOut}
	whole := sha256.New()
	for i, f := range files {
		if tree.Files[i], err = s.hash(f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, disk.Cause(err))
		}
		whole.Write([]byte(tree.Files[i].Digest.Hex() + "  " + f.Path + "\n"))
	}
	tree.Digest = Digest(whole.Sum(nil))
	return tree, nil
}

func (s *Skill) hash(f File) (TreeFile, error) {
	if f.Path == s.documentPath() {
		f.Size = int64(len(s.raw))
		return TreeFile{f, sha256.Sum256(s.raw)}, nil
	}
	r, _, err := s.open(f.Path)
	if err != nil {
		return TreeFile{}, err
	}
	defer r.Close()
	sum := sha256.New()
	n, err := io.Copy(sum, io.LimitReader(r, f.Size+1))
	if err == nil && n != f.Size {
		err = fault.Conflictf("the file changed while it was being read; try again")
	}
	return TreeFile{f, Digest(sum.Sum(nil))}, err
}

// Pin checks that the skill has the given digest, and fails with [ErrChanged]
// if not. After it, [Skill.ReadFile] refuses any file that changes later.
func (s *Skill) Pin(want Digest) error {
	tree, err := s.Tree()
	if err != nil {
		return err
	}
	if tree.Digest != want {
		return fmt.Errorf("%w: it was %s and is now %s; restore it, or review the change and pin it again", ErrChanged, want, tree.Digest)
	}
	s.pinned = tree
	return nil
}

func (t *Tree) holds(name string, data []byte) bool {
	i, found := slices.BinarySearchFunc(t.Files, name, func(f TreeFile, name string) int { return strings.Compare(f.Path, name) })
	return found && t.Files[i].Digest == sha256.Sum256(data)
}
