// Package testkit is what the tests of several packages share.
package testkit

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/testkit/corpus"
)

// Skill returns a valid document.
func Skill(name, description string, fields ...string) string {
	lines := append([]string{"---", "name: " + name, "description: " + description}, fields...)
	return strings.Join(lines, "\n") + "\n---\nSteps of " + name + ".\n"
}

// Files maps slash paths to content. Content of "-> target" makes a link.
type Files map[string]string

// Dir writes files into a new temporary folder.
func Dir(t testing.TB, files Files) string {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return dir
}

// Write adds files to a folder, writing over any that are there.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			Must(t, os.Symlink(target, path))
		} else {
			Must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// Must stops a test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails a test unless err mentions every one of parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that mentions %q", parts)
	}
	WantText(t, err.Error(), parts...)
}

// WantText fails a test unless text holds every one of parts.
func WantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

// Property checks a property with a fixed seed, unless -rapid.seed gives another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Must(t, flag.Set("rapid.seed", "1"))
	}
	Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// IsRequired reports whether KNACK_REQUIRE lists something.
func IsRequired(thing string) bool { return strings.Contains(os.Getenv("KNACK_REQUIRE"), thing) }

// Lacking skips a test for want of something that the machine need not have.
// If KNACK_REQUIRE lists that thing, as it does in CI, the test fails instead.
func Lacking(t testing.TB, thing, howToGet string) {
	t.Helper()
	if IsRequired(thing) {
		t.Fatalf("%s is required: %s", thing, howToGet)
	}
	t.Skipf("no %s: %s", thing, howToGet)
}

// Corpus unpacks the library of real skills, or skips the test.
func Corpus(t testing.TB) (string, []corpus.Skill) {
	t.Helper()
	dir, skills, err := corpus.Unpack(t.TempDir())
	if errors.Is(err, corpus.ErrAbsent) {
		Lacking(t, "corpus", err.Error())
	}
	Must(t, err)
	return dir, skills
}

var freeze = flag.Bool("freeze", false, "add what is new to the lists of what is promised")

// Frozen holds a surface, as a line for each thing in it, to the list of what has been promised.
func Frozen(t testing.TB, file string, surface []string) {
	t.Helper()
	data, _ := os.ReadFile(file) // without it, all is new
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(surface, line) {
			t.Errorf("this was promised, and is gone or has changed: %s", line)
		}
	}
	for _, line := range surface {
		if !slices.Contains(promised, line) && !*freeze {
			t.Errorf("this would be promised for good; if that is meant, run this test with -freeze: %s", line)
		}
	}
	if *freeze {
		all := slices.Concat(promised, surface)
		slices.Sort(all)
		Must(t, os.WriteFile(file, []byte(strings.Join(slices.Compact(all), "\n")+"\n"), 0o644))
	}
}
