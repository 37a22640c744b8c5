package shelf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf/origin"
)

// The names of the shelves that lie in the database.
const (
	registryPrefix  = "registry:"
	SystemName      = registryPrefix + "system"
	CommonsName     = registryPrefix + "commons"
	OwnPrefix       = registryPrefix + "agents/"     // followed by the agent's ID
	WorkspacePrefix = registryPrefix + "workspaces/" // followed by the agent's ID
)

// A Kind says whose a shelf is, which decides who may write it.
type Kind int

// The kinds of shelf.
const (
	Elsewhere Kind = iota // a folder that knack has no part for, unless a person names it
	Own                   // one agent's
	Project               // the .agents/skills of a project or of one of its packages, beside its knack.lock
	Commons               // read by every agent
	System                // the registered skills, which can be assigned
	Workspace             // the mirror of what an agent keeps in its sandbox
)

// A Ref names a shelf that can be written. Only [Locations] makes one, so a Ref cannot claim
// another kind than its location has.
type Ref struct {
	kind     Kind
	agent    string
	location string
	lockFile string
}

// SystemRef returns the shelf of registered skills.
func SystemRef() Ref { return Ref{kind: System, location: SystemName} }

// Kind returns whose the shelf is.
func (r Ref) Kind() Kind { return r.kind }

// Agent returns the agent of an Own or Workspace shelf, and otherwise "".
func (r Ref) Agent() string { return r.agent }

// Location returns the shelf's folder, or its name in the database. History stores it.
func (r Ref) Location() string { return r.location }

// LockFile returns the path of a project's knack.lock, and "" for any other shelf.
func (r Ref) LockFile() string { return r.lockFile }

// IsFolder reports whether the location is a folder on this machine.
func (r Ref) IsFolder() bool { return !InRegistry(r.location) }

// InRegistry reports whether a location is the name of a shelf in the database.
func InRegistry(location string) bool { return strings.HasPrefix(location, registryPrefix) }

// Locations say where one installation keeps each kind of shelf.
type Locations struct {
	// Home is knack's home, whose agents/ID/skills are the agents' own folders. It may be "".
	Home string
	// UserAgent is the agent that owns UserFolders, which are the user's own.
	UserAgent   string
	UserFolders []string
	Commons     string
	// CommonsIsOwn says that agents have no shelves of their own, and save into the commons.
	CommonsIsOwn bool
	// ProjectRoot returns the current project's folder, or "". It may be nil.
	ProjectRoot func() string
	// InProject reports whether a folder is the current project's root, or one of its packages. It may be nil.
	InProject func(dir string) bool
}

// At returns the shelf at a folder, or with a name in the database.
func (l Locations) At(location string) Ref {
	ref := Ref{location: location}
	switch {
	case location == "":
	case location == SystemName:
		ref.kind = System
	case location == l.Commons || location == CommonsName:
		ref.kind = Commons
	case strings.HasPrefix(location, OwnPrefix):
		ref.kind = Own
		ref.agent = strings.TrimPrefix(location, OwnPrefix)
	case strings.HasPrefix(location, WorkspacePrefix):
		ref.kind = Workspace
		ref.agent = strings.TrimPrefix(location, WorkspacePrefix)
	case l.agentOf(location) != "":
		ref.kind = Own
		ref.agent = l.agentOf(location)
	case l.isProject(location):
		ref.kind = Project
		ref.lockFile = filepath.Join(packageOf(location), origin.LockName)
	case slices.Contains(l.UserFolders, location):
		ref.kind = Own
		ref.agent = l.UserAgent
	}
	return ref
}

// Recorded returns the shelf of an entry of history, which may be another project's.
func (l Locations) Recorded(location, lockFile string) Ref {
	if lockFile != "" {
		return Ref{kind: Project, location: location, lockFile: lockFile}
	}
	return l.At(location)
}

// IsCommons reports whether a shelf is the commons, or a folder that a link or a setting has made the same.
func (l Locations) IsCommons(ref Ref) bool {
	if ref.kind == Commons {
		return true
	}
	if !ref.IsFolder() {
		return false
	}

	// A folder that does not exist has no FileInfo, and is then the same as no other.
	folder, _ := os.Stat(ref.location)
	commons, _ := os.Stat(l.Commons)
	return os.SameFile(folder, commons)
}

// agentOf returns the agent whose own folder in the home a location is, or "".
func (l Locations) agentOf(location string) string {
	agent := filepath.Base(filepath.Dir(location))
	if l.Home == "" || location != filepath.Join(l.Home, "agents", agent, "skills") {
		return ""
	}
	return agent
}

func (l Locations) isProject(location string) bool {
	// Finding the project reads the disk, so the folder's name is checked first.
	pkg := packageOf(location)
	return l.InProject != nil && location == filepath.Join(pkg, ".agents", "skills") && l.InProject(pkg)
}

// packageOf returns the folder that holds a .agents/skills.
func packageOf(location string) string { return filepath.Dir(filepath.Dir(location)) }
