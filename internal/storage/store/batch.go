package store

import (
	"strconv"
	"strings"
)

// rowsPerInsert is how many rows one statement adds. More would save few round trips, and SQLite's driver
// binds numbered parameters in quadratic time.
const rowsPerInsert = 50

// valueLists returns the placeholders for some rows, such as "($1, $2), ($3, $4)".
func valueLists(rows, columns int) string {
	lists := make([]string, rows)
	for row := range lists {
		placeholders := make([]string, columns)
		for column := range placeholders {
			placeholders[column] = "$" + strconv.Itoa(row*columns+column+1)
		}
		lists[row] = "(" + strings.Join(placeholders, ", ") + ")"
	}
	return strings.Join(lists, ", ")
}
