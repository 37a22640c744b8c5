package skill

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// ErrChanged is returned for content that is not what its digest pinned.
var ErrChanged = fault.Conflictf("the content has changed since it was pinned")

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
	files, leftOut, err := s.listFiles()
	if err != nil {
		return nil, err
	}

	tree := &Tree{Files: make([]TreeFile, len(files)), LeftOut: leftOut}
	whole := sha256.New()
	for i, file := range files {
		hashed, err := s.hash(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, disk.Cause(err))
		}
		tree.Files[i] = hashed
		whole.Write([]byte(hashed.Digest.Hex() + "  " + file.Path + "\n"))
	}

	tree.Digest = Digest(whole.Sum(nil))
	return tree, nil
}

func (s *Skill) hash(file File) (TreeFile, error) {
	if file.Path == s.documentPath() {
		file.Size = int64(len(s.raw))
		return TreeFile{File: file, Digest: sha256.Sum256(s.raw)}, nil
	}

	content, _, err := s.open(file.Path)
	if err != nil {
		return TreeFile{}, err
	}
	defer content.Close()

	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(content, file.Size+1))
	if err != nil {
		return TreeFile{}, err
	}
	if size != file.Size {
		return TreeFile{}, fault.Conflictf("the file changed while it was being read; try again")
	}
	return TreeFile{File: file, Digest: Digest(sum.Sum(nil))}, nil
}

// Pin checks that the skill has the given digest, and fails with [ErrChanged]
// if not. Once a skill is pinned, [Skill.ReadFile] refuses any file that changes later.
func (s *Skill) Pin(want Digest) error {
	tree, err := s.Tree()
	if err != nil {
		return err
	}
	if tree.Digest != want {
		return fmt.Errorf("%w: it was %s and is now %s; restore it, or review the change and pin it again",
			ErrChanged, want, tree.Digest)
	}

	s.pinned = tree
	return nil
}

// holds reports whether the tree has a file of this name, with this content.
func (t *Tree) holds(name string, content []byte) bool {
	i, found := slices.BinarySearchFunc(t.Files, name, func(f TreeFile, name string) int {
		return strings.Compare(f.Path, name)
	})
	return found && t.Files[i].Digest == sha256.Sum256(content)
}
