package manifest

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	for content, line := range map[string]int{
		"group: {}":                               1,
		"skills: {a: {links: no}}":                1,
		"groups: {}\nversion: 2":                  2,
		"version: 1\ngroup: {}":                   2,
		"version: 1\ngroups: [a]":                 2,
		"version: 1\ngroups:\n  A: [x]":           3,
		"version: 1\ngroups:\n  a: [{x: y}]":      3,
		"version: 1\ngroups:\n  a: x, y":          3,
		"version: 1\ngroups:\n  a: []\n  a: []":   4,
		"version: 1\nassignments:\n  a: on":       3,
		"version: 1\nassignments: {a: {all: }}":   2,
		"version: 1\nskills: {a: {path: ../b}}":   2,
		"version: 1\nskills: {a: {trust: local}}": 2,
		"version: 1\nskills: {a: {metadata: x}}":  2,
		"version: 1\n---\ngroups: {}":             2,
	} {
		_, err := parse([]byte(content))
		if damaged, ok := errors.AsType[*DamagedError](err); !ok || damaged.Line != line {
			t.Errorf("%q: got %v, want line %d", content, err, line)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	// YAML would take most of these names for something other than text.
	d := fleet.Declaration{
		Groups: map[string][]string{"on": {"007", "null", "1e3"}, "empty": {}},
		Assignments: map[string]fleet.DeclaredAssignments{
			"no": {All: new(false), Groups: map[string]bool{"on": true}, Owners: map[string]bool{"007": false}},
		},
	}
	files, err := Files(d, skill.Limits{})
	testkit.Must(t, err)
	written, _ := files.Find(FileName)

	asSavedOnWindows := "\uFEFF" + strings.ReplaceAll(string(written.Content), "\n", "\r\n")
	for _, content := range []string{string(written.Content), asSavedOnWindows} {
		got, err := parse([]byte(content))
		testkit.Must(t, err)
		if !reflect.DeepEqual(got.groups, d.Groups) || !reflect.DeepEqual(got.assignments, d.Assignments) {
			t.Errorf("got %+v from:\n%s", got, content)
		}
	}
}
