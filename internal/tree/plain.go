package tree

import (
	"github.com/knack/knack/internal/fault"
	"github.com/knack/knack/skill"
)

// Plain returns a folder of only files, with the two usual modes, since that is what any sandbox can hold.
func (t *Tree) Plain(limits skill.Limits) (*Tree, error) {
	t = t.AsFolder()
	limits.FileBytes = limits.SkillBytes // these are not for the model
	s, err := t.Open("skill", limits)
	if err != nil {
		return nil, err
	}
	listed, err := s.Tree()
	if err == nil && len(listed.LeftOut) > 0 {
		err = fault.Invalidf("%s; %s", listed.LeftOut[0].Message, listed.LeftOut[0].Remedy)
	}
	if err != nil {
		return nil, err
	}
	files := make([]File, len(listed.Files))
	for i, f := range listed.Files {
		stored, _ := t.Find(f.Path)
		if stored.Path == "" || !stored.Mode.IsRegular() { // it is reached by a link
			if stored.Content, err = s.ReadFile(f.Path); err != nil {
				return nil, err
			}
		}
		files[i] = Plain(f.Path, stored.Content, f.Executable)
	}
	if t, err = New(files); err != nil {
		return nil, err
	}
	return t, t.CheckPortable()
}
