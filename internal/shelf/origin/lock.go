package origin

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// LockName is the lock's name in a project.
const LockName = "knack.lock"

// A Lock is a project's skills, by name.
type Lock map[string]*Record

// ReadLock reads a knack.lock. It returns an empty lock for a missing file, and refuses a damaged one.
// A blank file only marks a project, unless skills were installed there: then it was cut short.
func ReadLock(path string) (Lock, error) {
	data, err := disk.ReadFile(path, maxLockBytes)
	if disk.IsAbsent(err) {
		return Lock{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}

	src, err := text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s was left as it is: %w", path, err)
	}

	lock, err := parseLock(text.Unix(src))
	if errors.Is(err, errBlank) && !hasInstalled(filepath.Join(filepath.Dir(path), ".agents", "skills")) {
		return Lock{}, nil
	}
	if errors.Is(err, errNewer) {
		return nil, fault.Mark(fault.Invalid, newerVersionError(path))
	}
	if err != nil {
		return nil, fault.Invalidf("%s is damaged, and was left as it is: %w", path, err)
	}
	return lock, nil
}

var errNewer = errors.New("a newer knack wrote it")

var errBlank = errors.New("it is empty, though skills are installed beside it; " +
	"restore it from version control, or delete it and install them from their sources again")

// hasInstalled reports whether any skill in a shelf was installed from a source.
func hasInstalled(shelf string) bool {
	return slices.ContainsFunc(ReceiptNames(shelf), func(name string) bool {
		r, _ := ReadReceipt(shelf, name) // whoever needs it tells of a failure
		return r != nil && r.HasSource()
	})
}

func parseLock(src string) (Lock, error) {
	if line := conflictLine(src); line != 0 {
		const remedy = "keep the entries that you want and delete the markers, or let 'knack install' merge them"
		return nil, fmt.Errorf("line %d has a merge conflict's marker; %s", line, remedy)
	}

	lock, err := decodeLock(src)
	if err != nil && !errors.Is(err, errNewer) && hasRepeatedKeys(src) {
		return decodeUnion(src)
	}
	return lock, err
}

// decodeLock reads a lock that is one YAML document, in which no key comes twice.
func decodeLock(src string) (Lock, error) {
	var file struct {
		Version int
		Skills  Lock
	}
	dec := yaml.NewDecoder(strings.NewReader(src))
	dec.KnownFields(true)
	err := dec.Decode(&file)

	const remedy = "mend it, or restore it from version control"
	switch {
	case errors.Is(err, io.EOF):
		return nil, errBlank
	case file.Version > LatestVersion: // before err, since a newer file may have unknown fields
		return nil, errNewer
	case err != nil:
		return nil, fmt.Errorf("%s; %s", text.Shorten(text.Fold(err.Error()), 200), remedy)
	case file.Version < 1:
		return nil, fmt.Errorf("it has no version; %s", remedy)
	}

	for name, r := range file.Skills {
		if !isValidEntry(name, r) {
			return nil, fmt.Errorf("the entry %.60q lacks a proper name, source, digest or revision; %s", name, remedy)
		}
	}
	if file.Skills == nil {
		return Lock{}, nil
	}
	return file.Skills, nil
}

// conflictLine returns the number of the first line with a merge conflict's marker, or 0.
func conflictLine(src string) int {
	at := regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`).FindStringIndex(src)
	if at == nil {
		return 0
	}
	return 1 + strings.Count(src[:at[0]], "\n")
}

func isValidEntry(name string, r *Record) bool {
	if name == "" || skill.Slug(name) != name || r == nil {
		return false
	}
	if slices.ContainsFunc(r.Needs, func(need string) bool { return need == "" || skill.Slug(need) != need }) {
		return false
	}
	if slices.ContainsFunc(r.Plugins, func(m Membership) bool { return !m.isValid() }) {
		return false
	}
	if r.Patch != nil && !r.Patch.isValid() {
		return false
	}
	if len(r.Adaptations) > 0 && !isDigest(r.SourceRevision) {
		return false
	}
	return r.Source != "" && isDigest(r.Digest) && isDigest(r.Revision)
}

func isDigest(s string) bool {
	_, err := skill.ParseDigest(s)
	return err == nil
}
