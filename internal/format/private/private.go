// Package private knows which files in a skill's folder are its author's own:
// environment files, node_modules, what git ignores, and links to any of those.
// They stay where they are. They are not shipped with the skill, and no model
// is given them.
package private

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// A Reason says why a file is private.
type Reason string

// The reasons.
const (
	Environment  Reason = "environment file"
	Logins       Reason = "file of passwords"
	Dependencies Reason = "installed packages"
	Ignored      Reason = "ignored by git"
	Link         Reason = "link to a file that stays behind"
	// Overruled is a .gitignore which, in a copy that has no repository, would hide a tracked file.
	Overruled Reason = "its rules cover a tracked file"
)

// An Omission is a private file, or a folder with all that is in it.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// Describe words omissions as one line for a person.
func Describe(omitted []Omission) string {
	const most = 20
	var items []string
	for _, o := range omitted {
		items = append(items, fmt.Sprintf("%s (%s)", text.Line(o.Path), o.Reason))
	}
	return "left behind: " + text.ShortList(items, most)
}

// A Selection divides a skill's folder, as it was at one moment, into what is shared and what is private.
type Selection struct {
	Omitted []Omission // by path

	fsys   fs.FS
	shared map[string]bool
}

// Shares reports whether a path is one of the shared files or folders. It must be spelled
// as the folder lists it, so no other spelling that a file system accepts reaches a private file.
func (s *Selection) Shares(name string) bool {
	return name == "." || s.shared[name]
}

// Hides reports whether a clean path is private, or lies in a private folder, in any letter case.
func (s *Selection) Hides(name string) bool {
	if s.Shares(name) {
		return false
	}
	name = strings.ToLower(name) + "/"
	covers := func(o Omission) bool { return strings.HasPrefix(name, strings.ToLower(o.Path)+"/") }
	return slices.ContainsFunc(s.Omitted, covers)
}

// Select looks at the skill whose folder is the top of fsys. If dir says where that
// folder is on disk, the rules of its repository count as well as its own.
func Select(fsys fs.FS, dir string) (*Selection, error) {
	return selectFiles(fsys, dir, dir != "" && hasReceipt(dir))
}

// SelectForCommit is [Select] for files that were added to a skill, and may get into its repository. The
// repository's rules for particular files count even if it ignores all installed skills.
func SelectForCommit(fsys fs.FS, dir string) (*Selection, error) {
	return selectFiles(fsys, dir, false)
}

func selectFiles(fsys fs.FS, dir string, isInstalled bool) (*Selection, error) {
	top, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot list the skill's folder: %w", disk.Cause(err))
	}

	w := &walker{Selection: &Selection{fsys: fsys, shared: map[string]bool{}}, document: layout.EntryIn(top)}
	if dir != "" {
		w.repo, err = repositoryOf(dir, w.document, isInstalled)
		if err != nil {
			return nil, fmt.Errorf("cannot tell what git ignores in the skill: %w", err)
		}
	}
	w.tracked = sync.OnceValue(w.repo.tracked)

	err = w.walk(".", top, w.repo.rules, false)
	if err != nil {
		return nil, err
	}
	w.followLinks()
	if w.overruled {
		for _, name := range w.ignoreFiles {
			w.omit(name, Overruled)
		}
	}

	slices.SortFunc(w.Omitted, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
	return w.Selection, nil
}

type walker struct {
	*Selection
	document string
	repo     repository
	tracked  func() map[string]bool

	links       []string
	ignoreFiles []string
	overruled   bool // a tracked file is shared though the skill's own rules ignore it
}

func (w *walker) omit(name string, reason Reason) {
	delete(w.shared, name)
	w.Omitted = append(w.Omitted, Omission{Path: name, Reason: reason})
}

// walk sorts a folder's content. An ignored folder is entered only for its tracked files.
func (w *walker) walk(folder string, children []fs.DirEntry, rules []ruleFile, inIgnored bool) error {
	rules, err := w.addRules(folder, children, rules)
	if err != nil {
		return err
	}

	for _, child := range children {
		if layout.IsLitter(child.Name()) {
			continue
		}
		name := path.Join(folder, child.Name())
		if child.Type() == fs.ModeSymlink {
			w.links = append(w.links, name)
		}

		reason := ByName(child.Name(), child.IsDir())
		ignored := name != w.document && (inIgnored || ignores(rules, w.repo.prefix+name, child.IsDir()))
		if reason == "" && ignored && !w.tracked()[name] {
			reason = Ignored
		}
		if reason != "" {
			w.omit(name, reason)
			continue
		}

		w.shared[name] = true
		if child.Name() == ignoreFile {
			w.ignoreFiles = append(w.ignoreFiles, name)
		}
		if ignored && ignores(rules[len(w.repo.rules):], w.repo.prefix+name, child.IsDir()) {
			w.overruled = true
		}
		if !child.IsDir() {
			continue
		}

		below, err := fs.ReadDir(w.fsys, name)
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", name, disk.Cause(err))
		}
		err = w.walk(name, below, rules, ignored)
		if err != nil {
			return err
		}
	}
	return nil
}

// addRules returns the rules that hold in a folder, given those that hold above it.
func (w *walker) addRules(folder string, children []fs.DirEntry, above []ruleFile) ([]ruleFile, error) {
	if !slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ignoreFile }) {
		return above, nil
	}
	name := path.Join(folder, ignoreFile)
	rules, err := readRules(w.fsys, name)
	if err != nil {
		return nil, err
	}

	// A "*" at the top is how a folder keeps itself out of a repository, and says nothing of any one file.
	if folder == "." && ignoresAll([]ruleFile{{rules: rules}}, "", w.document) {
		rules = withoutBlanketRules(ruleFile{rules: rules}, "", w.document).rules
	}

	own := ruleFile{folder: w.repo.prefix + strings.TrimSuffix(name, ignoreFile), rules: rules}
	return append(slices.Clip(above), own), nil
}

// followLinks omits the file that an environment file links to, and then each link that leads to a private file.
func (w *walker) followLinks() {
	for _, link := range w.links {
		if ByName(link, false) != Environment {
			continue
		}
		target, _ := w.resolve(link)
		info, err := fs.Lstat(w.fsys, target)
		if err == nil && !info.IsDir() && w.shared[target] && target != w.document && !isTemplate(target) {
			w.omit(target, Environment)
		}
	}

	var leading []string
	for _, link := range w.links {
		_, passed := w.resolve(link)
		if w.shared[link] && link != w.document && slices.ContainsFunc(passed, w.Hides) {
			leading = append(leading, link)
		}
	}
	for _, link := range leading {
		w.omit(link, Link)
	}
}

// resolve returns where a link leads, or "" if it leaves the skill or loops, and every path on the way.
func (w *walker) resolve(link string) (target string, passed []string) {
	const maxLinks = 40
	here := "."
	steps := strings.Split(link, "/")
	for links := 0; len(steps) > 0; {
		next := path.Join(here, steps[0])
		steps = steps[1:]
		if !fs.ValidPath(next) {
			return "", passed
		}
		passed = append(passed, next)

		info, err := fs.Lstat(w.fsys, next)
		if err != nil || info.Mode().Type() != fs.ModeSymlink {
			here = next
			continue
		}
		leadsTo, err := fs.ReadLink(w.fsys, next)
		links++
		if err != nil || links > maxLinks || filepath.IsAbs(leadsTo) {
			return "", passed
		}
		steps = append(strings.Split(filepath.ToSlash(leadsTo), "/"), steps...)
	}
	return here, passed
}
