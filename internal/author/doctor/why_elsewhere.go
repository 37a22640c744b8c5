package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// Elsewhere is the topic of a check that names a place which the agent does not read.
const Elsewhere = "elsewhere"

// mostPlaces is how many places one explanation names.
const mostPlaces = 10

// A lookout searches the places just out of an agent's reach for one name.
type lookout struct {
	*inquiry
	*finder
	places  client.Places
	clients []client.Folders
	named   int
}

// explainElsewhere points to each skill of the name that lies where the agent does not read.
func (q *inquiry) explainElsewhere(ctx context.Context, slug string) {
	l := &lookout{inquiry: q, finder: newFinder(slug, q.Folders.Own(), q.view), places: q.Folders.Places()}
	l.inReadFolders(ctx)
	if !q.Folders.Discover {
		return
	}

	l.inRegistry(ctx)
	l.inCommons(ctx)
	l.inOtherAgents(ctx)
	if q.Folders.Serving && q.agent != catalog.DefaultAgent {
		return // the agent is on another machine
	}

	l.clients, _ = client.LoadFolders(q.Folders.Home) // commands that link tell of a damaged table
	l.inLock()
	l.inClients(ctx)
	l.inFoldersAbove(ctx)
	l.inProject(ctx)
	l.inPlugins(ctx)
}

// point adds a check about a path. Reason completes "PATH exists, but".
func (l *lookout) point(path, reason, remedy string) {
	l.named++
	if l.named <= mostPlaces {
		l.add(Elsewhere, Warning, path+" exists, but "+reason, remedy)
	}
}

// installCommand copies a skill into the project, or outside one into the user's own folder.
func (l *lookout) installCommand(path string) string {
	command := "knack install " + text.ShellWord(path)
	if l.agent != catalog.DefaultAgent {
		command += " --agent " + l.agent
	}
	return command
}

// readRemedy says how to get a skill whose whole folder could be read.
func (l *lookout) readRemedy(path string) string {
	if l.agent != catalog.DefaultAgent {
		return l.installCommand(path)
	}
	return fmt.Sprintf("add %s to skills.extra_dirs, or copy the skill: %s", filepath.Dir(path), l.installCommand(path))
}

// inReadFolders finds what the search of the agent's own folders passes over.
func (l *lookout) inReadFolders(ctx context.Context) {
	for _, layer := range l.catalog.Layers() {
		dir := layer.Shelf.Path(".")
		if !filepath.IsAbs(dir) {
			continue
		}
		if link := brokenLinkAbove(dir); link != "" {
			l.point(link, "it is a link to nothing, so no skill in it is read",
				"restore its target, or remove the link")
		}

		for _, path := range l.passedOver(ctx, dir) {
			below, _ := filepath.Rel(dir, path) // it lies within
			l.point(path, whyPassedOver(below), "move it to "+filepath.Join(dir, l.slug))
		}
	}
}

func whyPassedOver(path string) string {
	steps := strings.Split(filepath.ToSlash(path), "/")
	for _, step := range steps {
		if layout.IsSkipped(step) {
			return "knack skips the folder " + step
		}
	}
	if len(steps) > layout.MaxDepth {
		return fmt.Sprintf("it lies %d folders deep, and knack looks %d deep", len(steps), layout.MaxDepth)
	}
	return "knack does not read it as a skill there"
}

// brokenLinkAbove returns the link to nothing that keeps a folder from existing, or "".
func brokenLinkAbove(dir string) string {
	for !disk.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(dir); disk.IsAbsent(err) {
		return dir
	}
	return ""
}

func (l *lookout) inRegistry(ctx context.Context) {
	if l.Folders.Home == "" {
		return
	}
	s, _ := l.Catalogs.FindRegistered(ctx, l.slug) // the catalog tells of a damaged registry
	if s != nil {
		l.point("the registered skill "+s.Path, "it is not turned on for this agent",
			fmt.Sprintf("knack fleet enable %s --agent %s", text.ShellWord(s.Path), l.agent))
	}
}

func (l *lookout) inCommons(ctx context.Context) {
	for _, path := range l.inFolder(ctx, l.Folders.Commons) {
		l.point(path, "this agent does not read the commons", "knack config set skills.scope layered")
	}
}

func (l *lookout) inOtherAgents(ctx context.Context) {
	for _, dir := range l.Folders.Private(catalog.DefaultAgent) {
		for _, path := range l.inFolder(ctx, dir) {
			l.point(path, "it is the default agent's", l.installCommand(path))
		}
	}

	// There may be thousands of agents, so only the folder's name is tried.
	agents, _ := os.ReadDir(disk.Under(l.Folders.Home, "agents")) // there need not be any
	for _, agent := range agents {
		path := filepath.Join(l.Folders.Private(agent.Name())[0], l.slug)
		if agent.Name() != l.agent && l.isNew(path) {
			remedy := fmt.Sprintf("use --agent %s, or copy the skill: %s", agent.Name(), l.installCommand(path))
			l.point(path, "it is the agent "+agent.Name()+"'s", remedy)
		}
	}
}

func (l *lookout) inLock() {
	for _, pkg := range l.Folders.Packages() {
		path := filepath.Join(pkg, origin.LockName)
		lock, _ := origin.ReadLock(path) // doctor tells of a damaged lock
		if lock[l.slug] == nil {
			continue
		}

		remedy := "knack install"
		if pkg != l.Folders.Project() {
			remedy = "cd " + text.ShellWord(pkg) + " && knack install"
		}
		l.point("its entry in "+path, "its files are not installed", remedy)
	}
}

// inClients searches the folders that coding agents read by themselves, in the home and in the project.
func (l *lookout) inClients(ctx context.Context) {
	for _, row := range l.clients {
		usual, variable := row.MovedFrom(l.places)
		for _, path := range l.inFolder(ctx, usual) {
			l.point(path, variable+" has moved that folder to "+row.SkillDir(l.places, ""), l.readRemedy(path))
		}
	}

	var dirs []string
	for _, c := range client.All {
		dirs = append(dirs, c.UserSkillDirs(l.places)...)
	}
	for _, row := range l.clients {
		dirs = append(dirs, row.SkillDir(l.places, ""))
	}
	for _, dir := range dirs {
		for _, path := range l.inFolder(ctx, dir) {
			remedy := l.installCommand(path)
			if l.agent == catalog.DefaultAgent {
				remedy = fmt.Sprintf("add %s to skills.extra_dirs, or: knack move %s -g", dir, l.slug)
			}
			l.point(path, "this agent does not read that folder", remedy)
		}
	}
}

// inFoldersAbove searches the clients' folders in the working folder, and in each above it short of the home.
func (l *lookout) inFoldersAbove(ctx context.Context) {
	project := l.places.Project
	for dir := l.places.WorkDir; dir != "" && dir != l.places.UserHome; dir = filepath.Dir(dir) {
		for _, row := range l.clients {
			for _, path := range l.inFolder(ctx, row.SkillDir(l.places, dir)) {
				switch {
				case project == "":
					l.point(path, dir+" is no project, since it has no .git or "+origin.LockName,
						"run 'git init' there, or "+l.readRemedy(path))
				case disk.IsWithin(project, dir):
					l.pointInProject(path)
				default:
					l.point(path, "it lies above the project's root, "+project, l.readRemedy(path))
				}
			}
		}
		if dir == filepath.Dir(dir) {
			return
		}
	}
}

// inProject searches the project's packages.
func (l *lookout) inProject(ctx context.Context) {
	for _, path := range l.below(ctx, l.places.Project) {
		l.pointInProject(path)
	}
}

func (l *lookout) pointInProject(path string) {
	pkg := packageOf(path)
	if l.Folders.InProject(pkg) && !slices.Contains(l.Folders.Packages(), pkg) {
		l.point(path, "it belongs to the package "+pkg+", whose skills are read only at or below that folder",
			"work in that package, or copy the skill here: "+l.installCommand(path))
		return
	}
	l.point(path, "of the project knack reads only .agents/skills and .claude/skills, "+
		"in each folder from the working one up to its root, "+l.places.Project,
		"move it to one of those, or copy it there: "+l.installCommand(path))
}

// packageOf returns the folder whose .agents/skills or .claude/skills holds a path, or "".
func packageOf(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		above := filepath.Dir(dir)
		if filepath.Base(dir) == "skills" && slices.Contains([]string{".agents", ".claude"}, filepath.Base(above)) {
			return filepath.Dir(above)
		}
	}
	return ""
}

func (l *lookout) inPlugins(ctx context.Context) {
	for _, c := range client.All {
		for _, path := range l.below(ctx, c.PluginDir(l.places)) {
			l.point(path, "it is part of a plugin of "+c.Title+", which knack does not read",
				"install it from the plugin's source, or copy it: "+l.installCommand(path))
		}
	}
}
