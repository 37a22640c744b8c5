package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
)

const maxFileBytes = 64 << 20

type listedFile struct {
	name string
	info fs.FileInfo
}

func (s *scanner) folder(fsys fs.FS, top string) {
	var files []listedFile
	seen, cloned := int64(0), false
	_ = fs.WalkDir(fsys, top, func(full string, d fs.DirEntry, err error) error { // the function returns no failure
		name := full
		if top != "." {
			name = path.Clean("./" + strings.TrimPrefix(full, top))
		}
		var info fs.FileInfo
		if err == nil && !d.IsDir() {
			info, err = d.Info()
		}
		switch seen++; {
		case s.ctx.Err() != nil:
			return fs.SkipAll
		case seen > 2*s.maxFiles+1: // as many folders as files
			s.overLimit()
			return fs.SkipAll
		case err != nil:
			s.uninspected(name, "it cannot be read: "+disk.Cause(err).Error())
		case !d.IsDir() && isGitData(name):
			cloned = true
		case d.Type() == fs.ModeSymlink:
			target, _ := fs.ReadLink(fsys, full) // a link that cannot be read leads who knows where
			s.link(name, name, target)
		case !d.IsDir():
			files = append(files, listedFile{name, info})
		}
		return nil
	})
	if cloned {
		s.found(gitFolder, ".git", ".git")
	}
	s.files(fsys, top, files)
}

var gitData = compiled(`^\.git/(objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx|rev))|index)$`)

// isGitData reports whether a file is one of a clone's own binary records.
func isGitData(name string) bool {
	return strings.HasPrefix(name, ".git/") && gitData().MatchString(name)
}

// link reports one at a path within its skill or archive. What one that stays
// inside leads to is scanned in its own place.
func (s *scanner) link(file, within, target string) {
	target = filepath.ToSlash(target)
	r := innerLink
	if target == "" || escapes(target) && !strings.HasPrefix(target, "..") || escapes(path.Join(path.Dir(within), target)) {
		r = outerLink
	}
	s.found(r, file, "-> "+target)
}

func escapes(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../") || len(name) > 1 && name[1] == ':'
}

// files admits in order, so that a limit always leaves out the same ones.
func (s *scanner) files(fsys fs.FS, dir string, files []listedFile) {
	admitted := files[:0]
	for _, f := range files {
		if !f.info.Mode().IsRegular() {
			s.uninspected(f.name, "it is not a regular file")
		} else if s.admit(f.name, f.info.Size()) {
			admitted = append(admitted, f)
		}
	}
	parallel.Each(len(admitted), func(i int) {
		f := admitted[i]
		if s.ctx.Err() != nil {
			return
		}
		data, err := readFile(fsys, path.Join(dir, f.name), f.info.Size())
		if err != nil {
			s.uninspected(f.name, "it cannot be read: "+disk.Cause(err).Error())
		}
		s.content(f.name, data, 0)
	})
}

func readFile(fsys fs.FS, name string, size int64) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err = buf.ReadFrom(io.LimitReader(f, size+1)); err == nil && int64(buf.Len()) > size {
		err = errors.New("it grew during the scan")
	}
	return buf.Bytes(), err
}

// admit counts a file against the limits, and reports whether it is within them.
func (s *scanner) admit(name string, size int64) bool {
	if size > maxFileBytes {
		s.uninspected(name, "it is over the limit of "+text.Size(maxFileBytes)+" for one file")
		return false
	}
	if count, bytes := s.count.Add(1), s.bytes.Add(size); count > s.maxFiles || bytes > s.maxBytes {
		s.overLimit()
		return false
	}
	return true
}

func (s *scanner) exhausted() bool {
	return s.count.Load() > s.maxFiles || s.bytes.Load() > s.maxBytes || s.ctx.Err() != nil
}

func (s *scanner) overLimit() {
	s.uninspected(".", fmt.Sprintf("the rest is past the limits of %s and %s (limits.files, limits.skill_bytes)",
		text.Count(int(s.maxFiles), "file"), text.Size(s.maxBytes)))
}
