package console

import (
	"context"

	"github.com/knack/knack/internal/format/tree"
)

// A conflict is one file that two sides have changed, as the template "conflict" shows it.
type conflict struct {
	Path               string
	Base, Mine, Theirs string
	Merged             string // has both sides' changes
	Overlaps           bool   // both changed the same lines, which Merged has between markers
}

// newConflict merges the two sides' versions of a file.
func newConflict(ctx context.Context, path string, texts tree.Texts) (conflict, error) {
	merged, err := tree.MergeText(ctx, texts, tree.Neither)
	if err != nil {
		return conflict{}, err
	}
	return conflict{
		Path:     path,
		Base:     string(texts.Base),
		Mine:     string(texts.Ours),
		Theirs:   string(texts.Theirs),
		Merged:   string(merged.Text),
		Overlaps: merged.Conflicts,
	}, nil
}

// MyPatch returns what my side changed.
func (c conflict) MyPatch() (string, error) { return filePatch(c.Path, c.Base, c.Mine) }

// TheirPatch returns what their side changed.
func (c conflict) TheirPatch() (string, error) { return filePatch(c.Path, c.Base, c.Theirs) }

func filePatch(path, from, to string) (string, error) {
	before, err := tree.New([]tree.File{tree.Plain(path, []byte(from), false)})
	if err != nil {
		return "", err
	}
	after, err := tree.New([]tree.File{tree.Plain(path, []byte(to), false)})
	if err != nil {
		return "", err
	}
	return tree.Patch(before, after), nil
}
