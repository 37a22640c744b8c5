package recall

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

const (
	procedure = "Build the service and run its tests.\nThen send it to the staging cluster, one region at a time.\n"
	document  = "---\nname: deploy\ndescription: Deploy it.\n---\n" + procedure
	renamed   = "---\nname: ship\ndescription: Send it out.\n---\n" + procedure
)

type files map[string]string

func (f files) fingerprint(t *testing.T) Fingerprint {
	t.Helper()
	var all []tree.File
	for path, content := range f {
		all = append(all, tree.Plain(path, []byte(content), false))
	}
	whole, err := tree.New(all)
	if err != nil {
		t.Fatal(err)
	}

	fingerprint, err := FingerprintOf(whole, skill.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return fingerprint
}

func TestWhatCountsAsACopy(t *testing.T) {
	bad := files{"SKILL.md": document, "run.sh": "bad\n"}
	earlier := files{"SKILL.md": document, "notes.md": "Notes."}
	set := NewSet([]*Recall{
		{
			Skill:    "deploy",
			Version:  bad.fingerprint(t).Digest,
			Contents: []Fingerprint{bad.fingerprint(t)},
			Spared:   []string{earlier.fingerprint(t).Whole},
		},
		{Skill: "short", Contents: []Fingerprint{files{"SKILL.md": "---\ndescription: A.\n---\nGo."}.fingerprint(t)}},
	})
	onWindows := files{"SKILL.md": "\uFEFF" + strings.ReplaceAll(document, "\n", "\r\n"), "run.sh": "bad\r\n"}

	tests := []struct {
		name   string
		id     string
		files  files
		isCopy bool
	}{
		{"the same", "deploy", bad, true},
		{"saved on Windows", "deploy", onWindows, true},
		{"renamed", "ship", files{"SKILL.md": renamed, "run.sh": "bad\n"}, true},
		{"only the document", "", files{"SKILL.md": renamed}, true},
		{"with another file", "", files{"SKILL.md": document, "run.sh": "bad\n", "more": "x"}, true},
		{"with a mended script", "", files{"SKILL.md": document, "run.sh": "good\n"}, false},
		{"a fix that drops the script", "deploy", files{"SKILL.md": document}, false},
		{"an earlier version", "", earlier, false},
		{"reworded", "", files{"SKILL.md": document + "Then rest.", "run.sh": "bad\n"}, false},
		{"short, and renamed", "", files{"SKILL.md": "---\nname: b\ndescription: A.\n---\nGo."}, true},
		{"short, and alike by chance", "", files{"SKILL.md": "---\ndescription: B.\n---\nGo."}, false},
	}
	for _, test := range tests {
		found := set.OfContent(test.id, test.files.fingerprint(t))
		if (found != nil) != test.isCopy {
			t.Errorf("%s: got the recall %v", test.name, found)
		}
	}
}
