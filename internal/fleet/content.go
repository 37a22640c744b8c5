package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/layout"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/skill"
)

// ErrMissing is a folder that is not there, or has no entry file.
var ErrMissing = errors.New("there is no skill at that path")

// ReadFolder returns the skill in a folder, or in one file.
func ReadFolder(dir string, limits skill.Limits) (*tree.Tree, error) {
	target, err := filepath.EvalSymlinks(dir)
	if disk.IsAbsent(err) {
		return nil, fmt.Errorf("cannot read %s: %w", dir, ErrMissing)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", dir, disk.Cause(err))
	}
	// Before reading all of what may be a whole disk.
	if files, err := os.ReadDir(target); err == nil && layout.EntryIn(files) == "" {
		return nil, fmt.Errorf("%s has no %s: %w", dir, layout.Entry, ErrMissing)
	} else if err != nil && layout.IsEntry(filepath.Base(target)) {
		target = filepath.Dir(target)
	} else if err != nil && !strings.EqualFold(filepath.Ext(target), ".md") {
		return nil, fmt.Errorf("%s is neither a skill's folder nor a Markdown file", dir)
	}
	t, _, err := tree.Read(target, limits)
	if err != nil {
		return nil, err
	}
	return t.Plain(limits)
}

// ReadArchive returns the skill at the top of a tar or a zip, or in its only folder.
func ReadArchive(data []byte, limits skill.Limits) (*tree.Tree, error) {
	if !tree.IsArchive(data) {
		return nil, errors.New("the archive is not a tar, a tar.gz or a zip; 'knack pack' makes one")
	}
	t, err := tree.Unpack(data, limits)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(t.Files, func(f tree.File) bool {
		return f.Mode.IsDir() || strings.HasPrefix(f.Path, "__MACOSX/") || slices.ContainsFunc(strings.Split(f.Path, "/"), layout.IsLitter)
	})
	if len(files) > 0 {
		top, _, _ := strings.Cut(files[0].Path, "/")
		if !slices.ContainsFunc(files, func(f tree.File) bool { return !strings.HasPrefix(f.Path, top+"/") }) {
			for i := range files {
				files[i].Path = files[i].Path[len(top)+1:]
			}
		}
	}
	if t, err = tree.New(files); err != nil {
		return nil, err
	}
	return t.Plain(limits)
}

// Said returns the name and the description that a skill's header gives. Either may be "".
func Said(t *tree.Tree, limits skill.Limits) (name, description string, err error) {
	s, err := t.Open("skill", limits)
	if err != nil {
		return "", "", err
	}
	name, description = said(s)
	return name, description, nil
}

func said(s *skill.Skill) (name, description string) {
	var header struct{ Name string }
	_ = json.Unmarshal(s.Header(), &header) // a name that is no string is none
	if !s.Summarized {
		description = s.Description
	}
	return strings.TrimSpace(header.Name), description
}
