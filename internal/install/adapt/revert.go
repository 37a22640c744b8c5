package adapt

import (
	"cmp"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Revert returns the source's own files, from those that some adaptations led to. It needs no source.
func Revert(files *tree.Tree, adaptations []origin.Adaptation, limits skill.Limits) (*tree.Tree, error) {
	if len(adaptations) > maxAdaptations {
		return nil, fault.Invalidf("it has more than %d recorded changes", maxAdaptations)
	}

	for _, adaptation := range slices.Backward(adaptations) {
		draft := NewDraft(files, limits)
		if err := draft.apply(origin.Adaptation{Edits: inverseOf(adaptation.Edits)}, nil); err != nil {
			return nil, err
		}

		wasAdded := func(file tree.File) bool {
			_, isCopy := adaptation.Copies[file.Path]
			isItsEdit := func(edit origin.Edit) bool { return edit.File == file.Path }
			return isCopy || len(file.Content) == 0 && slices.ContainsFunc(adaptation.Edits, isItsEdit)
		}
		files = &tree.Tree{Files: slices.DeleteFunc(slices.Clone(draft.Files.Files), wasAdded)}
	}
	return files, nil
}

// inverseOf returns the edits that take back some others, with one place each.
func inverseOf(edits []origin.Edit) []origin.Edit {
	var inverse []origin.Edit
	for _, edit := range edits {
		for _, at := range edit.At {
			inverse = append(inverse, origin.Edit{File: edit.File, At: []int{at}, Old: edit.New, New: edit.Old})
		}
	}
	slices.SortStableFunc(inverse, func(a, b origin.Edit) int { return cmp.Compare(a.At[0], b.At[0]) })

	// Each edit has moved the later places in its file.
	moved := map[string]int{}
	for _, edit := range inverse {
		edit.At[0] += moved[edit.File]
		moved[edit.File] += len(edit.Old) - len(edit.New)
	}
	return inverse
}
