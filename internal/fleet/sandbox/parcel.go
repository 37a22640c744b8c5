package sandbox

import (
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/skill"
)

// Pack returns one tar.gz with each tree below its path, and some more files beside them.
func Pack(trees map[string]*tree.Tree, more ...tree.File) ([]byte, error) {
	for p, t := range trees {
		for _, f := range t.Files {
			more = append(more, tree.File{Path: p + "/" + f.Path, Mode: f.Mode, Content: f.Content})
		}
	}
	all, err := tree.New(more)
	if err != nil {
		return nil, err
	}
	return blob.Pack(all)
}

// Unpack is the inverse, for trees alone.
func Unpack(parcel []byte) (map[string]*tree.Tree, error) {
	all, err := tree.Unpack(parcel, skill.Limits{SkillBytes: MaxChange, Files: 1 << 20})
	if err != nil {
		return nil, err
	}
	files := map[string][]tree.File{}
	for _, f := range all.Files {
		p, rest := split(f.Path)
		files[p] = append(files[p], tree.File{Path: rest, Mode: f.Mode, Content: f.Content})
	}
	trees := map[string]*tree.Tree{}
	for p := range files {
		if trees[p], err = tree.New(files[p]); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// split parts a skill's path from that of a file in it.
func split(file string) (folder, rest string) {
	dir, below, _ := strings.Cut(file, "/")
	id, rest, _ := strings.Cut(below, "/")
	return dir + "/" + id, rest
}
