package cli

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/knack/knack/internal/text"
)

// A skillRow is one line of a table. Other lists, such as agents and taps, borrow its columns.
type skillRow struct{ name, tier, marks, description string }

// bracketed formats the marks of a skillRow.
func bracketed(marks []string) string {
	if len(marks) == 0 {
		return ""
	}
	return "[" + strings.Join(marks, "; ") + "] "
}

// printRows prints a table, and cuts each description to the width of the terminal.
func printRows(out *output, rows []skillRow) {
	printTable(out, rows, out.fit)
}

// printWholeRows prints a table whose descriptions are never cut short.
func printWholeRows(out *output, rows []skillRow) {
	printTable(out, rows, func(description string, _ int) string { return description })
}

func printTable(out *output, rows []skillRow, fit func(description string, used int) string) {
	// One very long name should not push every description aside.
	const widestName = 36

	var nameWidth, tierWidth int
	for _, row := range rows {
		nameWidth = max(nameWidth, min(cells(row.name), widestName))
		tierWidth = max(tierWidth, len(row.tier))
	}

	for _, row := range rows {
		name := pad(row.name, nameWidth)
		tier := pad(row.tier, tierWidth)
		description := fit(row.description, cells(name)+cells(tier)+cells(row.marks))
		out.line(bold(name), dim(tier), yellow(row.marks), plain(description))
	}
}

// pad fills s to n columns, and adds the gap between two columns.
func pad(s string, n int) string {
	const gap = 2
	return s + strings.Repeat(" ", max(0, n-cells(s))+gap)
}

// fit cuts s to what is left of a terminal's line after used columns.
func (o *output) fit(s string, used int) string {
	if o.columns == 0 {
		return s
	}
	const leastRoom = 20
	return runewidth.Truncate(text.Line(s), max(o.columns-used, leastRoom), "…")
}

// cells returns how many columns of a terminal s takes.
func cells(s string) int {
	return runewidth.StringWidth(s)
}
