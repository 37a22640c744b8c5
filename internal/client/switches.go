package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// This file is about the clients' own settings that turn a skill off.

// The values of a [Mark] that knack writes. A client may know others.
const (
	Off = "off"
	On  = "on"
)

// A Mark is what a client's settings say of one skill.
type Mark struct {
	// Name is what the client calls the skill. Path, the skill's document, may take its place.
	Name  string `json:"name,omitempty"`
	Path  string `json:"path,omitempty"`
	Value string `json:"value"`
}

// A Copy is a skill in a folder that a client reads.
type Copy struct {
	Folder   string // its folder's name
	Declared string // its name, spelled as in its header
	Document string // with every link followed
}

// A switching is how a client is told to pass over a skill.
type switching struct {
	format switchFormat
	// namesByFolder says that the client calls a skill by its folder, whatever the header says.
	namesByFolder bool

	user   string // the user's file, which starts with "~/"
	shared string // a project's file that a team commits; may be ""
	local  string // a project's file that is one person's, and beats the others; may be ""
}

// A switchFormat reads and edits the marks in one kind of settings file.
type switchFormat interface {
	// marks returns all marks. Of several for one skill, the last counts.
	marks(src string) ([]Mark, error)
	// put makes a mark count.
	put(src string, mark Mark) (string, error)
	// takeBack reverses put. Replaced is the value that counted before, or "".
	takeBack(src string, mark Mark, replaced string) (string, error)
}

// A SwitchFile is a settings file that marks can go in.
type SwitchFile struct {
	Path string `json:"path"`
	// Project is the root of the project that the file is in, or "" if the file is the user's.
	Project string `json:"project,omitempty"`
	// IsShared says that a team would commit the file.
	IsShared bool `json:"shared,omitempty"`
}

// ErrNoSwitch is a client that has no setting with which to turn a skill off.
var ErrNoSwitch = errors.New("knack knows no setting of it that turns a skill off")

// ErrNoProjectSwitch is a client that can turn one of the user's own skills off only in all projects at once.
var ErrNoProjectSwitch = errors.New("it can turn off your own skills only everywhere, with -g")

// PlanMarks returns the file and the marks that give copies of a skill a value, in a project or for "" everywhere.
// With ErrNoProjectSwitch it still returns the marks for those copies that can have one.
func (c *Client) PlanMarks(p Places, project string, copies []Copy, value string) (SwitchFile, []Mark, error) {
	s := c.switching
	if s == nil {
		return SwitchFile{}, nil, ErrNoSwitch
	}
	user := SwitchFile{Path: c.Path(p, s.user)}

	switch {
	case project == "":
		return user, s.marksByName(copies, value), nil
	case s.local != "":
		file := SwitchFile{Path: disk.Under(c.settingsFolder(p), s.local), Project: project}
		return file, s.marksByName(copies, value), nil
	case value != Off:
		return SwitchFile{}, nil, errors.New("it cannot make an exception for one project")
	case s.shared != "":
		file := SwitchFile{Path: disk.Under(c.settingsFolder(p), s.shared), Project: project, IsShared: true}
		return file, s.marksByName(copies, value), nil
	}

	// The client reads marks only from the user's file, where a path confines one to a project.
	var marks []Mark
	var err error
	for _, found := range copies {
		if disk.IsWithin(project, found.Document) {
			marks = append(marks, Mark{Path: found.Document, Value: value})
		} else {
			err = ErrNoProjectSwitch
		}
	}
	return user, marks, err
}

func (s *switching) marksByName(copies []Copy, value string) []Mark {
	marks := make([]Mark, len(copies))
	for i, found := range copies {
		marks[i] = Mark{Name: s.nameOf(found), Value: value}
	}
	return marks
}

func (s *switching) nameOf(found Copy) string {
	if s.namesByFolder {
		return found.Folder
	}
	return found.Declared
}

// A MarkChange puts a mark in a file, or takes it back.
type MarkChange struct {
	Mark
	TakeBack bool
	// Replaced is the value that counted before the mark was put. [Client.EditMarks] sets it for a new mark.
	Replaced string
}

// EditMarks plans changes to the marks in a file, in order. All else in the file stays as it is, and so does a mark
// that somebody has changed since it was put.
func (c *Client) EditMarks(file SwitchFile, changes []*MarkChange) (*Edit, error) {
	if c.switching == nil {
		return nil, ErrNoSwitch
	}
	format := c.switching.format

	return c.planEdit(Places{}, false, settingsFiles{user: file.Path}, func(src string) (string, error) {
		for _, change := range changes {
			var err error
			src, err = change.apply(format, src)
			if err != nil {
				return "", err
			}
		}
		return src, nil
	})
}

func (change *MarkChange) apply(format switchFormat, src string) (string, error) {
	if change.TakeBack {
		return format.takeBack(src, change.Mark, change.Replaced)
	}

	marks, err := format.marks(src)
	if err != nil {
		return "", err
	}
	change.Replaced = valueFor(marks, change.Mark)
	if change.Replaced == change.Value {
		return src, nil
	}
	return format.put(src, change.Mark)
}

// valueFor returns the value of the last mark that has the name or the path of another, or "".
func valueFor(marks []Mark, wanted Mark) string {
	for _, mark := range slices.Backward(marks) {
		if mark.Name != "" && mark.Name == wanted.Name || mark.Path != "" && mark.Path == wanted.Path {
			return mark.Value
		}
	}
	return ""
}

// Marks are what all of a client's settings files say of skills in one place.
type Marks struct {
	switching *switching
	files     []markedFile // the one that counts most first
}

type markedFile struct {
	path  string
	marks []Mark
}

// ReadMarks reads the client's settings. A file that cannot be read turns nothing off.
func (c *Client) ReadMarks(p Places) Marks {
	s := c.switching
	all := Marks{switching: s}
	if s == nil {
		return all
	}

	var paths []string
	for _, relative := range []string{s.local, s.shared} {
		if relative != "" && p.Project != "" {
			paths = append(paths, disk.Under(c.settingsFolder(p), relative))
		}
	}
	for _, path := range append(paths, c.Path(p, s.user)) {
		marks, err := s.read(path)
		if err == nil {
			all.files = append(all.files, markedFile{path: path, marks: marks})
		}
	}
	return all
}

func (s *switching) read(path string) ([]Mark, error) {
	content, err := disk.ReadFile(path, maxSettingsSize)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	src, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	return s.format.marks(src)
}

// TurnOff returns a file that turns off a copy, if every copy is turned off, and otherwise "".
func (m Marks) TurnOff(copies ...Copy) (file string) {
	for _, found := range copies {
		file = m.turnOff(found)
		if file == "" {
			break
		}
	}
	return file
}

func (m Marks) turnOff(found Copy) string {
	for _, f := range m.files {
		value := valueFor(f.marks, Mark{Name: m.switching.nameOf(found), Path: found.Document})
		if value == Off {
			return f.path
		}
		if value != "" {
			break
		}
	}
	return ""
}

// IsEmpty reports whether the settings mention no skill.
func (m Marks) IsEmpty() bool {
	return !slices.ContainsFunc(m.files, func(f markedFile) bool { return len(f.marks) > 0 })
}

// HasSwitch reports whether a settings file can turn a skill off for the client.
func (c *Client) HasSwitch() bool { return c.switching != nil }

// settingsFolder returns the folder in which the client looks for a project's settings, or "".
func (c *Client) settingsFolder(p Places) string {
	if c.searchesAbove || p.Project == "" {
		return disk.RealPath(p.Project)
	}
	return disk.RealPath(p.WorkDir)
}

// HasOwnFolders reports whether the client does not read .agents/skills, so that a skill in its folders was put
// there for it.
func (c *Client) HasOwnFolders() bool { return !slices.Contains(c.projectDirs, ".agents/skills") }
