package api

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// pagers each page the numbers from 1 to 5.
var pagers = map[string]func(*Call, Paging) ([]int, error){
	"by key": func(c *Call, p Paging) ([]int, error) {
		return page(c, p, []int{3, 1, 5, 2, 4}, strconv.Itoa)
	},
	"by position": func(c *Call, p Paging) ([]int, error) {
		return pageRanked(c, p, []int{1, 2, 3, 4, 5})
	},
	"by ID": func(c *Call, p Paging) ([]int, error) {
		return pageTable(c, p, table[int]{
			read:  readNumbers,
			count: func() (int, error) { return 5, nil },
			id:    idOfNumber,
		})
	},
}

// idOfNumber makes the first number the latest row.
func idOfNumber(n int) int64 { return int64(10 - n) }

func readNumbers(r store.Range) ([]int, error) {
	rows := slices.DeleteFunc([]int{1, 2, 3, 4, 5}, func(n int) bool {
		return r.Before != 0 && idOfNumber(n) >= r.Before
	})
	rows, _ = Cut(Paging{Offset: r.Offset, Limit: r.Limit}, rows)
	return rows, nil
}

func TestCursorsLeadThroughAList(t *testing.T) {
	tests := map[string]struct {
		first Paging
		want  [][]int
	}{
		"no limit":               {Paging{}, [][]int{{1, 2, 3, 4, 5}}},
		"a short last page":      {Paging{Limit: 2}, [][]int{{1, 2}, {3, 4}, {5}}},
		"a full last page":       {Paging{Limit: 5}, [][]int{{1, 2, 3, 4, 5}}},
		"an offset":              {Paging{Limit: 2, Offset: 1}, [][]int{{2, 3}, {4, 5}}},
		"an offset past the end": {Paging{Offset: math.MaxInt}, [][]int{{}}},
		"the largest limit":      {Paging{Limit: math.MaxInt}, [][]int{{1, 2, 3, 4, 5}}},
	}
	for kind, pager := range pagers {
		for name, test := range tests {
			t.Run(kind+"/"+name, func(t *testing.T) {
				paging := test.first
				for i, want := range test.want {
					c := &Call{}
					got, err := pager(c, paging)
					if err != nil {
						t.Fatal(err)
					}
					if !slices.Equal(got, want) || c.Page.Total != 5 {
						t.Fatalf("page %d is %v of %d items, want %v of 5", i, got, c.Page.Total, want)
					}

					isLast := i == len(test.want)-1
					if (c.Page.Next == "") != isLast {
						t.Fatalf("page %d has the cursor %q", i, c.Page.Next)
					}
					paging = Paging{Limit: paging.Limit, Cursor: c.Page.Next}
				}
			})
		}
	}
}

func TestBadPagingIsInvalid(t *testing.T) {
	for kind, pager := range pagers {
		for _, paging := range []Paging{{Limit: -1}, {Offset: -1}, {Cursor: "no cursor!"}} {
			_, err := pager(&Call{}, paging)
			if fault.KindOf(err) != fault.Invalid {
				t.Errorf("%s, with %+v: %v", kind, paging, err)
			}
		}
	}
}

func TestAChangeBetweenPagesNeitherRepeatsNorSkips(t *testing.T) {
	first := &Call{}
	if _, err := page(first, Paging{Limit: 2}, []int{2, 3, 4, 5}, strconv.Itoa); err != nil {
		t.Fatal(err)
	}

	for _, changed := range [][]int{{1, 2, 3, 4, 5}, {4, 5}} {
		got, err := page(&Call{}, Paging{Cursor: first.Page.Next}, changed, strconv.Itoa)
		if err != nil || !slices.Equal(got, []int{4, 5}) {
			t.Errorf("the second page of %v is %v, %v", changed, got, err)
		}
	}
}

func TestASearchRanksOneItemMoreThanItsPage(t *testing.T) {
	tests := []struct {
		paging Paging
		want   int
	}{
		{Paging{}, 100},
		{Paging{Limit: 10}, 11},
		{Paging{Limit: 10, Offset: 5, Cursor: "20"}, 36},
		{Paging{Limit: math.MaxInt, Offset: math.MaxInt}, 100},
	}
	for _, test := range tests {
		if got := test.paging.reach(100); got != test.want {
			t.Errorf("%+v: got %d, want %d", test.paging, got, test.want)
		}
	}
}
