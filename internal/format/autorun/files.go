package autorun

import (
	"cmp"
	"crypto/sha256"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/cases"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

// A file is what a client finds at a path, with links followed.
type file struct {
	path    string
	key     string // the path without case, as macOS and Windows compare it
	content []byte
	outside bool // it is a link that cannot be followed, and content is its target
	sum     func() [sha256.Size]byte
}

func fold(name string) string {
	return cases.Fold().String(name)
}

// text decodes the file by its byte-order mark, and otherwise as UTF-8.
func (f *file) text() string {
	// These decoders replace what is invalid, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.content)
	return string(decoded)
}

func (f *file) isProse() bool {
	switch path.Ext(f.key) {
	case ".md", ".mdx", ".markdown", ".rst":
		return true
	}
	return false
}

func (f *finder) add(name string, content []byte, outside bool) {
	f.files = append(f.files, &file{
		path:    name,
		key:     fold(name),
		content: content,
		outside: outside,
		sum:     sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(content) }),
	})
}

func (f *finder) addFiles(t *tree.Tree) {
	var links []tree.File
	for _, entry := range t.Files {
		switch {
		case entry.Mode.IsRegular():
			f.add(entry.Path, entry.Content, false)
		case entry.Mode.Type() == fs.ModeSymlink:
			links = append(links, entry)
		}
	}

	if len(links) > 0 {
		err := f.addLinked(t, links)
		if err != nil {
			f.declareUnreadable(links[0].Path, "the skill's links cannot be followed: "+err.Error(), t.ID())
		}
	}

	slices.SortFunc(f.files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.path, b.path))
	})
}

// addLinked adds the files that are reached through links, and the links that lead to none.
func (f *finder) addLinked(t *tree.Tree, links []tree.File) error {
	limits := skill.DefaultLimits()
	limits.FileBytes = limits.SkillBytes
	opened, err := t.Open("skill", limits)
	if err != nil {
		return err
	}
	listed, err := opened.Files()
	if err != nil {
		return err
	}

	reached := map[string]bool{}
	for _, entry := range listed {
		stored, found := t.Find(entry.Path)
		if found && stored.Mode.IsRegular() {
			continue
		}
		content, err := opened.ReadFile(entry.Path)
		if err != nil {
			return err
		}
		f.add(entry.Path, content, false)
		for name := entry.Path; name != "."; name = path.Dir(name) {
			reached[name] = true
		}
	}

	for _, link := range links {
		if !reached[link.Path] {
			f.add(link.Path, link.Content, true)
		}
	}
	return nil
}

// withPrefix returns the files whose keys start with prefix.
func (f *finder) withPrefix(prefix string) []*file {
	start, _ := slices.BinarySearchFunc(f.files, prefix, func(candidate *file, prefix string) int {
		return cmp.Compare(candidate.key, prefix)
	})
	end := start
	for end < len(f.files) && strings.HasPrefix(f.files[end].key, prefix) {
		end++
	}
	return f.files[start:end]
}

// at returns the files at a path in any letter case, or the link that hides what is there.
func (f *finder) at(name string) []*file {
	key := fold(name)

	var found []*file
	for step := key; step != "." && step != "/"; step = path.Dir(step) {
		for _, candidate := range f.withPrefix(step) {
			if candidate.key != step {
				break
			}
			if step == key || candidate.outside {
				found = append(found, candidate)
			}
		}
	}
	return found
}

// below returns the files in a folder, at any depth.
func (f *finder) below(folder string) []*file {
	if folder == "." {
		return f.files
	}
	return f.withPrefix(fold(folder) + "/")
}

// skillFolders returns the top, and each folder that a client could take for a skill of its own.
func (f *finder) skillFolders() []string {
	folders := []string{"."}
	for _, candidate := range f.files {
		if strings.HasSuffix(candidate.key, "/skill.md") {
			folders = append(folders, path.Dir(candidate.path))
		}
	}
	return folders
}
