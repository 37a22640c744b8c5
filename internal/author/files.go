package author

import (
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/fault"
	"github.com/knack/knack/internal/tree"
)

// Files returns the skill as a plain tree, less the file at the path except. It
// refuses to leave anything else out.
func (t Target) Files(except string) (*tree.Tree, error) {
	s, err := t.Open()
	if err != nil {
		return nil, err
	}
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
		path := filepath.Join(t.Path, filepath.FromSlash(f.Path))
		if info, err := os.Stat(path); err == nil && os.SameFile(info, excepted) {
			continue
		}
		content, err := s.ReadFile(f.Path)
		if err != nil && t.document != "" { // too large to give a model, which is no reason here
			content, err = os.ReadFile(path)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, tree.Plain(f.Path, content, f.Executable))
	}
	packed, err := tree.New(files)
	if err != nil {
		return nil, err
	}
	return packed, packed.CheckPortable()
}
