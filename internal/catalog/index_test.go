package catalog_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text"
)

type indexRow struct {
	Name        string `xml:"name,attr"`
	Description string `xml:",chardata"`
}

// indexOf makes one tier for each list of descriptions, and parses their index as XML.
func indexOf(t rapid.TB, settings catalog.Settings, tiers ...[]string) (*catalog.Index, []indexRow) {
	var layers []catalog.Layer
	for rank, descriptions := range tiers {
		fsys := fstest.MapFS{}
		for i, description := range descriptions {
			name := fmt.Sprintf("t%d-s%03d", 9-rank, i) // so that name order is not tier order
			fsys[name+"/SKILL.md"] = &fstest.MapFile{Data: []byte(testkit.Skill(name, strconv.Quote(description)))}
		}
		layers = append(layers, catalog.Layer{Shelf: shelf.NewBundle("b", fsys, true, shelf.Options{})})
	}
	view, err := catalog.New(layers, settings).View(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	index := view.Index(nil)
	var parsed struct {
		Rows []indexRow `xml:"skill"`
	}
	if err := xml.Unmarshal([]byte(index.Text), &parsed); index.Text != "" && err != nil {
		t.Fatalf("%v in:\n%s", err, index.Text)
	}
	return index, parsed.Rows
}

func TestIndexKeepsItsBudgetAndItsMarkup(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"plain words ", "</skill>", "</available_skills>", "<skill name=\"x\">", "-->", "&",
		"\n", "\x1b[2J", "\u202e", "\uffff", "😀", "漢字",
		strings.Repeat("long ", 40),
	})
	description := rapid.Map(rapid.SliceOfN(piece, 1, 8), func(p []string) string { return strings.Join(p, "") })
	testkit.Property(t, func(t *rapid.T) {
		descriptions := rapid.SliceOfN(description, 1, 60).Draw(t, "descriptions")
		settings := catalog.Settings{
			IndexBudget: rapid.IntRange(0, 3000).Draw(t, "budget"),
			TopK:        rapid.Ptr(rapid.IntRange(0, 70), true).Draw(t, "k"),
		}
		index, rows := indexOf(t, settings, descriptions)
		allNamesFit := settings.IndexBudget >= 130+len(descriptions)*len(`<skill name="t9-s000"/> `)
		count := fmt.Sprintf("<!-- %d more", index.Omitted)
		switch {
		case text.Length(index.Text) > settings.IndexBudget:
			t.Fatalf("%d characters", text.Length(index.Text))
		case len(rows) != index.Listed() || len(rows)+index.Omitted != len(descriptions):
			t.Fatalf("%d rows, %d listed, %d omitted", len(rows), index.Listed(), index.Omitted)
		case settings.TopK != nil && len(rows) > *settings.TopK:
			t.Fatalf("%d rows", len(rows))
		case settings.TopK == nil && allNamesFit && index.Omitted > 0:
			t.Fatalf("every name fits, but %d are left out", index.Omitted)
		case index.Text != "" && index.Omitted > 0 && !strings.Contains(index.Text, count):
			t.Fatalf("no count of the rest in:\n%s", index.Text)
		case !slices.IsSortedFunc(rows, func(a, b indexRow) int { return strings.Compare(a.Name, b.Name) }):
			t.Fatalf("not in name order: %v", rows)
		}
	})
}

var long = strings.Repeat("word ", 100) + "end"

func TestDescriptionsShortenEvenly(t *testing.T) {
	index, rows := indexOf(t, catalog.Settings{IndexBudget: 2000}, append(slices.Repeat([]string{long}, 8), "Short."))
	if rows[8].Description != "Short." || utf8.RuneCountInString(index.Text) < 1950 {
		t.Errorf("room was wasted:\n%s", index.Text)
	}
	for _, row := range rows[:8] {
		if row.Description != rows[0].Description || !strings.HasSuffix(row.Description, "word…") {
			t.Errorf("%s: %q", row.Name, row.Description)
		}
	}
}

func TestHigherTiersGetTheRoomFirst(t *testing.T) {
	for _, lower := range []int{60, 500} { // every name fits, and not
		lowerTier := slices.Repeat([]string{long}, lower)
		_, rows := indexOf(t, catalog.Settings{IndexBudget: 2000}, []string{long, long}, lowerTier)
		for _, row := range rows[len(rows)-2:] {
			if !strings.HasPrefix(row.Name, "t9") || len(row.Description) < catalog.MinDescription-10 {
				t.Errorf("among %d: %v", lower, row)
			}
		}
	}
}

func TestOverflowSplitsTheRoomInHalves(t *testing.T) {
	index, _ := indexOf(t, catalog.Settings{IndexBudget: 8000}, slices.Repeat([]string{long}, 500))
	var described, bare int
	for line := range strings.Lines(index.Text) {
		if strings.HasSuffix(line, "</skill>\n") {
			described += text.Length(line)
		} else if strings.HasSuffix(line, "/>\n") {
			bare += len(line)
		}
	}
	if min(described, bare) < 3750 {
		t.Errorf("%d characters described, %d bare", described, bare)
	}
}
