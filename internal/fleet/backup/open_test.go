package backup

import (
	"archive/tar"
	"errors"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestOpenRefusesWhatCreateWouldNotWrite(t *testing.T) {
	folder := tar.Header{Typeflag: tar.TypeDir, Name: "skills"}
	link := tar.Header{Typeflag: tar.TypeSymlink, Name: "skills/link", Linkname: ".."}
	file := func(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name} }

	for name, c := range map[string]struct {
		version int
		entries []tar.Header
		want    error
	}{
		"a later format":  {version: 2, want: ErrNewer},
		"no version":      {want: ErrNotABackup},
		"a way out":       {version: 1, entries: []tar.Header{folder, file("skills/../../x")}, want: ErrDamaged},
		"below a link":    {version: 1, entries: []tar.Header{folder, link, file("skills/link/x")}, want: ErrDamaged},
		"a name twice":    {version: 1, entries: []tar.Header{folder, link, file("skills/link")}, want: ErrDamaged},
		"an unknown root": {version: 1, entries: []tar.Header{file("other")}, want: ErrDamaged},
	} {
		path := filepath.Join(t.TempDir(), "backup")
		draft, err := NewDraft(path, false)
		testkit.Must(t, err)
		w, err := newEntryWriter(draft, header{Version: c.version})
		testkit.Must(t, err)
		for _, h := range c.entries {
			testkit.Must(t, w.add(&h, nil))
		}
		testkit.Must(t, errors.Join(w.finish(nil), draft.Finish()))

		if _, err := Open(t.Context(), path); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
