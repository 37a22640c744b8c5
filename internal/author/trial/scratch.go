package trial

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
)

// mostWritten bounds the listing of a folder in which an agent has, say, installed packages.
const mostWritten = 10_000

// A scratch is the working folder of one run. It is read through a root, because the agent may have left links.
type scratch struct {
	path   string
	root   *os.Root
	inputs []tree.File
}

func newScratch(inputs []tree.File) (*scratch, error) {
	dir, err := os.MkdirTemp("", client.TestFolderPrefix)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}

	s := &scratch{path: dir, root: root, inputs: inputs}
	for _, f := range inputs {
		err := errors.Join(root.MkdirAll(path.Dir(f.Path), 0o755), root.WriteFile(f.Path, f.Content, 0o644))
		if err != nil {
			s.remove()
			return nil, err
		}
	}
	return s, nil
}

func (s *scratch) remove() {
	s.root.Close()
	_ = os.RemoveAll(s.path) // what the agent made read-only is left to the system's cleaning
}

// written lists the files that the agent has made or changed.
func (s *scratch) written() []string {
	var names []string
	_ = fs.WalkDir(s.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // see below
		switch {
		case err != nil, entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir // a folder that cannot be read shows no files
		case len(names) == mostWritten:
			return fs.SkipAll
		case entry.Type().IsRegular() && !s.isUnchangedInput(name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func (s *scratch) isUnchangedInput(name string) bool {
	i := slices.IndexFunc(s.inputs, func(f tree.File) bool { return f.Path == name })
	if i < 0 {
		return false
	}
	content, err := readRegular(s.root.FS(), name, maxCaseBytes)
	return err == nil && bytes.Equal(content, s.inputs[i].Content)
}

// text returns what a file says, or "" if it is missing, too large, or not text.
func (s *scratch) text(name string) string {
	content, err := readRegular(s.root.FS(), name, maxCaseBytes)
	if err != nil {
		return ""
	}
	decoded, err := text.Read(content)
	if err != nil || text.IsBinary(decoded) {
		return ""
	}
	return text.Unix(decoded)
}
