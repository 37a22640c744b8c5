package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count writes a number with its noun: "1 skill", "2,830 skills".
func Count(n int, noun string) string {
	return english.Plural(n, noun, "")
}

// Number writes n with a comma between thousands.
func Number(n int) string {
	return humanize.Comma(int64(n))
}

// Size writes a byte count in the largest unit that it fills: "9 bytes", "1.5 KiB", "2 MiB".
func Size(n int64) string {
	// The library counts digits and not decimals, so it is asked for plenty, and one decimal is kept.
	digits, unit, _ := strings.Cut(humanize.IBytesN(uint64(max(n, 0)), 12), " ")
	value, _ := strconv.ParseFloat(digits, 64)
	if unit == "B" {
		unit = "bytes"
	}
	return humanize.Ftoa(math.RoundToEven(value*10)/10) + " " + unit
}

// List joins items as prose does: "a, b and c".
func List(items []string, conjunction string) string {
	return english.WordSeries(items, conjunction)
}

// ShortList joins at most limit items, and counts the rest: "a, b, c and 12 more".
func ShortList(items []string, limit int) string {
	if len(items) <= limit {
		return List(items, "and")
	}
	return strings.Join(items[:limit], ", ") + " and " + Number(len(items)-limit) + " more"
}

// CutRemedy splits a message worded as "cause; remedy". A message with no remedy gets the fallback.
func CutRemedy(message, fallback string) (cause, remedy string) {
	cause, remedy, found := strings.Cut(message, "; ")
	if !found {
		return message, fallback
	}
	return cause, remedy
}
