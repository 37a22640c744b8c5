package origin

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// ContentLogName is the content log's name in knack's home.
const ContentLogName = "third-party.log"

const maxContentLogBytes = 1 << 30

// A ContentLog remembers the text of every third-party skill that has been on this machine, so that a
// copy in any folder is still known as a third party's. It is a file apart from the database, because
// losing the database must not raise trust. It only grows, and several processes may append at once.
//
// A nil ContentLog, or one without a path, records nothing. It is safe for concurrent use.
type ContentLog struct {
	path string

	mu       sync.Mutex
	file     fs.FileInfo // as it was before contents were read
	contents *Contents
}

// NewContentLog returns the log at a path, which need not exist.
func NewContentLog(path string) *ContentLog {
	return &ContentLog{path: path}
}

// Path returns the log's file, or "" if it records nothing.
func (l *ContentLog) Path() string {
	if l == nil {
		return ""
	}
	return l.path
}

// IsWritable reports whether the log's folder exists already, and the log can be written in it.
func (l *ContentLog) IsWritable() bool {
	if l.Path() == "" {
		return false
	}

	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return false
	}
	return f.Close() == nil
}

// A Sighting is a third party's text, with the time since which it has been on this machine.
type Sighting struct {
	Skill *skill.Skill
	Since time.Time
}

// Add records texts durably. Since must be no later than the writing of their files: a document that
// is older is taken for the author's original. The zero time makes every document with the text a copy.
func (l *ContentLog) Add(since time.Time, skills ...*skill.Skill) error {
	sightings := make([]Sighting, len(skills))
	for i, s := range skills {
		sightings[i] = Sighting{Skill: s, Since: since}
	}
	return l.AddSightings(sightings)
}

// AddSightings is Add for texts that each have their own time.
func (l *ContentLog) AddSightings(sightings []Sighting) error {
	var lines []byte
	now := time.Now()
	for _, sighting := range sightings {
		lines = newContentRecord(sighting, now).appendLine(lines)
	}
	return l.append(lines)
}

// MarkReplayed records that the log has all that history knows.
func (l *ContentLog) MarkReplayed() error {
	return l.append([]byte(replayedLine + "\n"))
}

// Merge adds the lines that only another log has, such as a backup's.
func (l *ContentLog) Merge(otherPath string) error {
	other, err := disk.ReadFile(otherPath, maxContentLogBytes)
	if err != nil {
		return err
	}
	own, err := disk.ReadFile(l.Path(), maxContentLogBytes)
	if err != nil && !disk.IsAbsent(err) {
		return fmt.Errorf("cannot read %s: %w", l.Path(), disk.Cause(err))
	}

	known := map[string]bool{}
	for line := range bytes.Lines(own) {
		known[string(line)] = true
	}
	var lines []byte
	for line := range bytes.Lines(other) {
		if !known[string(line)] {
			lines = append(lines, line...)
		}
	}
	return l.append(lines)
}

func (l *ContentLog) append(lines []byte) error {
	if l.Path() == "" || len(lines) == 0 {
		return nil
	}

	err := appendDurably(l.path, lines)
	if err != nil {
		return fmt.Errorf("cannot record third-party content in %s: %w", l.path, disk.Cause(err))
	}
	return nil
}

func appendDurably(path string, lines []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}

	// The first line end closes any line that a crash left unfinished.
	_, err = f.Write(append([]byte{'\n'}, lines...))
	return errors.Join(err, f.Sync(), f.Close())
}

// Has reports whether a skill's text is a third party's, whenever its file was written.
func (l *ContentLog) Has(s *skill.Skill) bool {
	contents, _ := l.Contents() // doctor tells of a log that cannot be read
	return contents.HasCopy(s, neverOriginal)
}

// Contents returns the log as it is now: the same pointer for as long as the file is unchanged, and
// nil if there is no file.
func (l *ContentLog) Contents() (*Contents, error) {
	if l.Path() == "" {
		return nil, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	// The file only grows, so its size tells of a change even within one tick of the clock.
	file, err := os.Stat(l.path)
	if err == nil && l.file != nil && os.SameFile(file, l.file) && file.Size() == l.file.Size() {
		return l.contents, nil
	}

	data, err := disk.ReadFile(l.path, maxContentLogBytes)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", l.path, disk.Cause(err))
	}

	l.file = file
	l.contents = newContents(bytes.Count(data, []byte{'\n'}))
	for line := range bytes.Lines(data) {
		l.contents.addLine(bytes.TrimSpace(line))
	}
	return l.contents, nil
}
