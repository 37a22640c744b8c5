package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

// maxArchiveDepth is how deeply archives may nest. A tar.gz takes two levels.
const maxArchiveDepth = 4

// scanArchive scans the files in an archive of the named format. It reports false if
// the archive is damaged, in which case the data may be something else.
func (s *scanner) scanArchive(name, formatName string, data []byte, depth int) bool {
	if depth >= maxArchiveDepth {
		s.addUninspected(name, "it is an archive nested too deeply in others")
		return true
	}

	var err error
	switch formatName {
	case zipFormat:
		err = s.scanZip(name, data, depth)
	case tarFormat:
		err = s.scanTar(name, data, depth)
	case bzip2Format:
		err = s.scanMember(decompressedName(name), bzip2.NewReader(bytes.NewReader(data)), depth)
	default:
		err = s.scanGzip(name, data, depth)
	}
	if err != nil {
		s.addUninspected(name, "it is a damaged "+formatName+" archive: "+err.Error())
		return false
	}
	return true
}

func (s *scanner) scanGzip(name string, data []byte, depth int) error {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return s.scanMember(decompressedName(name), r, depth)
}

// decompressedName names the content of a compressed file. A tar keeps the outer
// name, so that its files are "a.tar.gz!file".
func decompressedName(name string) string {
	inner := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if path.Ext(inner) == ".tar" || path.Ext(name) == ".tgz" {
		return name
	}
	return name + "!" + inner
}

// scanMember scans as much of a file in an archive as can be read. It believes no declared size.
func (s *scanner) scanMember(name string, r io.Reader, depth int) error {
	data, err := s.readWithinLimits(r)
	if len(data) > maxFileBytes {
		// admit does not count a file this large. But the work of unpacking it is done,
		// and an archive of many such files must reach the limit.
		s.byteCount.Add(int64(len(data)))
	}

	if s.admit(name, int64(len(data))) {
		s.scanContent(name, data, depth+1)
	}
	return err
}

// checkMemberName reports a member that would be unpacked outside its archive's folder.
// It returns the name that the member has in a report.
func (s *scanner) checkMemberName(archive, member string) string {
	if leavesRoot(member) {
		s.addFileFinding(archiveEscape, archive, member)
	}
	return archive + "!" + member
}

// scanZip goes on after a damaged member, and returns the first error.
func (s *scanner) scanZip(name string, data []byte, depth int) error {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}

	var firstErr error
	for _, f := range r.File {
		if s.exhausted() {
			s.addOverLimit()
			break
		}

		err := s.scanZipMember(s.checkMemberName(name, f.Name), f, depth)
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func (s *scanner) scanZipMember(name string, f *zip.File, depth int) error {
	const (
		encryptedFlag = 0x1
		maxLinkTarget = 4096
	)

	if f.Flags&encryptedFlag != 0 {
		s.addUninspected(name, "it is encrypted")
		return nil
	}

	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()

	if f.Mode().Type() == fs.ModeSymlink {
		target, _ := io.ReadAll(io.LimitReader(content, maxLinkTarget)) // what could be read is judged
		s.reportLink(name, f.Name, string(target))
		return nil
	}
	if strings.HasSuffix(f.Name, "/") {
		return nil
	}
	return s.scanMember(name, content, depth)
}

func (s *scanner) scanTar(name string, data []byte, depth int) error {
	r := tar.NewReader(bytes.NewReader(data))
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if s.exhausted() {
			s.addOverLimit()
			return nil
		}

		member := s.checkMemberName(name, header.Name)
		switch header.Typeflag {
		case tar.TypeSymlink:
			s.reportLink(member, header.Name, header.Linkname)
		case tar.TypeLink: // a hard link's target is relative to the archive's root
			s.reportLink(member, ".", header.Linkname)
		case tar.TypeDir:
		default:
			if err := s.scanMember(member, r, depth); err != nil {
				return err
			}
		}
	}
}
