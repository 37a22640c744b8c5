package scan

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

type listedFile struct {
	name string // relative to the folder being scanned
	info fs.FileInfo
}

// scanFolder scans every file below the folder root, and reports the links among them.
func (s *scanner) scanFolder(fsys fs.FS, root string) {
	maxEntries := 2*s.maxFiles + 1 // as many folders as files, and the root

	var files []listedFile
	var entries int64
	isClone := false
	walk := func(fullName string, entry fs.DirEntry, err error) error {
		name := fullName
		if root != "." {
			name = path.Clean("./" + strings.TrimPrefix(fullName, root))
		}

		var info fs.FileInfo
		if err == nil && !entry.IsDir() {
			info, err = entry.Info()
		}

		entries++
		switch {
		case s.ctx.Err() != nil:
			return fs.SkipAll
		case entries > maxEntries:
			s.addOverLimit()
			return fs.SkipAll
		case err != nil:
			s.addUnreadable(name, err)
		case entry.IsDir():
		case isGitData(name):
			isClone = true
		case entry.Type() == fs.ModeSymlink:
			target, _ := fs.ReadLink(fsys, fullName) // a link that cannot be read counts as leading outside
			s.reportLink(name, name, target)
		default:
			files = append(files, listedFile{name: name, info: info})
		}
		return nil
	}
	_ = fs.WalkDir(fsys, root, walk) // walk puts every failure in the report

	if isClone {
		s.addFileFinding(gitFolder, ".git", ".git")
	}
	s.scanFiles(fsys, root, files)
}

func (s *scanner) addUnreadable(name string, err error) {
	s.addUninspected(name, "it cannot be read: "+disk.Cause(err).Error())
}

var gitDataPath = compileLazily(
	`^\.git/(objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx|rev))|index)$`)

// isGitData reports whether a file is a clone's index or one of its objects.
func isGitData(name string) bool {
	return strings.HasPrefix(name, ".git/") && gitDataPath().MatchString(name)
}

// reportLink reports a link that has linkPath within its skill or archive. The target
// is never followed: a target inside the skill is scanned in its own place.
func (s *scanner) reportLink(file, linkPath, target string) {
	target = filepath.ToSlash(target)
	isAbsolute := leavesRoot(target) && !strings.HasPrefix(target, "..")

	r := innerLink
	if target == "" || isAbsolute || leavesRoot(path.Join(path.Dir(linkPath), target)) {
		r = outerLink
	}
	s.addFileFinding(r, file, "-> "+target)
}

// leavesRoot reports whether a path is absolute, or climbs out of its folder, on any system.
func leavesRoot(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	hasDrive := len(name) > 1 && name[1] == ':'
	return path.IsAbs(name) || hasDrive || name == ".." || strings.HasPrefix(name, "../")
}

// scanFiles scans files of the folder dir in parallel. It admits them in order first,
// so that a limit always leaves out the same files.
func (s *scanner) scanFiles(fsys fs.FS, dir string, files []listedFile) {
	admitted := files[:0]
	for _, f := range files {
		if !f.info.Mode().IsRegular() {
			s.addUninspected(f.name, "it is not a regular file")
		} else if s.admit(f.name, f.info.Size()) {
			admitted = append(admitted, f)
		}
	}

	parallel.Each(len(admitted), func(i int) {
		if s.ctx.Err() != nil {
			return
		}

		f := admitted[i]
		data, err := readFile(fsys, path.Join(dir, f.name), f.info.Size())
		if err != nil {
			s.addUnreadable(f.name, err)
		}
		s.scanContent(f.name, data, 0)
	})
}

// readFile reads a file that was admitted with the given size. With an error, it also
// returns whatever it could read.
func readFile(fsys fs.FS, name string, size int64) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(f, size+1))
	if err != nil {
		return buf.Bytes(), err
	}
	if n > size {
		return buf.Bytes(), errors.New("it grew during the scan")
	}
	return buf.Bytes(), nil
}
