package source

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
)

func TestResolveLinks(t *testing.T) {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	fsys := fstest.MapFS{
		"shared/notes.md": {},
		".git/config":     {},
		"a/notes.md":      link("../shared/notes.md"),
		"a/shared":        link("../shared"),
		"a/up":            link("../../outside"),
		"a/absolute":      link("/outside"),
		"a/git":           link("../.git/config"),
		"a/loop":          link("loop"),
		"a/dangling":      link("absent"),
	}
	tests := []struct {
		name    string
		want    string
		wantErr error
	}{
		{"a/notes.md", "shared/notes.md", nil},
		{"a/shared/notes.md", "shared/notes.md", nil},
		{"a/up", "", errLinkEscapes},
		{"a/absolute", "", errLinkEscapes},
		{"a/git", "", errLinkEscapes},
		{"a/loop", "", errLinkLoops},
		{"a/dangling", "", fs.ErrNotExist},
	}
	for _, test := range tests {
		got, _, err := resolveLinks(fsys, test.name)
		if got != test.want || !errors.Is(err, test.wantErr) {
			t.Errorf("%s gives %q, %v; want %q, %v", test.name, got, err, test.want, test.wantErr)
		}
	}
}
