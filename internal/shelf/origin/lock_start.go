package origin

import (
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// StartLock writes an empty lock, unless there is a lock. It refuses if skills were installed beside it, since the
// next install would remove them all.
func StartLock(path string) (created bool, err error) {
	if disk.Exists(path) {
		return false, nil
	}
	dir := filepath.Dir(path)
	if hasInstalled(filepath.Join(dir, ".agents", "skills")) {
		return false, fault.Invalidf("skills are installed here, and their lock is missing; " +
			"restore it from version control, or install them from their sources again")
	}
	err = Lock{}.Write(path, dir)
	return err == nil, err
}
