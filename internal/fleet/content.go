package fleet

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// ErrMissing is a folder that is not there, or has no entry file.
var ErrMissing = fault.Invalidf("there is no skill at that path")

// ReadFolder returns the skill in a folder, or in one file, and the private files that stay behind.
// It fails with a [*tree.CredentialError] if the rest holds a credential.
func ReadFolder(dir string, limits skill.Limits) (*tree.Tree, []private.Omission, error) {
	target, err := locate(dir)
	if err != nil {
		return nil, nil, err
	}
	shared, omitted, err := tree.ReadShared(target, limits)
	if err != nil {
		return nil, nil, err
	}
	files, err := shippable(shared, limits)
	return files, omitted, err
}

// locate returns the real folder or loose file that a path means, before all of what may be a whole disk is read.
func locate(dir string) (string, error) {
	target, err := filepath.EvalSymlinks(dir)
	if disk.IsAbsent(err) {
		return "", fmt.Errorf("cannot read %s: %w", dir, ErrMissing)
	}
	if err != nil {
		return "", fault.Invalidf("cannot read %s: %w", dir, disk.Cause(err))
	}

	files, err := os.ReadDir(target)
	switch {
	case err == nil && layout.EntryIn(files) == "":
		return "", fmt.Errorf("%s has no %s: %w", dir, layout.Entry, ErrMissing)
	case err == nil:
		return target, nil
	case layout.IsEntry(filepath.Base(target)):
		return filepath.Dir(target), nil
	case layout.IsMarkdown(target):
		return target, nil
	}
	return "", fault.Invalidf("%s is neither a skill's folder nor a Markdown file", dir)
}

func shippable(shared *tree.Tree, limits skill.Limits) (*tree.Tree, error) {
	files, err := shared.Plain(limits)
	if err != nil {
		return nil, err
	}
	err = files.CheckCredentials()
	if err != nil {
		return nil, err
	}
	return files, nil
}

// ReadArchive is ReadFolder for the skill at the top of a tar or a zip, or in its only folder.
func ReadArchive(data []byte, limits skill.Limits) (*tree.Tree, []private.Omission, error) {
	if !tree.IsArchive(data) {
		return nil, nil, fault.Invalidf("the archive is not a tar, a tar.gz or a zip; 'knack pack' makes one")
	}
	unpacked, err := tree.Unpack(data, limits)
	if err != nil {
		return nil, nil, err
	}
	whole, err := tree.New(skillFiles(unpacked.Files))
	if err != nil {
		return nil, nil, err
	}

	shared, omitted, err := whole.Shared("")
	if err != nil {
		return nil, nil, err
	}
	files, err := shippable(shared, limits)
	return files, omitted, err
}

// skillFiles drops an archive's litter, and the folder around the rest if there is one.
func skillFiles(files []tree.File) []tree.File {
	files = slices.DeleteFunc(files, func(f tree.File) bool {
		isLitter := slices.ContainsFunc(strings.Split(f.Path, "/"), layout.IsLitter)
		return f.Mode.IsDir() || strings.HasPrefix(f.Path, "__MACOSX/") || isLitter
	})
	if len(files) == 0 {
		return files
	}

	top, _, _ := strings.Cut(files[0].Path, "/")
	if slices.ContainsFunc(files, func(f tree.File) bool { return !strings.HasPrefix(f.Path, top+"/") }) {
		return files
	}
	for i := range files {
		files[i].Path = files[i].Path[len(top)+1:]
	}
	return files
}

// HeaderFields returns the name and the description that a skill's header gives. Either may be "".
func HeaderFields(t *tree.Tree, limits skill.Limits) (name, description string, err error) {
	s, err := t.Open("skill", limits)
	if err != nil {
		return "", "", err
	}
	name, description = nameAndDescription(s)
	return name, description, nil
}

// nameAndDescription returns what the header itself gives, and nothing that was derived from the body.
func nameAndDescription(s *skill.Skill) (name, description string) {
	var header struct{ Name string }
	_ = json.Unmarshal(s.Header(), &header) // a name that is no string is none
	if !s.Summarized {
		description = s.Description
	}
	return strings.TrimSpace(header.Name), description
}
