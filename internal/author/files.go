package author

import (
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Files returns the skill as a plain tree, less the file at the path except, and lists the
// private files that stay behind. It refuses to leave anything else out, and fails with a
// [*tree.CredentialError] if the tree would hold a credential.
func (t Target) Files(except string, limits skill.Limits) (*tree.Tree, []private.Omission, error) {
	shared, omitted, err := t.openShared(limits)
	if err != nil {
		return nil, nil, err
	}
	files, err := t.readFiles(shared, except)
	if err != nil {
		return nil, nil, err
	}

	packed, err := tree.New(files)
	if err != nil {
		return nil, nil, err
	}
	err = packed.CheckPortable()
	if err != nil {
		return nil, nil, err
	}
	return packed, omitted, packed.CheckCredentials()
}

// openShared reads the skill as if its private files were not there.
func (t Target) openShared(limits skill.Limits) (*skill.Skill, []private.Omission, error) {
	whole, err := t.Open()
	if err != nil || t.selection == nil {
		return whole, nil, err
	}
	selection, err := t.selection()
	if err != nil || selection == nil {
		return whole, nil, err
	}

	limits.FileBytes = limits.SkillBytes // a file may be too large for a model, which is no reason here
	shared, err := selection.Open(whole.Name, limits)
	return shared, selection.Omitted, err
}

func (t Target) readFiles(s *skill.Skill, except string) ([]tree.File, error) {
	listed, err := s.Tree()
	if err != nil {
		return nil, err
	}
	if len(listed.LeftOut) > 0 {
		return nil, fault.Invalidf("%s; %s", listed.LeftOut[0].Message, listed.LeftOut[0].Remedy)
	}

	excepted, _ := os.Stat(except) // it need not exist
	var files []tree.File
	for _, f := range listed.Files {
		info, err := os.Stat(filepath.Join(t.Path, filepath.FromSlash(f.Path)))
		if err == nil && os.SameFile(info, excepted) {
			continue
		}
		content, err := s.ReadFile(f.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, tree.Plain(f.Path, content, f.Executable))
	}
	return files, nil
}
