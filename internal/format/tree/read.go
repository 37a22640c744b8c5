package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// Read returns what is at a path on disk, without following any link, or nil if nothing is there.
// It also lists what it left out of the tree: special files, and those of [layout.IsLitter].
func Read(top string, limits skill.Limits) (t *Tree, litter []string, err error) {
	info, err := os.Lstat(top)
	if disk.IsAbsent(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", top, err)
	}

	r := reader{top: top, budget: Budget{Limits: limits}}
	if err := r.add(".", info); err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", top, err)
	}
	t, err = New(r.files)
	return t, r.litter, err
}

// A reader gathers the entries below one path on disk.
type reader struct {
	top       string
	budget    Budget
	selection *private.Selection // if set, only what it shares is read

	files  []File
	litter []string
}

func (r *reader) add(name string, info fs.FileInfo) error {
	mode := info.Mode() & (fs.ModeType | fs.ModePerm)
	if runtime.GOOS == "windows" {
		mode &^= 0o022 // Windows reports what is writable as writable by all
	}

	switch {
	case info.IsDir():
		return r.addFolder(name, mode)
	case mode.Type() == fs.ModeSymlink:
		return r.addLink(name)
	case mode.IsRegular():
		return r.addFile(name, mode, info.Size())
	}
	r.litter = append(r.litter, name)
	return nil
}

func (r *reader) addFile(name string, mode fs.FileMode, size int64) error {
	if err := r.budget.Spend(size); err != nil {
		return err
	}
	content, err := disk.ReadFile(onDisk(r.top, name), r.budget.Limits.SkillBytes)
	if err != nil {
		return err
	}

	r.files = append(r.files, File{Path: name, Mode: mode, Content: content})
	return nil
}

func (r *reader) addLink(name string) error {
	target, err := os.Readlink(onDisk(r.top, name))
	if err != nil {
		return err
	}

	r.files = append(r.files, File{Path: name, Mode: linkMode, Content: []byte(target)})
	return nil
}

func (r *reader) addFolder(folder string, mode fs.FileMode) error {
	children, err := os.ReadDir(onDisk(r.top, folder))
	if err != nil {
		return err
	}

	// Any other folder is implied by the paths of its files.
	if len(children) == 0 || mode.Perm() != folderMode.Perm() {
		r.files = append(r.files, File{Path: folder, Mode: mode})
	}

	for _, child := range children {
		name := path.Join(folder, child.Name())
		if layout.IsLitter(child.Name()) {
			r.litter = append(r.litter, name)
			continue
		}
		if r.selection != nil && !r.selection.Shares(name) {
			continue
		}

		info, err := child.Info()
		if err != nil {
			return err
		}
		if err := r.add(name, info); err != nil {
			return err
		}
	}
	return nil
}

// onDisk returns the system's path for an entry of the tree at top.
func onDisk(top, name string) string {
	return filepath.Join(top, filepath.FromSlash(name))
}
