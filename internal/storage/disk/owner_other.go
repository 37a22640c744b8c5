//go:build !unix

package disk

import (
	"io/fs"
	"os"
)

// KeepOwner does nothing on a system without owners.
func KeepOwner(*os.File, fs.FileInfo) {}

// TryLock always succeeds, since this system cannot lock a folder.
func TryLock(*os.File) bool { return true }

// MayEdit cannot tell here.
func MayEdit(string) error { return nil }
