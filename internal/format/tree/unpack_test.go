package tree_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// tarOf and zipOf do not check their files, so that they can make bad archives.
func tarOf(t *testing.T, files ...tree.File) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, (&tree.Tree{Files: files}).WriteTar(&out))
	return out.Bytes()
}

func zipOf(t *testing.T, files ...tree.File) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, (&tree.Tree{Files: files}).WriteZip(&out, ""))
	return out.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func TestUnpack(t *testing.T) {
	var hardLink bytes.Buffer
	w := tar.NewWriter(&hardLink)
	must(t, w.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: "a/b", Linkname: "c"}))
	must(t, w.Close())

	mixed := mixedTree(t)
	cases := []struct {
		name string
		data []byte
		want *tree.Tree
	}{
		{"tar", tarOf(t, mixed.Files...), mixed},
		{"gzipped tar", gzipped(t, tarOf(t, mixed.Files...)), mixed},
		{"hard link", hardLink.Bytes(), treeOf(t, link("a/b", "../c"))},
		{"zip from Windows", zipOf(t, script(`a\b`, "x")), treeOf(t, script("a/b", "x"))},
	}
	for _, c := range cases {
		got, err := tree.Unpack(c.data, skill.DefaultLimits())
		if err != nil || got.ID() != c.want.ID() || !tree.IsArchive(c.data) {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}

func TestUnpackRefusals(t *testing.T) {
	good := gzipped(t, tarOf(t, file("a", "x")))
	badChecksum := bytes.Clone(good)
	badChecksum[len(good)-8] ^= 1

	cases := map[string][]byte{
		"upwards":        tarOf(t, file("a/../../b", "")),
		"absolute":       tarOf(t, file("/a", "")),
		"drive":          zipOf(t, file(`C:\a`, "")),
		"through a link": tarOf(t, link("a", ".."), file("a/b", "")),
		"too many files": tarOf(t, file("a", ""), file("b", ""), file("c", "")),
		"too large":      zipOf(t, file("a", strings.Repeat("x", 101))),
		"cut off":        good[:len(good)/2],
		"bad checksum":   badChecksum,
	}
	for name, data := range cases {
		_, err := tree.Unpack(data, skill.Limits{Files: 2, SkillBytes: 100})
		if fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
