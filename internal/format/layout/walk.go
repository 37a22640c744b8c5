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

// A Tree is what Walk searches. Its methods are called concurrently.
type Tree interface {
	ReadDir(name string) ([]fs.DirEntry, error)
	Stat(name string) (Stamp, error)
	Lstat(name string) (Stamp, error)
}

// An Observer hears of each path before Walk looks at it, so that a watch set
// there misses no later change. Its methods are called concurrently.
type Observer interface {
	// Folder announces a folder: listed says whether all its names matter, or
	// only those of a skill's own documents.
	Folder(name string, listed bool)
	// Link announces a path whose meaning other folders can change.
	Link(name string)
}

// A node is a folder to look into, and then what was found there.
type node struct {
	Place
	isLink   bool
	children []fs.DirEntry
	id       FileID
	err      error
}

type walker struct {
	tree       Tree
	observer   Observer
	seen       map[FileID]string
	listed     int
	dotFolders bool
	places     []Place
	problems   []Problem
}

// Walk finds the skills in a tree, shallowest first and then in byte order,
// which is their precedence. The observer may be nil.
func Walk(tree Tree, observer Observer) ([]Place, []Problem) {
	return (&walker{tree: tree, observer: observer}).walk()
}

// WalkSource is Walk for a repository, whose skills may lie in dot-folders.
func WalkSource(tree Tree) ([]Place, []Problem) {
	return (&walker{tree: tree, dotFolders: true}).walk()
}

func (w *walker) walk() ([]Place, []Problem) {
	w.seen = map[FileID]string{}
	top := node{Place: Place{Path: "."}}
	w.list(&top)
	level := w.settle([]node{top})
	for depth := 1; depth <= MaxDepth && len(level) > 0; depth++ {
		slices.SortFunc(level, func(a, b node) int { return strings.Compare(a.Path, b.Path) })
		parallel.Each(len(level), func(i int) { w.visit(&level[i]) })
		level = w.settle(level)
	}
	return w.places, w.problems
}

// visit looks at one name. Asking for SKILL.md outright costs a third of what
// listing the folder does, so the listing is only for folders without one.
func (w *walker) visit(n *node) {
	if n.isLink {
		w.link(n.Path)
	}
	if !strings.Contains(n.Path, "/") && IsMarkdown(n.Path) && w.visitLoose(n) {
		return
	}
	w.folder(n.Path, false)
	if w.stampSkill(n, Entry) != nil {
		w.list(n)
	}
}

// visitLoose handles a name like x.md, unless it turns out to be a folder.
func (w *walker) visitLoose(n *node) bool {
	if target, err := w.tree.Stat(n.Path); err == nil && target.Type.IsDir() {
		return false
	}
	n.Doc, n.err = w.stampDocument(n.Path)
	return true
}

// stampDocument stamps what a link leads to, but keeps the link's type.
func (w *walker) stampDocument(name string) (Stamp, error) {
	doc, err := w.tree.Lstat(name)
	if err != nil || doc.Type != fs.ModeSymlink && !doc.HardLinked {
		return doc, err
	}
	w.link(name)
	if target, err := w.tree.Stat(name); err == nil {
		target.Type = doc.Type
		return target, nil
	}
	return doc, nil
}

// stampSkill records n as a skill whose document is entry.
func (w *walker) stampSkill(n *node, entry string) error {
	doc, err := w.stampDocument(join(n.Path, entry))
	if err != nil {
		return err
	}
	n.Entry, n.Doc = entry, doc
	if w.observer != nil {
		w.observer.Folder(join(n.Path, path.Dir(Policy)), false)
	}
	n.Policy, _ = w.tree.Stat(join(n.Path, Policy)) // most skills have none
	return nil
}

// list reads a folder, which may yet be a skill with a miscased document.
func (w *walker) list(n *node) {
	w.folder(n.Path, true)
	stamp, err := w.tree.Stat(n.Path)
	if err == nil && stamp.Type.IsDir() {
		n.id = stamp.ID
		n.children, err = w.tree.ReadDir(n.Path)
	}
	switch {
	case n.isLink && disk.IsAbsent(err):
		n.err = errors.New("it is a link to nothing; remove the link or restore its target")
	case errors.Is(err, syscall.ELOOP):
		n.err = errors.New("it is a link that loops; remove the link")
	case err != nil && !disk.IsAbsent(err):
		n.err = fmt.Errorf("cannot list the folder: %w", disk.Cause(err))
	case err == nil && n.Path == "." && !stamp.Type.IsDir():
		n.err = errors.New("it is not a folder")
	}
	if entry := EntryIn(n.children); entry != "" {
		n.err = w.stampSkill(n, entry)
	}
}

// settle records what a level held, and returns the level below.
func (w *walker) settle(level []node) (next []node) {
	w.places = slices.Grow(w.places, len(level))
	for i := range level {
		n := &level[i]
		isSkill := n.Doc != Stamp{} || n.Entry != ""
		if n.err == nil && isSkill {
			w.places = append(w.places, n.Place)
		}
		if n.err == nil && (!isSkill || n.Path == ".") && w.enter(n) {
			next = w.appendChildren(next, n, isSkill)
		}
		if n.err != nil && !errors.Is(n.err, fs.ErrNotExist) {
			w.problems = append(w.problems, Problem{n.Path, n.err})
		}
	}
	return next
}

// enter reports whether a folder is new to this walk and within its limit.
func (w *walker) enter(n *node) bool {
	if n.id != (FileID{}) {
		if first, again := w.seen[n.id]; again {
			if first == "." || strings.HasPrefix(n.Path, first+"/") {
				n.err = errors.New("it is a link that loops back to a folder above it; remove the link")
			}
			return false
		}
		w.seen[n.id] = n.Path
	}
	if w.listed++; w.listed == maxFolders+1 {
		n.err = fmt.Errorf("the search stopped here, after %d folders without a skill; move those out of the skills folder", maxFolders)
	}
	return w.listed <= maxFolders
}

func (w *walker) appendChildren(next []node, parent *node, isSkill bool) []node {
	next = slices.Grow(next, len(parent.children))
	for _, child := range parent.children {
		name, isLink := child.Name(), child.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0
		searched := w.dotFolders && child.IsDir() && strings.HasPrefix(name, ".") && name != ".git" && name != ".knack" && name != ".archive"
		if IsSkipped(name) && !searched || isSkill && slices.Contains(supportFolders, name) {
			continue
		}
		isFolder := child.IsDir() || isLink && !IsMarkdown(name)
		if isFolder || parent.Path == "." && !isSkill && isLoose(name) {
			next = append(next, node{Place: Place{Path: join(parent.Path, name), Linked: isLink || parent.Linked}, isLink: isLink})
		}
	}
	return next
}

func (w *walker) folder(name string, listed bool) {
	if w.observer != nil {
		w.observer.Folder(name, listed)
	}
}

func (w *walker) link(name string) {
	if w.observer != nil {
		w.observer.Link(name)
	}
}
