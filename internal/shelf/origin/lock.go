package origin

import (
	"errors"
	"fmt"
	"io"
	"maps"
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

const (
	// LockName is the lock's name in a project.
	LockName    = "knack.lock"
	lockVersion = 1
	lockHeading = "# Written by knack. Commit it: 'knack install' restores exactly these files.\n"
)

// A Lock is a project's skills, by name.
type Lock map[string]*Record

// ReadLock returns an empty lock for a missing file, and refuses a damaged one. A blank
// file only marks a project, unless skills were installed there: then it was cut short.
func ReadLock(path string) (Lock, error) {
	data, err := disk.ReadFile(path, 64<<20)
	if disk.IsAbsent(err) {
		return Lock{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	src, err := text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	lock, err := parseLock(text.Unix(src))
	if errors.Is(err, errBlank) && !hasInstalled(filepath.Join(filepath.Dir(path), ".agents", "skills")) {
		return Lock{}, nil
	} else if err != nil {
		return nil, fault.Invalidf("%s is damaged, and was left as it is: %w", path, err)
	}
	return lock, nil
}

var errBlank = errors.New("it is empty, though skills are installed beside it; restore it from version control, or delete it and install them from their sources again")

func hasInstalled(shelf string) bool {
	return slices.ContainsFunc(ReceiptNames(shelf), func(name string) bool {
		r, _ := ReadReceipt(shelf, name) // whoever needs it tells of a failure
		return r != nil && r.HasSource()
	})
}

func parseLock(src string) (Lock, error) {
	if at := regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`).FindStringIndex(src); at != nil {
		return nil, fmt.Errorf("line %d has a merge conflict's marker; keep the entries that you want, and delete the markers", 1+strings.Count(src[:at[0]], "\n"))
	}
	const mend = "; mend it, or restore it from version control"
	var file struct {
		Version int
		Skills  Lock
	}
	dec := yaml.NewDecoder(strings.NewReader(src))
	dec.KnownFields(true)
	switch err := dec.Decode(&file); {
	case errors.Is(err, io.EOF):
		return nil, errBlank
	case file.Version > lockVersion:
		return nil, errors.New("a newer knack wrote it; upgrade knack")
	case err != nil:
		return nil, errors.New(text.Shorten(text.Fold(err.Error()), 200) + mend)
	case file.Version != lockVersion:
		return nil, errors.New("it has no version" + mend)
	}
	for name, r := range file.Skills {
		if name == "" || skill.Slug(name) != name || r == nil || r.Source == "" || !isDigest(r.Digest) || !isDigest(r.Revision) {
			return nil, fmt.Errorf("the entry %.60q lacks a proper name, source, digest or revision%s", name, mend)
		}
	}
	if file.Skills == nil {
		return Lock{}, nil
	}
	return file.Skills, nil
}

func isDigest(s string) bool {
	_, err := skill.ParseDigest(s)
	return err == nil
}

// Write stores the lock durably. Entries are sorted and set apart, so that edits
// to different skills merge cleanly.
func (l Lock) Write(path, scratch string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%sversion: %d\nskills:\n", lockHeading, lockVersion)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		var entry strings.Builder
		enc := yaml.NewEncoder(&entry)
		enc.SetIndent(2)
		if err := errors.Join(enc.Encode(Lock{name: l[name]}), enc.Close()); err != nil {
			return err
		}
		b.WriteByte('\n')
		for line := range strings.Lines(entry.String()) {
			b.WriteString("  " + line)
		}
	}
	return disk.WriteDurably(path, scratch, []byte(b.String()), 0o644)
}
