package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// maxFolders bounds the folders without a skill that one walk lists, so that a
// link to a whole disk ends quickly.
const maxFolders = 50_000

// The problems of a walk. Each is shown after its path.
var (
	errDanglingLink   = errors.New("it is a link to nothing; remove the link or restore its target")
	errLinkLoop       = errors.New("it is a link that loops; remove the link")
	errLinkToAncestor = errors.New("it is a link that loops back to a folder above it; remove the link")
	errNotFolder      = errors.New("it is not a folder")
	errTooManyFolders = fmt.Errorf(
		"the search stopped here, after %d folders without a skill; move those out of the skills folder", maxFolders)
)

// An Observer hears of each path before Walk looks at it, so that a watch set
// there misses no later change. Its methods are called concurrently.
type Observer interface {
	// Folder announces a folder: listed says whether all its names matter, or
	// only those of a skill's own documents.
	Folder(name string, listed bool)
	// Link announces a path whose meaning other folders can change.
	Link(name string)
}

// Walk finds the skills in a tree, shallowest first and then in byte order,
// which is their precedence. The observer may be nil.
func Walk(tree Tree, observer Observer) ([]Place, []Problem) {
	w := &walker{tree: tree, observer: observer}
	return w.walk()
}

// WalkSource is [Walk] for a repository, whose skills may lie in dot-folders.
func WalkSource(tree Tree) ([]Place, []Problem) {
	w := &walker{tree: tree, searchDotFolders: true}
	return w.walk()
}

// A node is a path that may be a skill, and then what was found there.
type node struct {
	Place
	isLink bool

	// These two are set for a folder that was listed.
	id       FileID
	children []fs.DirEntry

	err error
}

func (n *node) isSkill() bool { return n.Doc != Stamp{} || n.Entry != "" }
func (n *node) isTop() bool   { return n.Path == "." }

// A walker searches one level of folders at a time. It inspects a level's
// nodes in parallel, and then collects the results in order.
type walker struct {
	tree             Tree
	observer         Observer
	searchDotFolders bool

	firstPaths map[FileID]string // by which each folder was entered
	entered    int
	places     []Place
	problems   []Problem
}

func (w *walker) walk() ([]Place, []Problem) {
	w.firstPaths = map[FileID]string{}
	top := node{Place: Place{Path: "."}}
	top.err = w.list(&top)

	level := w.collect([]node{top})
	for depth := 1; depth <= MaxDepth && len(level) > 0; depth++ {
		slices.SortFunc(level, func(a, b node) int { return strings.Compare(a.Path, b.Path) })
		parallel.Each(len(level), func(i int) {
			level[i].err = w.inspect(&level[i])
		})
		level = w.collect(level)
	}
	return w.places, w.problems
}

// inspect finds out whether a node is a skill, or a folder to search.
func (w *walker) inspect(n *node) error {
	if n.isLink {
		w.announceLink(n.Path)
	}

	if w.isLooseFile(n.Path) {
		doc, err := w.stampDocument(n.Path)
		if err != nil {
			return err
		}
		n.Doc = doc
		return nil
	}

	// Asking for SKILL.md outright costs a third of what listing the folder does,
	// so the listing is only for folders without that file.
	w.announceFolder(n.Path, false)
	if err := w.stampSkill(n, Entry); err != nil {
		return w.list(n)
	}
	return nil
}

// isLooseFile reports whether a path is a name like x.md at the top, and no folder.
func (w *walker) isLooseFile(name string) bool {
	if strings.Contains(name, "/") || !IsMarkdown(name) {
		return false
	}
	target, err := w.tree.Stat(name)
	return err != nil || !target.Type.IsDir()
}

// stampDocument stamps what a link leads to, but keeps the link's type.
func (w *walker) stampDocument(name string) (Stamp, error) {
	doc, err := w.tree.Lstat(name)
	if err != nil {
		return Stamp{}, err
	}
	if doc.Type != fs.ModeSymlink && !doc.HardLinked {
		return doc, nil
	}

	w.announceLink(name)
	target, err := w.tree.Stat(name)
	if err != nil {
		return doc, nil //nolint:nilerr // reading the document will report the broken link
	}
	target.Type = doc.Type
	return target, nil
}

// stampSkill records a node as a skill whose document is entry.
func (w *walker) stampSkill(n *node, entry string) error {
	doc, err := w.stampDocument(join(n.Path, entry))
	if err != nil {
		return err
	}
	n.Entry = entry
	n.Doc = doc

	if w.observer != nil { // without one, the path is not worth building
		w.observer.Folder(join(n.Path, path.Dir(Policy)), false)
	}
	if doc.Type == fs.ModeSymlink { // then the skill's other files may be links too
		w.announceLink(join(n.Path, Policy))
	}
	n.Policy, _ = w.tree.Stat(join(n.Path, Policy)) // most skills have none
	return nil
}

// list reads a folder, which may yet be a skill whose document is in another letter case.
func (w *walker) list(n *node) error {
	w.announceFolder(n.Path, true)
	err := w.readChildren(n)
	if entry := EntryIn(n.children); entry != "" {
		return w.stampSkill(n, entry)
	}
	return err
}

func (w *walker) readChildren(n *node) error {
	stamp, err := w.tree.Stat(n.Path)
	if err != nil {
		return listingProblem(n, err)
	}
	if !stamp.Type.IsDir() {
		if n.isTop() {
			return errNotFolder
		}
		return nil
	}

	n.id = stamp.ID
	n.children, err = w.tree.ReadDir(n.Path)
	if err != nil {
		return listingProblem(n, err)
	}
	return nil
}

// listingProblem says why a node could not be listed. A folder that has gone is no problem.
func listingProblem(n *node, err error) error {
	switch {
	case n.isLink && disk.IsAbsent(err):
		return errDanglingLink
	case errors.Is(err, syscall.ELOOP):
		return errLinkLoop
	case disk.IsAbsent(err):
		return nil
	}
	return fmt.Errorf("cannot list the folder: %w", disk.Cause(err))
}

// collect records the skills and problems of a level, and returns the level below.
func (w *walker) collect(level []node) []node {
	w.places = slices.Grow(w.places, len(level))

	var next []node
	for i := range level {
		n := &level[i]
		if n.err != nil {
			w.addProblem(n, n.err)
			continue
		}

		if n.isSkill() {
			w.places = append(w.places, n.Place)
		}
		// Only the top folder can be both a skill and a collection.
		if (!n.isSkill() || n.isTop()) && w.enter(n) {
			next = w.appendChildren(next, n)
		}
	}
	return next
}

func (w *walker) addProblem(n *node, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		w.problems = append(w.problems, Problem{Path: n.Path, Err: err})
	}
}

// enter reports whether a folder is new to this walk and within its limit.
func (w *walker) enter(n *node) bool {
	if n.id != (FileID{}) {
		if first, seen := w.firstPaths[n.id]; seen {
			if first == "." || strings.HasPrefix(n.Path, first+"/") {
				w.addProblem(n, errLinkToAncestor)
			}
			return false
		}
		w.firstPaths[n.id] = n.Path
	}

	w.entered++
	if w.entered == maxFolders+1 {
		w.addProblem(n, errTooManyFolders)
	}
	return w.entered <= maxFolders
}

// appendChildren adds those of a folder's children that may be skills, or hold some.
func (w *walker) appendChildren(next []node, parent *node) []node {
	next = slices.Grow(next, len(parent.children))
	inSkill := parent.isSkill()

	for _, child := range parent.children {
		name := child.Name()
		if w.skips(child) || inSkill && slices.Contains(supportFolders, name) {
			continue
		}

		isLink := child.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 // a junction on Windows is irregular
		mayBeFolder := child.IsDir() || isLink && !IsMarkdown(name)
		if mayBeFolder || parent.isTop() && !inSkill && isLooseSkill(name) {
			place := Place{Path: join(parent.Path, name), Linked: isLink || parent.Linked}
			next = append(next, node{Place: place, isLink: isLink})
		}
	}
	return next
}

func (w *walker) skips(child fs.DirEntry) bool {
	name := child.Name()
	if w.searchDotFolders && child.IsDir() && strings.HasPrefix(name, ".") {
		return slices.Contains(internalFolders, name)
	}
	return IsSkipped(name)
}

func (w *walker) announceFolder(name string, listed bool) {
	if w.observer != nil {
		w.observer.Folder(name, listed)
	}
}

func (w *walker) announceLink(name string) {
	if w.observer != nil {
		w.observer.Link(name)
	}
}
