package origin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

var longBody = strings.Repeat("Sort the files.\n", 10)

func document(name, description, body string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n" + body
}

func parse(t *testing.T, folder, document string) *skill.Skill {
	t.Helper()
	s, err := skill.Parse(folder, []byte(document))
	testkit.Must(t, err)
	return s
}

func TestWhatCountsAsACopy(t *testing.T) {
	long, short := document("tidy", "Tidy.", longBody), document("tidy", "Tidy.", "Sort.")
	cases := []struct {
		name           string
		recorded, seen string
		age            time.Duration // of the seen document, when the text was recorded
		want           bool
	}{
		{name: "the same", recorded: long, seen: long, want: true},
		{name: "other line ends", recorded: long, seen: strings.ReplaceAll(long, "\n", "\r\n"), want: true},
		{name: "a byte-order mark", recorded: long, seen: "\ufeff" + long, want: true},
		{name: "another name", recorded: long, seen: document("neat", "Tidy.", longBody), want: true},
		{name: "another description", recorded: long, seen: document("tidy", "Neat.", longBody), want: true},
		{name: "another body", recorded: long, seen: long + "More.", want: false},
		{name: "a short body", recorded: short, seen: short, want: true},
		{name: "a short body and another name", recorded: short, seen: document("neat", "Tidy.", "Sort."), want: false},
		{
			name:     "a short body, a long description and another name",
			recorded: document("tidy", strings.Repeat("Tidy. ", 20), "Sort."),
			seen:     document("neat", strings.Repeat("Tidy. ", 20), "Sort."),
			want:     true,
		},
		{name: "a short text in another folder", recorded: "Sort.", seen: "Sort.", want: true},
		{name: "an older original", recorded: long, seen: long, age: time.Second, want: false},
		{name: "a copy dated by a coarse clock", recorded: long, seen: long, age: 10 * time.Millisecond, want: true},
	}
	since := time.Unix(1_800_000_000, 500_000_000)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			log := origin.NewContentLog(filepath.Join(t.TempDir(), "log"))
			testkit.Must(t, log.Add(since, parse(t, "here", c.recorded)))
			contents, err := log.Contents()
			testkit.Must(t, err)

			seen := parse(t, "there", c.seen)
			changed := since.Add(-c.age).UnixNano()
			got := contents.MayHaveCopy(seen.Name, seen.Description, changed) && contents.HasCopy(seen, changed)
			if got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestTheContentLogOutlastsATornLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	testkit.Must(t, os.WriteFile(path, []byte("v2 of a later release\nv1 text 00ff"), 0o644))
	s := parse(t, "", document("tidy", "Tidy.", longBody))

	reader := origin.NewContentLog(path)
	if reader.Has(s) {
		t.Error("it has a text that was never added")
	}
	testkit.Must(t, origin.NewContentLog(path).Add(time.Time{}, s))
	if !reader.Has(s) {
		t.Error("it lacks what another writer has added")
	}
}

func TestAContentLogWithoutAPathRecordsNothing(t *testing.T) {
	s := parse(t, "", document("tidy", "Tidy.", longBody))
	for _, log := range []*origin.ContentLog{nil, origin.NewContentLog("")} {
		testkit.Must(t, log.Add(time.Now(), s))
		if log.Has(s) {
			t.Error("it has the text")
		}
	}
}
