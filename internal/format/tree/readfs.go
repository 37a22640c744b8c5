package tree

import (
	"io"
	"io/fs"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/skill"
)

// ReadFS returns the files and links at a name in a file system, with the usual modes and without litter.
func ReadFS(fsys fs.FS, top string, limits skill.Limits) (*Tree, error) {
	budget := Budget{Limits: limits}
	var files []File

	err := fs.WalkDir(fsys, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if layout.IsLitter(entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		isFile := entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink
		if layout.IsLitter(entry.Name()) || !isFile {
			return nil
		}

		file, err := readEntry(fsys, name, entry, &budget)
		file.Path = strings.TrimPrefix(name, top+"/")
		if name == top {
			file.Path = "."
		}
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return New(files)
}

func readEntry(fsys fs.FS, name string, entry fs.DirEntry, budget *Budget) (File, error) {
	info, err := entry.Info()
	if err != nil {
		return File{}, err
	}
	if err := budget.Spend(info.Size()); err != nil {
		return File{}, err
	}
	if entry.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(fsys, name)
		return File{Mode: linkMode, Content: []byte(target)}, err
	}

	file, err := fsys.Open(name)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, budget.Limits.SkillBytes))
	return Plain(name, content, info.Mode()&0o111 != 0), err
}
