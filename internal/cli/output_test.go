package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// testOutput returns an output, and a function that returns what it has printed to standard output.
func testOutput(t *testing.T) (*output, func() string) {
	t.Helper()
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, stderr.Close()) })

	var stdout bytes.Buffer
	out := &output{stdout: bufio.NewWriter(&stdout), stderr: stderr}
	return out, func() string {
		testkit.Must(t, out.flush())
		return stdout.String()
	}
}

func TestTables(t *testing.T) {
	long := strings.Repeat("x", 40)
	tests := []struct {
		name    string
		columns int
		rows    []skillRow
		want    string
	}{
		{
			name: "columns line up",
			rows: []skillRow{{"a", "user", "", "one"}, {"bbb", "project", "[stale] ", "two"}},
			want: "a    user     one\nbbb  project  [stale] two\n",
		},
		{
			name: "wide characters take two columns",
			rows: []skillRow{{"日本", "", "", "one"}, {"abcd", "", "", "two"}},
			want: "日本    one\nabcd    two\n",
		},
		{
			name: "combining marks take none",
			rows: []skillRow{{"e\u0301", "", "", "one"}, {"e", "", "", "two"}},
			want: "e\u0301    one\ne    two\n",
		},
		{
			name: "a pipe gets the whole description",
			rows: []skillRow{{"a", "", "", long}},
			want: "a    " + long + "\n",
		},
		{
			name:    "a terminal gets what fits",
			columns: 30,
			rows:    []skillRow{{"a", "", "", long}},
			want:    "a    " + long[:24] + "…\n",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			out, printed := testOutput(t)
			out.columns = tt.columns
			printRows(out, tt.rows)
			if got := printed(); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestTextCannotDriveATerminal(t *testing.T) {
	const hostile = "before\x1b]0;title\x07\u009b2Jafter"
	printers := map[string]func(*output){
		"line":       func(out *output) { out.line(bold(hostile)) },
		"sourceLine": func(out *output) { out.sourceLine(green(hostile)) },
		"block":      func(out *output) { out.block(hostile) },
		"table":      func(out *output) { printRows(out, []skillRow{{name: hostile, description: "d"}}) },
		"JSON":       func(out *output) { testkit.Must(t, printJSON(out, hostile)) },
	}
	for name, printTo := range printers {
		out, printed := testOutput(t)
		out.columns = 80
		printTo(out)

		got := printed()
		if strings.ContainsAny(got, "\x1b\x07\u009b") || !strings.Contains(got, "after") {
			t.Errorf("%s printed %q", name, got)
		}
	}
}

func TestJSONListsAreWhole(t *testing.T) {
	for _, length := range []int{0, 1, 128, 129, 1024, 1025, 3000} {
		var rows []int
		for i := range length {
			rows = append(rows, i)
		}
		out, printed := testOutput(t)
		testkit.Must(t, printJSONList(out, rows))

		var got []int
		testkit.Must(t, json.Unmarshal([]byte(printed()), &got))
		if got == nil || !slices.Equal(got, rows) {
			t.Errorf("a list of %d came back with %d, or as null", length, len(got))
		}
	}
}
