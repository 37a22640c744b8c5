//go:build !unix

package layout

import (
	"io/fs"
	"os"
)

// A Disk is a real folder as a Tree.
type Disk struct{ fsTree }

// OpenDisk opens a folder for a walk.
func OpenDisk(path string) (*Disk, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return &Disk{fsTree: fsTree{fsys: os.DirFS(path)}}, nil
}

// Close releases the folder.
func (d *Disk) Close() error { return nil }

// ReadStart fills buf from the start of a file.
func (d *Disk) ReadStart(name string, buf []byte) (int, error) {
	f, err := d.fsys.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.Read(buf)
}

func fileID(fs.FileInfo) FileID { return FileID{} }
