package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Budget counts files against the limits of one skill.
type Budget struct {
	Limits skill.Limits
	files  int
	bytes  int64
}

// Left returns how many more bytes fit.
func (b *Budget) Left() int64 { return b.Limits.SkillBytes - b.bytes }

// Spend counts one file.
func (b *Budget) Spend(size int64) error {
	if b.files++; b.files > b.Limits.Files {
		return fault.Invalidf("it has more than the limit of %s; raise limits.files if that is right", text.Count(b.Limits.Files, "file"))
	}
	if b.bytes += size; b.bytes > b.Limits.SkillBytes {
		return fault.Invalidf("it is over the limit of %s; raise limits.skill_bytes if that is right", text.Size(b.Limits.SkillBytes))
	}
	return nil
}

// Read returns what is at a path, without following any link, or nil if nothing
// is. It also lists the litter and special files, which are not in the tree.
func Read(top string, limits skill.Limits) (t *Tree, litter []string, err error) {
	info, err := os.Lstat(top)
	if disk.IsAbsent(err) {
		return nil, nil, nil
	}
	r := reader{top: top, budget: Budget{Limits: limits}}
	if err == nil {
		err = r.add(".", info)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", top, err)
	}
	t, err = New(r.files)
	return t, r.litter, err
}

type reader struct {
	top    string
	budget Budget
	files  []File
	litter []string

	selection *private.Selection // if set, only what it shares is read
}

func (r *reader) add(name string, info fs.FileInfo) (err error) {
	full := filepath.Join(r.top, filepath.FromSlash(name))
	f := File{Path: name, Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
	if runtime.GOOS == "windows" {
		f.Mode &^= 0o022
	}
	switch {
	case info.IsDir():
		return r.addFolder(full, f)
	case f.Mode.Type() == fs.ModeSymlink:
		var target string
		target, err = os.Readlink(full)
		f.Mode, f.Content = fs.ModeSymlink|0o777, []byte(target)
	case !f.Mode.IsRegular():
		r.litter = append(r.litter, name)
		return nil
	default:
		if err = r.budget.Spend(info.Size()); err == nil {
			f.Content, err = disk.ReadFile(full, r.budget.Limits.SkillBytes)
		}
	}
	r.files = append(r.files, f)
	return err
}

func (r *reader) addFolder(full string, f File) error {
	children, err := os.ReadDir(full)
	if err != nil {
		return err
	}
	if len(children) == 0 || f.Mode.Perm() != 0o755 {
		r.files = append(r.files, f)
	}
	for _, child := range children {
		name := path.Join(f.Path, child.Name())
		if layout.IsLitter(child.Name()) {
			r.litter = append(r.litter, name)
			continue
		}
		if r.selection != nil && !r.selection.Shares(name) {
			continue
		}
		info, err := child.Info()
		if err == nil {
			err = r.add(name, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Write makes the tree at a path where nothing is, with exact modes, and waits
// until it is on the disk. The caller removes what a failure leaves.
func (t *Tree) Write(top string) error {
	folders, err := t.makeFolders(top)
	if err != nil {
		return err
	}
	// Syncs that wait together share the file system's commits.
	const writers = 16
	var g errgroup.Group
	g.SetLimit(writers)
	for _, f := range t.Files {
		if !f.Mode.IsDir() {
			g.Go(func() error { return f.write(filepath.Join(top, filepath.FromSlash(f.Path))) })
		}
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for _, name := range slices.Backward(folders) {
		full, mode := filepath.Join(top, filepath.FromSlash(name)), fs.FileMode(0o755)
		if f, listed := t.Find(name); listed {
			mode = f.Mode.Perm()
		}
		g.Go(func() error { return disk.SyncDir(full) })
		err = errors.Join(err, os.Chmod(full, mode))
	}
	return errors.Join(err, g.Wait())
}

// makeFolders returns their names, each after those above it.
func (t *Tree) makeFolders(top string) (folders []string, err error) {
	if !t.IsFolder() {
		return nil, nil
	}
	needed := map[string]bool{".": true}
	for _, f := range t.Files {
		dir := f.Path
		if !f.Mode.IsDir() {
			dir = path.Dir(dir)
		}
		for ; !needed[dir]; dir = path.Dir(dir) {
			needed[dir], folders = true, append(folders, dir)
		}
	}
	slices.Sort(folders)
	folders = append([]string{"."}, folders...)
	for _, name := range folders {
		if err := os.Mkdir(filepath.Join(top, filepath.FromSlash(name)), 0o755); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func (f File) write(full string) error {
	if f.Mode.Type() == fs.ModeSymlink {
		return os.Symlink(string(f.Content), full)
	}
	out, err := os.OpenFile(full, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = out.Write(f.Content); err == nil {
		err = errors.Join(out.Chmod(f.Mode.Perm()), out.Sync())
	}
	return errors.Join(err, out.Close())
}
