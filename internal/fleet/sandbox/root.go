package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/knack/knack/internal/storage/disk"
)

// These functions work on files below an os.Root. The agent may have put anything at any name,
// so none of them waits on a FIFO or trusts a file's size.

// openIn opens a file or folder for reading. It does not wait for a writer, should the name be a FIFO's.
func openIn(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// readIn returns a file's content, up to one byte past the limit. It returns nil if no regular file is there.
func readIn(root *os.Root, name string, limit int64) ([]byte, error) {
	file, err := openIn(root, name)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// entriesIn returns a folder's entries, in no order.
func entriesIn(root *os.Root, dir string) ([]fs.DirEntry, error) {
	file, err := openIn(root, dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}

// namesIn returns the names in a folder, in no order. A folder that does not exist has none.
func namesIn(root *os.Root, dir string) ([]string, error) {
	file, err := openIn(root, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

// makeDir makes a folder unless the name is taken, and gives it the owner of another file if that is not nil.
// It sets the mode itself, since the agent may be another user than a gateway with a strict umask.
func makeDir(root *os.Root, dir string, owner fs.FileInfo) error {
	err := root.Mkdir(dir, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}

	made, err := openIn(root, dir)
	if err != nil {
		return err
	}
	defer made.Close()

	if owner != nil {
		disk.KeepOwner(made, owner)
	}
	_ = made.Chmod(0o755) // some file systems have no modes
	return nil
}

// createIn writes a new file. Like makeDir, it sets the mode whatever the umask.
func createIn(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}

	_, err = file.Write(content)
	if err != nil {
		file.Close()
		return err
	}
	_ = file.Chmod(mode) // some file systems have no modes
	return file.Close()
}

// makeWritable makes a folder and those below it writable. If that fails, the step that needed it fails too.
func makeWritable(root *os.Root, name string) {
	info, err := root.Lstat(name)
	if err != nil || !info.IsDir() {
		return
	}
	if dir, err := openIn(root, name); err == nil {
		_ = dir.Chmod(0o755)
		dir.Close()
	}

	children, _ := namesIn(root, name)
	for _, child := range children {
		makeWritable(root, name+"/"+child)
	}
}

// removeIn removes a file or a whole folder, even if it has read-only folders.
func removeIn(root *os.Root, name string) error {
	if err := root.RemoveAll(name); err == nil {
		return nil
	}
	makeWritable(root, name)
	return root.RemoveAll(name)
}
