package source

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

var (
	errLinkEscapes = fault.Invalidf("it is a link that leads outside the source; " +
		"replace it with the file, or give the whole repository as the source")
	errLinkLoops = fault.Invalidf("it is a link that loops")
)

// resolveLinks returns the path that name leads to, and that file's information. It follows links
// one path element at a time, and never out of the source or into a .git folder.
func resolveLinks(fsys fs.FS, name string) (string, fs.FileInfo, error) {
	const maxLinks = 40

	resolved := "."
	remaining := strings.Split(name, "/")
	followed := 0
	for len(remaining) > 0 {
		element := remaining[0]
		remaining = remaining[1:]

		next := path.Join(resolved, element)
		if !fs.ValidPath(next) || strings.EqualFold(element, ".git") {
			return "", nil, errLinkEscapes
		}
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", nil, err
		}
		if info.Mode().Type() != fs.ModeSymlink {
			resolved = next
			continue
		}

		target, err := fs.ReadLink(fsys, next)
		if err != nil {
			return "", nil, err
		}
		target = filepath.ToSlash(target)
		if path.IsAbs(target) || filepath.VolumeName(target) != "" {
			return "", nil, errLinkEscapes
		}

		followed++
		if followed > maxLinks {
			return "", nil, errLinkLoops
		}
		remaining = append(strings.Split(target, "/"), remaining...)
	}

	info, err := fs.Lstat(fsys, resolved)
	return resolved, info, err
}
