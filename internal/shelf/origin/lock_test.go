package origin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

var someDigest = "sha256:" + strings.Repeat("a", 64)

func TestALockReadsAsItWasWritten(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, origin.LockName)
	want := origin.Lock{
		"a": {Source: "example/a", Kind: "git", Digest: someDigest, Revision: someDigest, Clients: []string{"claude"}},
		"b": {Source: "./it's: odd", Kind: "folder", Digest: someDigest, Revision: someDigest},
	}
	testkit.Must(t, want.Write(path, dir))

	got, err := origin.ReadLock(path)
	testkit.Must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyANewFieldRaisesTheVersion(t *testing.T) {
	plain := origin.Record{Source: "example/a", Kind: "git", Digest: someDigest, Revision: someDigest}
	adapted := plain
	adapted.SourceRevision = someDigest
	adapted.Adaptations = []origin.Adaptation{{
		For:    origin.ForPaths,
		Copies: map[string]string{"_linked/a: b.md": "a: b.md"},
		Edits: []origin.Edit{
			{File: "SKILL.md", At: []int{3, 9}, Old: "", New: "\n  x: true\r\n\n\x00"},
			{File: "b.md", At: []int{0}, Old: "null", New: "12"},
		},
	}}

	for version, record := range map[int]*origin.Record{1: &plain, 2: &adapted} {
		dir := t.TempDir()
		path := filepath.Join(dir, origin.LockName)
		testkit.Must(t, origin.Lock{"a": record, "b": &plain}.Write(path, dir))
		testkit.Must(t, origin.WriteReceipt(dir, "a", dir, record))

		marks := map[string]string{path: "\nversion: %d\n", origin.ReceiptPath(dir, "a"): `"version": %d,`}
		for file, mark := range marks {
			data, err := os.ReadFile(file)
			testkit.Must(t, err)
			if !strings.Contains(string(data), fmt.Sprintf(mark, version)) {
				t.Errorf("want version %d, got:\n%s", version, data)
			}
		}

		lock, err := origin.ReadLock(path)
		testkit.Must(t, err)
		if !lock["a"].Equal(record) {
			t.Errorf("got %+v, want %+v", lock["a"], record)
		}
	}
}

func TestADamagedLockIsRefused(t *testing.T) {
	entry := "{source: s, digest: '" + someDigest + "', revision: '" + someDigest + "'}"
	const receipt = ".agents/skills/.knack/receipts/a.json"

	tests := map[string]testkit.Files{
		"merge conflict":  {origin.LockName: "version: 1\n<<<<<<< ours\n"},
		"newer version":   {origin.LockName: "version: 3\n"},
		"no version":      {origin.LockName: "skills: {}\n"},
		"unknown field":   {origin.LockName: "version: 1\nother: 1\n"},
		"path as a name":  {origin.LockName: "version: 1\nskills: {../a: " + entry + "}\n"},
		"no digest":       {origin.LockName: "version: 1\nskills: {a: {source: s}}\n"},
		"blank, yet used": {origin.LockName: "", receipt: `{"source": "s", "kind": "git"}`},
	}
	for name, files := range tests {
		_, err := origin.ReadLock(filepath.Join(testkit.Dir(t, files), origin.LockName))
		if err == nil || fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v, want the lock refused as invalid", name, err)
		}
	}
}
