package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

func dump(v Value) string {
	var b strings.Builder
	for _, f := range v.Fields() {
		for _, part := range []Value{f.Key, f.Value} {
			line, column := part.Position()
			fmt.Fprintf(&b, "%q %s %v %d:%d\n", part.node.Value, part.node.ShortTag(), part.node.Style, line, column)
		}
	}
	return b.String()
}

func FuzzFlatAgreesWithLibrary(f *testing.F) {
	for _, seed := range []string{
		"name: pdf\ndescription: Reads PDFs, [all] of them. It's \"fast\".\n",
		`name: "a: b"`, "name: 'a # b'", "version: 1.10\nnull: null\non: true",
		"date: 2026-01-02", "name: 漢字 😀",
		"name: a: b", "name: a #b", "name: a:", "name: a\u0085b",
		"name: \"\"", "name: \"", "a: b\n\n", "a: \xff", "a: b\tc",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) {
		node := parseFlat(src)
		if node == nil {
			return
		}
		want, err := parseWithLibrary(src)
		if got := dump(Value{node: node}); err != nil || got != dump(want) {
			t.Fatalf("%q reads as\n%s but the library gives\n%s (%v)", src, got, dump(want), err)
		}
	})
}

func TestCommonHeaderTakesTheFlatPath(t *testing.T) {
	if parseFlat("name: pdf\ndescription: \"Reads PDFs: all of them.\"\nlicense: MIT\n") == nil {
		t.Fatal("left to the library")
	}
}
