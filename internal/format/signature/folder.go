package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// OfFolder checks a skill on disk. It looks at every file, also at those that knack otherwise passes over: Python
// would run an added file in __pycache__.
func OfFolder(dir string) (*Check, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", dir, disk.Cause(err))
	}
	defer root.Close()

	c, err := ofFS(root.FS())
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", dir, err)
	}
	return c, nil
}

func ofFS(fsys fs.FS) (*Check, error) {
	info, err := fs.Stat(fsys, FileName)
	if disk.IsAbsent(err) {
		return &Check{State: Unsigned}, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBundleBytes {
		return &Check{State: Invalid, Reason: "it is too large, or is no regular file"}, nil
	}
	data, err := fs.ReadFile(fsys, FileName)
	if err != nil {
		return nil, err
	}

	c := ofBundle(data)
	if c.signed == nil {
		return c, nil
	}
	found, err := sumsIn(fsys, c.signed.statement)
	if err != nil {
		return nil, err
	}
	c.compare(found)
	return c, nil
}

// sumsIn names every file of a folder, and hashes those that a statement lists.
func sumsIn(fsys fs.FS, listed *statement) (sums, error) {
	found := sums{}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !listed.lists(name) {
			if !isInGitFolder(name) {
				found[name] = ""
			}
			return nil
		}

		isRegular := entry.Type().IsRegular()
		if entry.Type() == fs.ModeSymlink && listed.Predicate.Serialization.AllowSymlinks {
			target, err := fs.Stat(fsys, name) // which fails for a link that leaves the folder
			isRegular = err == nil && target.Mode().IsRegular()
		}
		found[name] = ""
		if isRegular {
			found[name], err = hashFile(fsys, name)
		}
		return err
	})
	return found, err
}

// isInGitFolder reports whether a file is the repository's own, and so not worth naming as ignored.
func isInGitFolder(name string) bool { return strings.HasPrefix(name, ".git/") }

func hashFile(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()

	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
