package client

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// maxSettingsSize is large because Claude Code keeps its history in its settings file.
const maxSettingsSize = 256 << 20

// An Edit is a change to a client's settings file that has not been written yet.
type Edit struct {
	Path string

	before []byte
	after  []byte
	perm   fs.FileMode // for a new file
}

// Changed reports whether there is anything to write.
func (e *Edit) Changed() bool {
	return !bytes.Equal(e.before, e.after)
}

// Apply writes the change. It fails if the file has changed since the edit was planned.
func (e *Edit) Apply() error {
	if !e.Changed() {
		return nil
	}
	return disk.Replace(e.Path, e.before, e.after, e.perm)
}

// A rewrite returns the new text of a settings file.
type rewrite func(src string) (string, error)

// settingsFiles are the two files in which a client keeps one kind of setting.
type settingsFiles struct {
	user    string // a full path, or "" if the user's home is unknown
	project string // relative to the project, with slashes
}

// planEdit reads the user's or the project's file, and returns the edit that a rewrite makes to it.
func (c *Client) planEdit(p Places, inProject bool, files settingsFiles, change rewrite) (*Edit, error) {
	edit := &Edit{Path: files.user, perm: 0o600} // users keep API keys in their own settings
	if inProject {
		if p.Project == "" {
			return nil, errors.New(
				"this folder is in no project; run it inside a git repository, or leave out --project")
		}
		edit = &Edit{Path: filepath.Join(p.Project, filepath.FromSlash(files.project)), perm: 0o644}
	}
	if edit.Path == "" {
		return nil, fmt.Errorf("cannot tell where %s keeps its settings; set HOME", c.Title)
	}

	before, err := disk.ReadFile(edit.Path, maxSettingsSize)
	if err != nil && !disk.IsAbsent(err) {
		return nil, fmt.Errorf("cannot read %s: %w", edit.Path, disk.Cause(err))
	}
	after, err := c.rewriteFile(before, change)
	if err != nil {
		return nil, fmt.Errorf("%s was left as it is: %w; correct it and try again", edit.Path, err)
	}

	edit.before = before
	edit.after = after
	return edit, nil
}

// rewriteFile applies a rewrite to a file's content, keeping its byte order mark and line endings.
func (c *Client) rewriteFile(content []byte, change rewrite) ([]byte, error) {
	if text.IsUTF16(content) {
		return nil, fmt.Errorf("it is saved as UTF-16, and %s reads UTF-8", c.Title)
	}
	src, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	byteOrderMark := content[:len(content)-len(src)]

	crlfCount := strings.Count(src, "\r\n")
	allCRLF := crlfCount > 0 && crlfCount == strings.Count(src, "\n")
	if allCRLF {
		src = strings.ReplaceAll(src, "\r\n", "\n")
	}

	changed, err := change(src)
	if err != nil {
		return nil, err
	}

	if allCRLF {
		changed = strings.ReplaceAll(changed, "\n", "\r\n")
	}
	return slices.Concat(byteOrderMark, []byte(changed)), nil
}
