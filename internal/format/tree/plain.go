package tree

import (
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Plain returns the skill as it is shipped: a folder of only files, with the two usual modes,
// since that is what any sandbox can hold, and without its private files.
func (t *Tree) Plain(limits skill.Limits) (*Tree, error) {
	shared, _, err := t.AsFolder().Shared("")
	if err != nil {
		return nil, err
	}

	limits.FileBytes = limits.SkillBytes // these are not for the model
	opened, err := shared.Open("skill", limits)
	if err != nil {
		return nil, err
	}
	listed, err := opened.Tree()
	if err != nil {
		return nil, err
	}
	if len(listed.LeftOut) > 0 {
		return nil, fault.Invalidf("%s; %s", listed.LeftOut[0].Message, listed.LeftOut[0].Remedy)
	}

	files := make([]File, len(listed.Files))
	for i, f := range listed.Files {
		stored, found := shared.Find(f.Path)
		if !found || !stored.Mode.IsRegular() { // it is reached by a link
			stored.Content, err = opened.ReadFile(f.Path)
			if err != nil {
				return nil, err
			}
		}
		files[i] = Plain(f.Path, stored.Content, f.Executable)
	}

	plain, err := New(files)
	if err != nil {
		return nil, err
	}
	return plain, plain.CheckPortable()
}
