package private

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/knack/knack/internal/storage/disk"
)

// Rules say of single paths below a folder whether they are private, where [Select] would walk too much.
// They are safe for concurrent use.
type Rules struct {
	dir     string
	tracked func() map[string]bool
	byFile  sync.Map // from an ignore file's path to its []rule
}

// RulesOf returns the rules of a folder, which need not be a repository.
func RulesOf(dir string) *Rules {
	return &Rules{dir: dir, tracked: sync.OnceValue(repository{dir: dir}.tracked)}
}

// Hides reports whether a clean path from the folder is private. So is any path whose rules cannot be read.
func (r *Rules) Hides(name string, isFolder bool) bool {
	if name == "." {
		return false
	}
	if ByName(name, isFolder) != "" {
		return true
	}

	excluded, ok := r.rulesIn(".git/info/exclude")
	if !ok {
		return true
	}
	files := []ruleFile{{rules: excluded}}
	folder := ""
	for step := range strings.SplitSeq(name, "/") {
		rules, ok := r.rulesIn(folder + ignoreFile)
		if !ok {
			return true
		}
		files = append(files, ruleFile{folder: folder, rules: rules})

		here := path.Join(folder, step)
		if ignores(files, here, isFolder || here != name) {
			return !r.tracked()[name]
		}
		folder = here + "/"
	}
	return false
}

func (r *Rules) rulesIn(file string) ([]rule, bool) {
	if known, ok := r.byFile.Load(file); ok {
		return known.([]rule), true
	}
	rules, err := readRules(os.DirFS(r.dir), file)
	if err != nil {
		return nil, false
	}
	r.byFile.Store(file, rules)
	return rules, true
}

// OwnRepository returns the top of the git repository that a folder belongs to, and the folder's path from
// there. A folder belongs neither to a repository that ignores it, nor to one that is the user's whole home.
// Without a repository, the folder is its own top.
func OwnRepository(dir string) (top, prefix string) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return dir, "."
	}

	top = resolved
	for !disk.Exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return dir, "."
		}
		top = filepath.Dir(top)
	}
	relative, _ := filepath.Rel(top, resolved) // top is one of its ancestors
	prefix = filepath.ToSlash(relative)

	if prefix == "." || holdsHome(top) || RulesOf(top).Hides(prefix, true) {
		return dir, "."
	}
	return top, prefix
}

func holdsHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	home, err = filepath.EvalSymlinks(home)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(dir, home)
	return err == nil && filepath.IsLocal(relative)
}
