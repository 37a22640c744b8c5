package disk

import (
	"os"
	"path/filepath"
)

// Under is filepath.Join, except that an unknown root, which is "", stays unknown.
func Under(root string, parts ...string) string {
	if root == "" {
		return ""
	}
	return filepath.Join(root, filepath.Join(parts...))
}

// RealPath follows every link in a path. A path that leads nowhere is returned as it is.
func RealPath(path string) string {
	if path == "" {
		return ""
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsWithin reports whether a clean path is a folder or lies below it. It follows no link.
func IsWithin(dir, path string) bool {
	way, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(way)
}
