package stack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// A Scope is the value of skills.scope, which says whether agents read and write the commons.
type Scope string

// The scopes.
const (
	Scoped  Scope = "scoped"  // an agent has only its own skills
	Layered Scope = "layered" // it also reads the commons
	Shared  Scope = "shared"  // it reads and writes the commons, and has no skills of its own
)

// Folders say where one installation keeps each agent's skills. A "folder" may also be the name of
// a shelf in the database. A folder that cannot be known, as for want of a home, is "".
type Folders struct {
	Home     string // knack's home
	UserHome string // what "~" means
	WorkDir  string // where the search for a project starts

	UserSkills string   // skills.dir
	Extra      []string // skills.extra_dirs
	Commons    string
	Scope      Scope

	// Discover says that the project's, the user's and the commons' folders are read.
	Discover bool
	// AgentsSave gives each agent a folder in the home even without Discover.
	AgentsSave bool
	// Serving says that the agents are on other machines.
	Serving bool
	// InDatabase says that the agents' own skills lie in a database server.
	InDatabase bool
}

// Library returns the user's folder that no client reads by itself.
func (f *Folders) Library() string { return disk.Under(f.Home, "library") }

// Private returns the folders that are read as an agent's own. The agent writes the first.
func (f *Folders) Private(agent string) []string {
	if f.InDatabase {
		return []string{registry.Private(agent)}
	}
	if agent != catalog.DefaultAgent {
		return []string{f.inHome(agent)}
	}
	standard := []string{f.UserSkills, f.Library(), f.claudeSkills()}
	return append(standard, f.Extra...)
}

// claudeSkills returns Claude Code's folder of the user's skills, which a variable may have moved.
func (f *Folders) claudeSkills() string { return client.Places{UserHome: f.UserHome}.ClaudeSkills() }

// Own returns the folders that only the user fills: those of the default agent, and each client's in the home.
func (f *Folders) Own() shelf.OwnFolders {
	dirs := append([]string{f.UserSkills, f.Library()}, f.Extra...)
	for _, c := range client.All {
		dirs = append(dirs, c.UserSkillDirs(client.Places{UserHome: f.UserHome})...)
	}
	return shelf.OwnFolders{UserHome: f.UserHome, Dirs: dirs}
}

func (f *Folders) inHome(agent string) string { return disk.Under(f.Home, "agents", agent, "skills") }

// Saving returns the folders in which an agent may save skills, or nil. A new skill goes in the first.
func (f *Folders) Saving(agent string) []string {
	if f.Home == "" {
		return nil
	}
	if !f.Discover {
		if f.AgentsSave {
			return []string{f.inHome(agent)}
		}
		return nil
	}

	var dirs []string
	for _, to := range []Destination{Private, InLibrary} {
		dir, err := f.Writable(agent, to)
		if err == nil {
			dirs = append(dirs, dir)
		}
	}
	return slices.Compact(dirs)
}

// Curated returns the folders that the curator looks after for an agent: the one that the agent
// saves in, if any, and then the commons, if the agent reads that as well.
func (f *Folders) Curated(agent string) []string {
	var dirs []string
	saving := f.Saving(agent)
	if len(saving) > 0 {
		dirs = append(dirs, saving[0])
	}
	if f.Discover && f.Scope == Layered && f.Commons != "" {
		dirs = append(dirs, f.Commons)
	}
	return slices.Compact(dirs)
}

// A Destination is where a person wants a new skill.
type Destination int

// The destinations.
const (
	Nearest   Destination = iota // beside the nearest lock or at the project's root, else Private
	Private                      // the agent's own folder
	InLibrary                    // the folder that only knack reads
)

// Writable returns the folder in which an agent's new skill goes.
func (f *Folders) Writable(agent string, to Destination) (string, error) {
	isUser := agent == catalog.DefaultAgent

	var dir string
	switch {
	case to == Nearest && isUser && f.Project() != "":
		dir = SkillsIn(f.Project())
	case f.Scope == Shared:
		dir = f.Commons
	case to == InLibrary && isUser && !f.InDatabase:
		dir = f.Library()
	default:
		dir = f.Private(agent)[0]
	}

	if dir == "" {
		return "", errors.New("there is no home folder to write in; set HOME or KNACK_HOME")
	}
	return dir, nil
}

// OnDisk is Writable for a skill that a person will edit as files.
func (f *Folders) OnDisk(agent string, to Destination) (string, error) {
	dir, err := f.Writable(agent, to)
	if err != nil {
		return "", err
	}
	if shelf.InRegistry(dir) {
		return "", fault.Invalidf("with KNACK_DATABASE_URL an agent's skills are no files; " +
			"give a folder with --dir, and then use 'knack fleet register'")
	}
	return dir, nil
}

// Places returns the folders from which a client's own are found.
func (f *Folders) Places() client.Places {
	return client.Places{UserHome: f.UserHome, WorkDir: f.WorkDir, Project: f.Root()}
}

// Locations returns what tells whose shelf each folder is.
func (f *Folders) Locations() shelf.Locations {
	return shelf.Locations{
		Home:         f.Home,
		UserAgent:    catalog.DefaultAgent,
		UserFolders:  []string{f.UserSkills, f.Library()},
		Commons:      f.Commons,
		CommonsIsOwn: f.Scope == Shared,
		ProjectRoot:  f.Root,
		InProject:    f.InProject,
	}
}

// Refs returns the shelf at each of some folders.
func (f *Folders) Refs(dirs ...string) []shelf.Ref {
	locations := f.Locations()
	refs := make([]shelf.Ref, len(dirs))
	for i, dir := range dirs {
		refs[i] = locations.At(dir)
	}
	return refs
}

// TierNote is the line with which a server says where an agent's skills are written, and whether
// the agent reads the commons. It is "" if the agent writes nowhere.
func (f *Folders) TierNote(agent string) string {
	dirs := f.Curated(agent)
	if len(dirs) == 0 {
		return ""
	}

	line := fmt.Sprintf("[skills] tier=%s into %s", f.Scope, dirs[0])
	if len(dirs) > 1 {
		line += ", with the commons at " + dirs[1]
	}
	return line
}
