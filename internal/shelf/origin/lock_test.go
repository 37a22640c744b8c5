package origin_test

import (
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

func TestADamagedLockIsRefused(t *testing.T) {
	entry := "{source: s, digest: '" + someDigest + "', revision: '" + someDigest + "'}"
	const receipt = ".agents/skills/.knack/receipts/a.json"

	tests := map[string]testkit.Files{
		"merge conflict":  {origin.LockName: "version: 1\n<<<<<<< ours\n"},
		"newer version":   {origin.LockName: "version: 2\n"},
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
