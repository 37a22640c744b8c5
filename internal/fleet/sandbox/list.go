package sandbox

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
)

// A file list names the files that knack has delivered as one skill, which tells them from those that
// the agent has added or changed. Its first line is the format's version and the skill's revision.
// The other lines are as sha256sum prints them, so that a shell can compare them.
const (
	listHeader = "1 "
	maxList    = 8 << 20
)

func encodeList(sums []tree.Sum) []byte {
	list := []byte(listHeader + tree.RevisionOf(sums).String() + "\n")
	for _, sum := range sums {
		list = append(list, sum.Hex+"  "+sum.Path+"\n"...)
	}
	return list
}

func sumsOf(t *tree.Tree) []tree.Sum {
	sums := make([]tree.Sum, len(t.Files))
	for i, f := range t.Files {
		sums[i] = tree.Sum{Path: f.Path, Hex: fmt.Sprintf("%x", sha256.Sum256(f.Content)), Executable: f.Executable()}
	}
	return sums
}

// listedRevision returns the revision that a file list is of, or "" if it is none.
func listedRevision(list string) string {
	header, _, _ := strings.Cut(list, "\n")
	revision, found := strings.CutPrefix(header, listHeader)
	if !found {
		return ""
	}
	return revision
}

// A fileSet is one or more file lists, decoded.
type fileSet struct {
	hashes  map[string][]string // by path
	folders map[string]bool
}

func decodeLists(lists ...[]byte) *fileSet {
	set := &fileSet{hashes: map[string][]string{}, folders: map[string]bool{}}
	for _, list := range lists {
		for line := range strings.SplitSeq(string(list), "\n") {
			hash, file, found := strings.Cut(line, "  ")
			if !found {
				continue
			}

			set.hashes[file] = append(set.hashes[file], hash)
			for dir := path.Dir(file); !set.folders[dir]; dir = path.Dir(dir) {
				set.folders[dir] = true
			}
		}
	}
	return set
}

// inferList works out the file list of a folder that has none, from its content and from the version that
// replaces it, which may be nil. It returns nil unless the result has one of the revisions that knack put there.
func inferList(held []tree.Sum, next *tree.Tree, delivered []string) []byte {
	candidates := [][]tree.Sum{held}
	if next != nil {
		// Most versions have the same paths as the one before, so the other files are likely to be the agent's.
		shared := slices.DeleteFunc(slices.Clone(held), func(sum tree.Sum) bool {
			_, found := next.Find(sum.Path)
			return !found
		})
		candidates = append(candidates, shared, sumsOf(next))
	}

	for _, sums := range candidates {
		if slices.Contains(delivered, tree.RevisionOf(sums).String()) {
			return encodeList(sums)
		}
	}
	return nil
}
