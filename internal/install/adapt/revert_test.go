package adapt

import (
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestRevertGivesTheSourcesFiles(t *testing.T) {
	source, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte("../a ../bb ../a end"), false)})
	testkit.Must(t, err)
	draft := NewDraft(source, skill.DefaultLimits())

	mended := origin.Adaptation{
		Copies: map[string]string{"linked/a": "a"},
		Edits: []origin.Edit{
			{File: "SKILL.md", At: []int{0, 11}, Old: "../a", New: "linked/a"},
			{File: "SKILL.md", At: []int{5}, Old: "../bb", New: "b"},
			{File: "linked/a", At: []int{0}, Old: "x", New: "yy"},
		},
	}
	testkit.Must(t, draft.apply(mended, []tree.File{tree.Plain("linked/a", []byte("x"), false)}))
	testkit.Must(t, draft.Rewrite(origin.ForHiding, map[string][]byte{
		"SKILL.md": []byte("linked/a b linked/a, the end"), "agents/new.yaml": []byte("new"),
	}))

	reverted, err := Revert(draft.Files, draft.Adaptations, skill.DefaultLimits())
	testkit.Must(t, err)
	if reverted.Revision() != source.Revision() {
		t.Error(tree.Patch(source, reverted))
	}
	if _, err := Revert(source, draft.Adaptations, skill.DefaultLimits()); err == nil {
		t.Error("changes were taken back that had not been made")
	}
}
