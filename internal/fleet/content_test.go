package fleet

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestReadFolderFindsTheSkill(t *testing.T) {
	const document = "---\nname: pdf\ndescription: Reads PDFs.\n---\nSteps.\n"
	dir := testkit.Dir(t, testkit.Files{
		"pdf/SKILL.md":   document,
		"pdf/.env":       "MODE=test\n",
		"loose.md":       document,
		"notes/todo.txt": "No skill.\n",
	})
	tests := []struct {
		path        string
		wantOmitted int
		wantErr     error
	}{
		{"pdf", 1, nil},
		{"pdf/SKILL.md", 1, nil},
		{"loose.md", 0, nil},
		{"notes", 0, ErrMissing},
		{"absent", 0, ErrMissing},
	}
	for _, test := range tests {
		_, omitted, err := ReadFolder(filepath.Join(dir, test.path), skill.DefaultLimits())
		if !errors.Is(err, test.wantErr) || len(omitted) != test.wantOmitted {
			t.Errorf("%s leaves %v behind, with the error %v", test.path, omitted, err)
		}
	}
}

func TestSkillFilesDropsTheOuterFolder(t *testing.T) {
	tests := []struct{ packed, want string }{
		{"SKILL.md run.sh", "SKILL.md run.sh"},
		{"pdf/SKILL.md pdf/scripts/run.sh", "SKILL.md scripts/run.sh"},
		{"__MACOSX/pdf/x pdf/.DS_Store pdf/SKILL.md", "SKILL.md"},
		{"a/SKILL.md b/SKILL.md", "a/SKILL.md b/SKILL.md"},
		{"", ""},
	}
	for _, test := range tests {
		var files []tree.File
		for path := range strings.FieldsSeq(test.packed) {
			files = append(files, tree.Plain(path, nil, false))
		}

		var got []string
		for _, file := range skillFiles(files) {
			got = append(got, file.Path)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%q gives %q, want %q", test.packed, got, test.want)
		}
	}
}
