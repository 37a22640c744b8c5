package origin

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// FoldersWithSkills is [FoldersWithLock] for the folders that have a client's folder of skills, such as
// .claude/skills, whether or not they have a lock.
func FoldersWithSkills(top string) []string {
	// The last three patterns find those folders where they are links.
	listed, ok := tryGit(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
		"*/.*/skills/*", "*/.*/skills", "*/.agents", "*/.claude")
	paths := strings.Split(listed, "\x00")
	if !ok {
		paths = walkForSkills(top)
	}

	var folders []string
	for _, name := range paths {
		segments := strings.Split(name, "/")
		for i := 1; i < len(segments) && segments[i-1] != dependencyDir; i++ {
			holdsSkills := i+1 == len(segments) || segments[i+1] == "skills"
			if strings.HasPrefix(segments[i], ".") && holdsSkills {
				folders = append(folders, path.Join(segments[:i]...))
				break
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// walkForSkills returns all that is named skills in a project that git does not know.
func walkForSkills(top string) []string {
	var found []string
	_ = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir // no client reads a folder that cannot be listed
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == dependencyDir):
			return fs.SkipDir
		case entry.Name() == "skills":
			found = append(found, name)
		}
		return nil
	})
	return found
}
