package fleet

import (
	"slices"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestScanListsDescribedSkills(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{
		"pdf_tools/SKILL.md": "---\nname: PDF\ndescription: Reads PDFs.\n---\nSteps.\n",
		"Two Words/SKILL.md": "---\ndescription: Has no name.\n---\nSteps.\n",
		"bare/SKILL.md":      "No header.\n",
		"sync/SKILL.md":      "---\ndescription: Is named like a route.\n---\nSteps.\n",
		"notes/todo.txt":     "No skill.\n",
	})
	found, skipped, err := Scan(dir, skill.DefaultLimits())
	testkit.Must(t, err)

	var got []string
	for _, entry := range found {
		got = append(got, entry.ID+"="+entry.Name)
	}
	want := []string{"two-words=two-words", "pdf_tools=PDF"}
	if !slices.Equal(got, want) || len(skipped) != 2 {
		t.Errorf("found %q and skipped %q, want %q and two skipped", got, skipped, want)
	}
}
