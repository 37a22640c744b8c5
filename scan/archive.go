package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

const maxArchiveDepth = 4 // a tar.gz takes two

// archive scans what an archive holds, and reports whether all of it could be read.
func (s *scanner) archive(name, kind string, data []byte, depth int) bool {
	if depth >= maxArchiveDepth {
		s.uninspected(name, "it is an archive nested too deeply in others")
		return true
	}
	var err error
	switch kind {
	case "zip":
		err = s.zip(name, data, depth)
	case "tar":
		err = s.tar(name, data, depth)
	case "bzip2":
		err = s.member(unpackedName(name), bzip2.NewReader(bytes.NewReader(data)), depth)
	default:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
			err = s.member(unpackedName(name), r, depth)
		}
	}
	if err != nil {
		s.uninspected(name, "it is a damaged "+kind+" archive: "+err.Error())
	}
	return err == nil
}

// unpackedName keeps a tar's name, so that its files are "a.tar.gz!file".
func unpackedName(name string) string {
	inner := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if path.Ext(inner) == ".tar" || path.Ext(name) == ".tgz" {
		return name
	}
	return name + "!" + inner
}

// member scans as much of a file as can be read. No declared size is believed.
func (s *scanner) member(name string, r io.Reader, depth int) error {
	data, err := io.ReadAll(io.LimitReader(r, min(maxFileBytes, max(s.maxBytes-s.bytes.Load(), 0))+1))
	if len(data) > maxFileBytes {
		s.bytes.Add(int64(len(data))) // the work was done, and many such must end
	}
	if s.admit(name, int64(len(data))) {
		s.content(name, data, depth+1)
	}
	return err
}

func (s *scanner) memberName(archive, name string) string {
	if escapes(name) {
		s.found(archiveEscape, archive, name)
	}
	return archive + "!" + name
}

func (s *scanner) zip(name string, data []byte, depth int) error {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	var failure error
	for _, f := range r.File {
		if s.exhausted() {
			s.overLimit()
			break
		}
		inner := s.memberName(name, f.Name)
		if f.Flags&1 != 0 {
			s.uninspected(inner, "it is encrypted")
			continue
		}
		content, err := f.Open()
		switch {
		case err != nil:
		case f.Mode().Type() == fs.ModeSymlink:
			target, _ := io.ReadAll(io.LimitReader(content, 4096))
			s.link(inner, f.Name, string(target))
		case !strings.HasSuffix(f.Name, "/"):
			err = s.member(inner, content, depth)
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (s *scanner) tar(name string, data []byte, depth int) error {
	for r := tar.NewReader(bytes.NewReader(data)); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if s.exhausted() {
			s.overLimit()
			return nil
		}
		switch inner := s.memberName(name, h.Name); h.Typeflag {
		case tar.TypeSymlink:
			s.link(inner, h.Name, h.Linkname)
		case tar.TypeLink:
			s.link(inner, ".", h.Linkname)
		case tar.TypeDir:
		default:
			if err := s.member(inner, r, depth); err != nil {
				return err
			}
		}
	}
}
