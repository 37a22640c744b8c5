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

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// IsArchive reports whether data starts as a zip, a gzip or a tar does.
func IsArchive(data []byte) bool {
	return isZip(data) || isGzip(data) || isTar(data)
}

func isZip(data []byte) bool  { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }
func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

func isTar(data []byte) bool {
	const magic, offset = "ustar", 257
	return len(data) > offset+len(magic) && bytes.HasPrefix(data[offset:], []byte(magic))
}

// Unpack reads a zip or a tar, which may be gzipped, within the limits. Nothing
// touches the disk, and no declared size is believed.
func Unpack(data []byte, limits skill.Limits) (*Tree, error) {
	u := unpacker{budget: Budget{Limits: limits}}
	read := u.readTar
	if isZip(data) {
		read = u.readZip
	}

	err := read(data)
	if isDamage(err) {
		err = fmt.Errorf("the archive is cut off or damaged (%w)", err)
	}
	if err != nil {
		return nil, fault.Mark(fault.Invalid, err) // all was in memory, so only the data can be at fault
	}
	return New(u.files)
}

func isDamage(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, gzip.ErrChecksum) ||
		errors.Is(err, zip.ErrFormat) ||
		errors.Is(err, zip.ErrChecksum)
}

// An unpacker gathers the entries of one archive.
type unpacker struct {
	budget Budget
	files  []File
}

// add reads one entry. The declared size only serves to refuse the entry early, and to size a buffer.
func (u *unpacker) add(name string, mode fs.FileMode, declaredSize int64, content io.Reader) error {
	clean := path.Clean(name)
	if leavesFolder(clean) {
		return fault.Invalidf("the archive's entry %q would be written outside its folder", name)
	}
	if declaredSize > u.budget.Left() {
		return u.budget.Spend(declaredSize) // which fails, and names the limit
	}

	const largestGuess = 1 << 20
	guess := min(max(declaredSize, 0), largestGuess)
	buf := bytes.NewBuffer(make([]byte, 0, guess+1))
	size, err := io.Copy(buf, io.LimitReader(content, u.budget.Left()+1))
	if err != nil {
		return err
	}

	u.files = append(u.files, File{Path: clean, Mode: mode & (fs.ModeType | fs.ModePerm), Content: buf.Bytes()})
	return u.budget.Spend(size)
}

// leavesFolder reports whether a clean path is absolute, on any system, or leads upwards.
func leavesFolder(clean string) bool {
	hasDrive := len(clean) > 2 && clean[1:3] == ":/"
	return path.IsAbs(clean) || hasDrive || clean == ".." || strings.HasPrefix(clean, "../")
}

func (u *unpacker) readZip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // add refuses such a path, and names it
		return err
	}

	for _, entry := range archive.File {
		if err := u.addZipEntry(entry); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipEntry(entry *zip.File) error {
	const encryptedFlag = 1
	if entry.Flags&encryptedFlag != 0 {
		return fault.Invalidf("the archive's entry %q is encrypted", entry.Name)
	}

	// Some Windows programs write their own separator.
	name := strings.ReplaceAll(entry.Name, `\`, "/")
	mode := entry.Mode()
	if strings.HasSuffix(name, "/") {
		mode |= fs.ModeDir
	}

	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()

	declaredSize := int64(min(entry.UncompressedSize64, 1<<60)) // small enough not to overflow a sum
	return u.add(name, mode, declaredSize, content)
}

func (u *unpacker) readTar(data []byte) error {
	var stream io.Reader = bytes.NewReader(data)
	if isGzip(data) {
		unzipped, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}

		// Headers and padding are not files, and must not be a way round the limit.
		const perFile, perArchive = 4096, 1 << 20
		overhead := int64(u.budget.Limits.Files)*perFile + perArchive
		stream = io.LimitReader(unzipped, u.budget.Left()+overhead)
	}

	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // add refuses such a path, and names it
			return err
		}
		if err := u.addTarEntry(header, archive); err != nil {
			return err
		}
	}

	// A gzip's checksum is checked only when its end is read.
	_, err := io.Copy(io.Discard, stream)
	return err
}

func (u *unpacker) addTarEntry(header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeXGlobalHeader:
		return nil
	case tar.TypeSymlink:
		return u.add(header.Name, linkMode, 0, strings.NewReader(header.Linkname))
	case tar.TypeLink:
		// A hard link names its target from the archive's top. It becomes a relative symbolic link.
		depth := strings.Count(path.Clean(header.Name), "/")
		target := strings.Repeat("../", depth) + header.Linkname
		return u.add(header.Name, linkMode, 0, strings.NewReader(target))
	}
	return u.add(header.Name, header.FileInfo().Mode(), header.Size, content)
}
