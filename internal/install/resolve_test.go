package install

import (
	"errors"
	"testing"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/testkit"
)

func TestNameAndSource(t *testing.T) {
	tests := []struct{ name, location, wantName, wantLocation string }{
		{"pdf", "", "pdf", ""},
		{"", "pdf", "pdf", ""},
		{"team/skills", "", "", "team/skills"},
		{"./pdf", "", "", "./pdf"},
		{"pdf", "team/skills", "pdf", "team/skills"},
	}
	for _, test := range tests {
		name, location := NameAndSource(test.name, test.location)
		if name != test.wantName || location != test.wantLocation {
			t.Errorf("%+v gives %q and %q", test, name, location)
		}
	}
}

func TestFindOffered(t *testing.T) {
	pdf := &source.Skill{Name: "pdf", Path: "pdf"}
	docx := &source.Skill{Name: "docx", Path: "docx"}
	unnamed := &source.Skill{Name: "download", Path: ".", Unnamed: true}

	tests := []struct {
		skills      []*source.Skill
		asked, want string // want is "" if there is no such skill
	}{
		{[]*source.Skill{pdf, docx}, "docx", "docx"},
		{[]*source.Skill{pdf, docx}, "reader", ""},
		{[]*source.Skill{pdf}, "reader", "pdf"},
		{[]*source.Skill{unnamed}, "reader", "reader"},
	}
	for i, test := range tests {
		got, err := findOffered(&source.Source{Skills: test.skills}, test.asked)
		if test.want == "" {
			if !errors.Is(err, ErrNotFound) {
				t.Errorf("row %d gives %v, want ErrNotFound", i, err)
			}
			continue
		}
		testkit.Must(t, err)
		if got.Name != test.want {
			t.Errorf("row %d gives %s, want %s", i, got.Name, test.want)
		}
	}
}
