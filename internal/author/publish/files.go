package publish

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// An Action is what a release does to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// A File is one that a release writes.
type File struct {
	Path   string `json:"path"` // from the repository's root, with slashes
	Action Action `json:"action"`

	content []byte
}

// A filePlan collects all of a release's files before any is written, so that a refusal leaves none behind.
// It cannot reach outside the repository, even through a link.
type filePlan struct {
	root    *os.Root
	planned []File
}

// read returns nil for a file that is not there.
func (p *filePlan) read(name string) ([]byte, error) {
	data, err := p.root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, disk.Cause(err))
	}
	return data, nil
}

// readText returns a file as UTF-8 with LF line ends, and "" if it is not there.
func (p *filePlan) readText(name string) (string, error) {
	data, err := p.read(name)
	if err != nil {
		return "", err
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	return text.Unix(decoded), nil
}

// readJSON returns a file that holds a JSON object, and nil if it is blank or not there.
func (p *filePlan) readJSON(name string) ([]byte, error) {
	src, err := p.readText(name)
	if err != nil || strings.TrimSpace(src) == "" {
		return nil, err
	}

	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(src), &object); err != nil {
		return nil, fault.Invalidf("%s is not a JSON object (%v); mend it, or delete it", name, err)
	}
	return []byte(src), nil
}

func (p *filePlan) exists(name string) bool {
	_, err := p.root.Stat(name)
	return err == nil
}

// planText takes a file that git checked out with CRLF for the same file.
func (p *filePlan) planText(name, content string) error {
	old, err := p.read(name)
	if err != nil {
		return err
	}
	if text.Unix(string(old)) == content {
		return p.plan(name, old)
	}
	return p.plan(name, []byte(content))
}

func (p *filePlan) plan(name string, content []byte) error {
	old, err := p.read(name)
	if err != nil {
		return err
	}

	file := File{Path: name, Action: Updated, content: content}
	switch {
	case old == nil:
		file.Action = Created
	case bytes.Equal(old, content):
		file.Action = Unchanged
	}
	p.planned = append(p.planned, file)
	return nil
}

func (p *filePlan) planRemoval(name string) {
	if p.exists(name) {
		p.planned = append(p.planned, File{Path: name, Action: Removed})
	}
}

func (p *filePlan) paths() []string {
	paths := make([]string, len(p.planned))
	for i, file := range p.planned {
		paths[i] = file.Path
	}
	return paths
}

func (p *filePlan) changesAnything() bool {
	return slices.ContainsFunc(p.planned, func(file File) bool { return file.Action != Unchanged })
}

func (p *filePlan) write() error {
	for _, file := range p.planned {
		if err := p.writeOne(file); err != nil {
			return fmt.Errorf("cannot write %s: %w", file.Path, disk.Cause(err))
		}
	}
	return nil
}

func (p *filePlan) writeOne(file File) error {
	switch file.Action {
	case Unchanged:
		return nil
	case Removed:
		return p.root.Remove(file.Path)
	}

	if err := p.root.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
		return err
	}
	old, err := p.read(file.Path)
	if err != nil {
		return err
	}
	return disk.Replace(disk.Under(p.root.Name(), file.Path), old, file.content, 0o644)
}
