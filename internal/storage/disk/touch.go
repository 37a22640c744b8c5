package disk

import (
	"os"
	"time"
)

// Touch records the present time as a file's modification time. A missing file is created empty.
func Touch(path string) error {
	now := time.Now()
	err := os.Chtimes(path, now, now)
	if !IsAbsent(err) {
		return err
	}

	if err := WriteCache(path, nil); err != nil {
		return err
	}
	return os.Chtimes(path, now, now)
}

// Touched returns the time that Touch recorded, or the zero time if there is no file.
func Touched(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
