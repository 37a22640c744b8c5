//go:build !unix

package disk

import (
	"io/fs"
	"os"
)

// KeepOwner does nothing on a system without owners.
func KeepOwner(*os.File, fs.FileInfo) {}

// MayEdit returns nil, since this system cannot tell without opening the file.
func MayEdit(string) error { return nil }
