// Package linked reads a skill whose files are links into another folder, as stow and home-manager make them.
// It decides which links belong to the skill. Whether a skill may be read this way is for its shelf to say.
package linked

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/disk"
)

// ErrNotMarkdown is a document that is a link to some other kind of file.
var ErrNotMarkdown = errors.New("it is a link to a file that is not Markdown; link it to the skill's document")

// Leaves reports whether a document is a link that leads out of its folder, or is not relative.
func Leaves(document string) bool {
	dir, name := filepath.Split(document)
	_, err := disk.Dir(dir).Stat(name)
	return err != nil && len(hops(document)) > 0
}

// Open returns the folder around a document that is a link.
func Open(document string) (*Folder, error) {
	dir := disk.RealPath(filepath.Dir(document))
	f := &Folder{dir: dir, document: filepath.Join(dir, filepath.Base(document)), sources: []string{dir}}

	target, err := filepath.EvalSymlinks(f.document)
	if err != nil {
		return nil, brokenLink(document)
	}
	isMarkdown := layout.IsMarkdown(target)
	for _, hop := range hops(f.document) {
		if !disk.IsWithin(dir, hop) {
			isMarkdown = isMarkdown || layout.IsMarkdown(hop)
			f.sources = append(f.sources, filepath.Dir(hop))
		}
	}
	if !isMarkdown {
		return nil, ErrNotMarkdown
	}
	return f, nil
}

func brokenLink(link string) error {
	target, _ := os.Readlink(link) // without it, the message still says what is wrong
	return errors.New("it is a link to " + target + ", which leads to no file; remove the link or restore its target")
}

// belongs reports whether a link that ends at a real path is one of the skill's files. It is if it leads to where
// the document does, or to a file of its own name. A name may have a prefix, as those in Nix's store have.
func (f *Folder) belongs(link, target string) bool {
	if link == f.document {
		return true
	}
	name := filepath.Base(link)
	way := append(hops(link), target)

	// Under another name a private file would no longer be known as one.
	isPrivate := func(path string) bool { return private.ByName(filepath.Base(path), disk.IsDir(path)) != "" }
	if !isPrivate(link) && slices.ContainsFunc(way, isPrivate) {
		return false
	}

	if f.isInSources(target) {
		return true
	}
	return slices.ContainsFunc(way, func(hop string) bool { return strings.HasSuffix(filepath.Base(hop), name) })
}

func (f *Folder) isInSources(path string) bool {
	return slices.ContainsFunc(f.sources, func(source string) bool { return disk.IsWithin(source, path) })
}

// hops returns each path that a chain of links leads to, with the links in the folders above it followed.
func hops(link string) []string {
	const maxLinks = 40

	var way []string
	for range maxLinks {
		target, err := os.Readlink(link)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(disk.RealPath(filepath.Dir(link)), target)
		}
		link = filepath.Join(disk.RealPath(filepath.Dir(target)), filepath.Base(target))
		way = append(way, link)
	}
	return way
}
