package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// WriteTar writes the tree with no times or owners, so that equal trees give equal bytes.
func (t *Tree) WriteTar(out io.Writer) error {
	w := tar.NewWriter(out)
	for _, f := range t.Files {
		h := &tar.Header{Name: f.Path, Mode: int64(f.Mode.Perm()), ModTime: time.Unix(0, 0), Typeflag: tar.TypeReg, Size: int64(len(f.Content))}
		switch f.Mode.Type() {
		case fs.ModeDir:
			h.Typeflag = tar.TypeDir
		case fs.ModeSymlink:
			h.Typeflag, h.Linkname, h.Size = tar.TypeSymlink, string(f.Content), 0
		}
		if err := w.WriteHeader(h); err != nil {
			return err
		}
		if _, err := w.Write(f.Content[:h.Size]); err != nil {
			return err
		}
	}
	return w.Close()
}

// WriteZip is WriteTar for a plain tree as a zip, inside a folder of some name.
func (t *Tree) WriteZip(out io.Writer, folder string) error {
	w := zip.NewWriter(out)
	for _, f := range t.Files {
		h := &zip.FileHeader{Name: path.Join(folder, f.Path), Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		h.SetMode(f.Mode)
		content, err := w.CreateHeader(h)
		if err == nil {
			_, err = content.Write(f.Content)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

// IsArchive reports whether data starts as a zip, a gzip or a tar does.
func IsArchive(data []byte) bool {
	return isZip(data) || isGzip(data) || len(data) > 262 && string(data[257:262]) == "ustar"
}

func isZip(data []byte) bool  { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }
func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

// Unpack reads a zip or a tar, which may be gzipped, within the limits. Nothing
// touches the disk, and no declared size is believed.
func Unpack(data []byte, limits skill.Limits) (*Tree, error) {
	u := unpacker{budget: Budget{Limits: limits}}
	var err error
	if isZip(data) {
		err = u.zip(data)
	} else {
		err = u.tar(data)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, zip.ErrChecksum) {
		err = fmt.Errorf("the archive is cut off or damaged (%w)", err)
	}
	if err != nil {
		return nil, fault.Mark(fault.Invalid, err) // all was in memory, so only the data can be at fault
	}
	return New(u.files)
}

type unpacker struct {
	budget Budget
	files  []File
}

func (u *unpacker) add(name string, mode fs.FileMode, declared int64, content io.Reader) error {
	clean := path.Clean(name)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") || len(clean) > 2 && clean[1:3] == ":/" {
		return fault.Invalidf("the archive's entry %q would be written outside its folder", name)
	}
	if declared > u.budget.Left() {
		return u.budget.Spend(declared)
	}
	buf := bytes.NewBuffer(make([]byte, 0, min(max(declared, 0), 1<<20)+1))
	_, err := io.Copy(buf, io.LimitReader(content, u.budget.Left()+1))
	if err != nil {
		return err
	}
	u.files = append(u.files, File{clean, mode & (fs.ModeType | fs.ModePerm), buf.Bytes()})
	return u.budget.Spend(int64(buf.Len()))
}

func (u *unpacker) zip(data []byte) error {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, f := range r.File {
		if f.Flags&1 != 0 {
			return fault.Invalidf("the archive's entry %q is encrypted", f.Name)
		}
		// Some Windows programs write their own separator.
		name, mode := strings.ReplaceAll(f.Name, `\`, "/"), f.Mode()
		if strings.HasSuffix(name, "/") {
			mode |= fs.ModeDir
		}
		content, err := f.Open()
		if err == nil {
			err = u.add(name, mode, int64(min(f.UncompressedSize64, 1<<60)), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) tar(data []byte) (err error) {
	var in io.Reader = bytes.NewReader(data)
	if isGzip(data) {
		if in, err = gzip.NewReader(in); err != nil {
			return err
		}
		// Headers and padding are not files, and must not be a way round the limit.
		in = io.LimitReader(in, u.budget.Left()+int64(u.budget.Limits.Files)*4096+1<<20)
	}
	for r := tar.NewReader(in); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, in) // reaches the checksum
			return err
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeSymlink:
			err = u.add(h.Name, fs.ModeSymlink|0o777, 0, strings.NewReader(h.Linkname))
		case tar.TypeLink: // names its target from the archive's top
			up := strings.Repeat("../", strings.Count(path.Clean(h.Name), "/"))
			err = u.add(h.Name, fs.ModeSymlink|0o777, 0, strings.NewReader(up+h.Linkname))
		default:
			err = u.add(h.Name, h.FileInfo().Mode(), h.Size, r)
		}
		if err != nil {
			return err
		}
	}
}
