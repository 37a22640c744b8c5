package sandbox

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/skill"
)

// Pack returns one tar.gz that has each tree below its path, and any extra files beside them.
func Pack(trees map[string]*tree.Tree, extra ...tree.File) ([]byte, error) {
	files := slices.Clone(extra)
	for p, t := range trees {
		for _, f := range t.Files {
			files = append(files, tree.File{Path: p + "/" + f.Path, Mode: f.Mode, Content: f.Content})
		}
	}

	all, err := tree.New(files)
	if err != nil {
		return nil, err
	}
	return blob.Pack(all)
}

// Unpack returns the trees in an archive that [Pack] made without extra files, by path.
func Unpack(archive []byte) (map[string]*tree.Tree, error) {
	all, err := tree.Unpack(archive, skill.Limits{SkillBytes: MaxChange, Files: 1 << 20})
	if err != nil {
		return nil, err
	}

	bySkill := map[string][]tree.File{}
	for _, f := range all.Files {
		p, rest := splitSkillPath(f.Path)
		bySkill[p] = append(bySkill[p], tree.File{Path: rest, Mode: f.Mode, Content: f.Content})
	}

	trees := map[string]*tree.Tree{}
	for p, files := range bySkill {
		t, err := tree.New(files)
		if err != nil {
			return nil, err
		}
		trees[p] = t
	}
	return trees, nil
}

// splitSkillPath splits "system/deploy/bin/run" into "system/deploy" and "bin/run".
func splitSkillPath(file string) (folder, rest string) {
	dir, below, _ := strings.Cut(file, "/")
	id, rest, _ := strings.Cut(below, "/")
	return dir + "/" + id, rest
}
