package source

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// collect reads all the files of the skill at a place, except those of the nested skills.
func (f *Fetcher) collect(
	ctx context.Context, files *fileSet, found *Skill, place layout.Place, nested []string,
) (*tree.Tree, error) {
	files = files.whole(ctx)
	c := collector{fsys: files.fsys, nested: nested, budget: tree.Budget{Limits: f.Limits}}
	if found.selection != nil {
		selection, err := found.selection()
		if err != nil {
			return nil, err
		}
		c.selection = selection
	}

	skillPath := "."
	if place.Loose() {
		skillPath = layout.Entry
	}
	if err := c.add(skillPath, place.Path, nil); err != nil {
		return nil, err
	}

	contents, err := files.read(ctx, c.sourcePaths)
	if err != nil {
		return nil, err
	}
	// The sizes are checked again, because a repository's are known only once its files are read.
	budget := tree.Budget{Limits: f.Limits}
	for i, content := range contents {
		if err := budget.Spend(int64(len(content))); err != nil {
			return nil, err
		}
		c.files[i].Content = content
	}

	collected, err := tree.New(c.files)
	if err != nil {
		return nil, err
	}
	return collected, collected.CheckPortable()
}

// A collector lists a skill's files, with each link replaced by its target.
type collector struct {
	fsys   fs.FS
	nested []string // the paths of other skills inside this skill's folder
	budget tree.Budget
	// selection says which files are private. It is nil unless the source is a folder on this machine.
	selection *private.Selection

	files       []tree.File // without their content
	sourcePaths []string    // where in fsys the content of each file is
}

// add lists the file or folder at sourcePath, under the name skillPath. ancestors are the folders
// that led here, and reveal a link back to one of them.
func (c *collector) add(skillPath, sourcePath string, ancestors []string) error {
	if c.selection != nil && c.selection.Hides(skillPath) {
		return nil
	}
	target, info, err := resolveLinks(c.fsys, sourcePath)
	if err != nil {
		return fmt.Errorf("%s: %w", sourcePath, disk.Cause(err))
	}

	// A link may lead out of the skill's folder, where the selection has not looked.
	if c.selection != nil && skillPath != "." && private.ByName(path.Base(target), info.IsDir()) != "" {
		return nil
	}
	if err := c.budget.Spend(info.Size()); err != nil {
		return fmt.Errorf("%s: %w", sourcePath, disk.Cause(err))
	}

	switch {
	case info.Mode().IsRegular():
		executable := info.Mode()&0o111 != 0
		c.files = append(c.files, tree.Plain(skillPath, nil, executable))
		c.sourcePaths = append(c.sourcePaths, target)
		return nil
	case !info.IsDir():
		return fault.Invalidf("%s is a special file, which knack cannot install", sourcePath)
	case slices.Contains(ancestors, target):
		return fault.Invalidf("%s is a link that loops", sourcePath)
	}
	return c.addChildren(skillPath, target, append(ancestors, target))
}

func (c *collector) addChildren(skillPath, folder string, ancestors []string) error {
	children, err := fs.ReadDir(c.fsys, folder)
	if err != nil {
		return err
	}

	for _, child := range children {
		name := child.Name()
		sourcePath := path.Join(folder, name)
		if layout.IsLitter(name) || name == "__MACOSX" || slices.Contains(c.nested, sourcePath) {
			continue
		}
		if err := c.add(path.Join(skillPath, name), sourcePath, ancestors); err != nil {
			return err
		}
	}
	return nil
}
