package tree

import (
	"archive/tar"
	"archive/zip"
	"io"
	"io/fs"
	"path"
	"time"
)

// WriteTar writes the tree with no times or owners, so that equal trees give equal bytes.
func (t *Tree) WriteTar(out io.Writer) error {
	archive := tar.NewWriter(out)
	for _, f := range t.Files {
		header := tarHeader(f)
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.Content[:header.Size]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func tarHeader(f File) *tar.Header {
	header := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     f.Path,
		Size:     int64(len(f.Content)),
		Mode:     int64(f.Mode.Perm()),
		ModTime:  time.Unix(0, 0),
	}

	switch f.Mode.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname = string(f.Content)
		header.Size = 0
	}
	return header
}

// WriteZip writes a plain tree as a zip, inside a folder of the given name. Equal trees give equal bytes.
func (t *Tree) WriteZip(out io.Writer, folder string) error {
	earliestZipTime := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

	archive := zip.NewWriter(out)
	for _, f := range t.Files {
		header := &zip.FileHeader{Name: path.Join(folder, f.Path), Method: zip.Deflate, Modified: earliestZipTime}
		header.SetMode(f.Mode)

		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}
