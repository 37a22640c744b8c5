//go:build !linux

package disk

import "os"

// HasWriter would report whether any process has a file open for writing, which this system cannot tell.
func HasWriter(*os.File) bool { return false }
