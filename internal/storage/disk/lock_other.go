//go:build !windows

package disk

import "os"

// tryFolder returns nil if another has the lock. A folder that cannot be locked is edited without.
func tryFolder(dir string) (unlock func()) {
	f, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	if !TryLock(f) {
		f.Close()
		return nil
	}
	return func() { f.Close() }
}
