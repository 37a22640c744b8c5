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

const (
	// ServerName is knack's in a client's settings.
	ServerName = "knack"
	// Claude Code keeps its history in the same file, so it can be large.
	maxSettingsSize = 256 << 20
)

// A Server is how a client starts knack.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// An Edit is a change to a client's settings that has not been written yet.
type Edit struct {
	Path     string
	old, new []byte
	perm     fs.FileMode
}

// Changed reports whether there is anything to write.
func (e *Edit) Changed() bool { return !bytes.Equal(e.old, e.new) }

// Apply writes the change, unless the file has changed since it was read.
func (e *Edit) Apply() error {
	if !e.Changed() {
		return nil
	}
	return disk.Replace(e.Path, e.old, e.new, e.perm)
}

// Connect plans to put a server in the client's settings, the user's or the
// project's, or with a nil server to take knack out. All else in the file stays
// as it is, other fields of knack's own entry included, and flags that the user
// gave that entry are added to server.
func (c *Client) Connect(p Places, inProject bool, server *Server) (*Edit, error) {
	return c.plan(p, inProject, c.userSettings(p), c.projectSettings, c.putting(server))
}

// Connected reports whether the user's settings or the project's have knack, as far as they can be read.
func (c *Client) Connected(p Places) bool {
	return slices.ContainsFunc([]bool{false, true}, func(inProject bool) bool {
		removal, err := c.Connect(p, inProject, nil)
		return err == nil && removal.Changed()
	})
}

func (c *Client) putting(server *Server) func(string) (string, error) {
	change := editJSON
	if isTOML(c.projectSettings) {
		change = editTOML
	}
	return func(src string) (string, error) { return change(src, c.serversKey, server) }
}

// plan makes an edit of the user's file, or of the project's.
func (c *Client) plan(p Places, inProject bool, users, projects string, change func(string) (string, error)) (*Edit, error) {
	e := &Edit{Path: users, perm: 0o600} // users keep keys in these
	if inProject {
		if p.Project == "" {
			return nil, errors.New("this folder is in no project; run it inside a git repository, or leave out --project")
		}
		e.Path, e.perm = filepath.Join(p.Project, filepath.FromSlash(projects)), 0o644
	}
	if e.Path == "" {
		return nil, fmt.Errorf("cannot tell where %s keeps its settings; set HOME", c.Title)
	}
	var err error
	if e.old, err = disk.ReadFile(e.Path, maxSettingsSize); err != nil && !disk.IsAbsent(err) {
		return nil, fmt.Errorf("cannot read %s: %w", e.Path, disk.Cause(err))
	}
	if e.new, err = c.edit(e.old, change); err != nil {
		return nil, fmt.Errorf("%s was left as it is: %w; correct it and try again", e.Path, err)
	}
	return e, nil
}

// edit changes a file's content, keeping its byte-order mark and line ends.
func (c *Client) edit(old []byte, change func(string) (string, error)) ([]byte, error) {
	if text.IsUTF16(old) {
		return nil, fmt.Errorf("it is saved as UTF-16, and %s reads UTF-8", c.Title)
	}
	src, err := text.Decode(old)
	if err != nil {
		return nil, err
	}

	mark := old[:len(old)-len(src)]
	allCRLF := strings.Contains(src, "\r\n") && strings.Count(src, "\r\n") == strings.Count(src, "\n")
	if allCRLF {
		src = strings.ReplaceAll(src, "\r\n", "\n")
	}
	out, err := change(src)
	if allCRLF {
		out = strings.ReplaceAll(out, "\n", "\r\n")
	}
	return slices.Concat(mark, []byte(out)), err
}
