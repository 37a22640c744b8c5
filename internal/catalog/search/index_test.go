package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/testkit"
)

// A library is documents under keys that are never used twice.
type library struct {
	keys  []Key
	docs  []Document
	next  Key
	reads atomic.Int64
}

func (l *library) add(d Document) {
	l.next++
	l.keys = append(l.keys, l.next)
	l.docs = append(l.docs, d)
}

func (l *library) remove(i int) {
	l.keys = slices.Delete(l.keys, i, i+1)
	l.docs = slices.Delete(l.docs, i, i+1)
}

func numbered(n int) *library {
	l := &library{}
	for i := range n {
		l.add(Document{
			Name:        fmt.Sprint("skill-", i),
			Description: fmt.Sprint("topic", i%7, " common"),
			Body:        fmt.Sprint("step word", i, " common step"),
		})
	}
	return l
}

func (l *library) source() Source {
	return Source{Keys: l.keys, Read: func(i int) (Document, bool) {
		l.reads.Add(1)
		return l.docs[i], true
	}}
}

func (l *library) score(x *Index, query string) ([]float64, error) {
	refs, err := x.Sync(context.Background(), l.source())
	if err != nil {
		return nil, err
	}
	return NewCorpus(refs).Score(query)
}

func segmentsIn(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	testkit.Must(t, err)
	return files
}

func TestAnUpdatedIndexScoresAsANewOne(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("red green blue cyan pink grey 数据 отчет"))
	text := rapid.Map(rapid.SliceOfN(word, 0, 8), func(words []string) string { return strings.Join(words, " ") })
	testkit.Property(t, func(rt *rapid.T) {
		dir := t.TempDir()
		l := numbered(minStored)
		processes := []*Index{NewIndex(dir), NewIndex(dir)}
		for range rapid.IntRange(1, 6).Draw(rt, "rounds") {
			for range rapid.IntRange(0, 9).Draw(rt, "added") {
				l.add(Document{
					Name:        text.Draw(rt, "name"),
					Description: text.Draw(rt, "description"),
					Body:        text.Draw(rt, "body"),
				})
			}
			for range min(len(l.keys), rapid.IntRange(0, 6).Draw(rt, "removed")) {
				l.remove(rapid.IntRange(0, len(l.keys)-1).Draw(rt, "which"))
			}
			query := text.Draw(rt, "query") + " common step"
			got, err := l.score(processes[rapid.IntRange(0, 1).Draw(rt, "process")], query)
			want, _ := l.score(NewIndex(""), query)
			if err != nil || !slices.Equal(got, want) {
				rt.Fatalf("%v, %v; want %v", got, err, want)
			}
		}
	})
}

func TestOnlyWhatChangedIsRead(t *testing.T) {
	dir := t.TempDir()
	l := numbered(2*maxDocs + 100)
	_, err := l.score(NewIndex(dir), "common")
	testkit.Must(t, err)
	for edit := range 60 {
		l.reads.Store(0)
		l.remove(edit * 50)
		l.add(Document{Body: fmt.Sprint("edit", edit)})
		scores, err := l.score(NewIndex(dir), fmt.Sprint("edit", edit))
		testkit.Must(t, err)
		if hits, total := Best(scores, 1); l.reads.Load() != 1 || total != 1 || hits[0].ID != len(l.keys)-1 {
			t.Fatalf("edit %d read %d documents and found %v", edit, l.reads.Load(), hits)
		}
	}
	if files := segmentsIn(t, dir); len(files) > 10 {
		t.Errorf("small segments pile up: %d files", len(files))
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	const query = "topic3 common step word5"
	l := numbered(minStored)
	want, _ := l.score(NewIndex(""), query)
	noticed := 0
	testkit.Property(t, func(rt *rapid.T) {
		dir := t.TempDir()
		x := NewIndex(dir)
		_, err := l.score(x, query)
		testkit.Must(t, err)
		file := segmentsIn(t, dir)[0]
		data, _ := os.ReadFile(file)
		at := rapid.IntRange(0, len(data)-1).Draw(rt, "at")
		switch rapid.IntRange(0, 2).Draw(rt, "how") {
		case 0:
			data[at] ^= 0x80
		case 1:
			data = data[:at]
		default:
			clear(data[at:min(at+512, len(data))])
		}
		testkit.Must(t, os.WriteFile(file, data, 0o600))
		if rapid.Bool().Draw(rt, "restart") {
			x = NewIndex(dir)
		}
		got, err := l.score(x, query)
		if errors.Is(err, ErrDamaged) {
			noticed++
			got, err = l.score(x, query)
		}
		if err != nil || !slices.Equal(got, want) {
			rt.Fatalf("%v, %v; want %v", got, err, want)
		}
	})
	if noticed == 0 {
		t.Error("no query met the damage")
	}
}

func TestACancelledBuildKeepsItsWork(t *testing.T) {
	l := numbered(50)
	x := NewIndex(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	src := l.source()
	src.Read = func(i int) (Document, bool) {
		if i == 29 {
			cancel()
		}
		return l.docs[i], true
	}
	if _, err := x.Sync(ctx, src); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, err := l.score(x, "common"); err != nil || l.reads.Load() != 20 {
		t.Errorf("read %d documents, %v", l.reads.Load(), err)
	}
}

func TestAHugeVocabulary(t *testing.T) {
	var body strings.Builder
	for i := range wideNumber + 10 {
		fmt.Fprintf(&body, "%d ", i)
	}
	l := &library{}
	l.add(Document{Body: body.String() + "alpha omega beta"})
	l.add(Document{Body: body.String() + "omega alpha beta"})
	scores, err := l.score(NewIndex(""), "alpha beta")
	if err != nil || scores[0] == 0 || scores[1] <= scores[0] {
		t.Errorf("neighbouring words should win: %v, %v", scores, err)
	}
}

func TestAlike(t *testing.T) {
	got := Alike([]string{
		"Extract text and tables from PDF files", "Deploy the service to staging",
		"Extracts tables and text from a PDF file.",
		"Deploy the docs site", "PDF", "PDF", "Extract text, tables and images from PDF files",
	})
	if fmt.Sprint(got) != "[[0 2 6]]" {
		t.Error(got)
	}
}

func TestDuplicatesAreThoseThatComparingEveryPairFinds(t *testing.T) {
	testkit.Property(t, func(rt *rapid.T) {
		var texts []string
		var sets [][]int
		var want [][]int
		for i := range rapid.IntRange(0, 30).Draw(rt, "texts") {
			set := rapid.SliceOfNDistinct(rapid.IntRange(0, 11), 1, 10, rapid.ID).Draw(rt, "words")
			var b strings.Builder
			for _, word := range set {
				fmt.Fprintf(&b, "zq%c ", 'f'+word)
			}
			texts = append(texts, b.String())
			sets = append(sets, set)
			at := slices.IndexFunc(want, func(g []int) bool {
				isMissing := func(word int) bool { return !slices.Contains(sets[g[0]], word) }
				shared := len(slices.DeleteFunc(slices.Clone(set), isMissing))
				return 10*shared >= 6*(len(set)+len(sets[g[0]])-shared)
			})
			if at < 0 {
				at = len(want)
				want = append(want, nil)
			}
			want[at] = append(want[at], i)
		}
		want = slices.DeleteFunc(want, func(g []int) bool { return len(g) < 2 })
		if got := Duplicates(texts); fmt.Sprint(got) != fmt.Sprint(want) {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}
