package author

import (
	"strings"

	"github.com/knack/knack/internal/text"
)

// AsShown returns text as it comes back from a browser, which keeps neither a line's end nor a NUL.
func AsShown(s string) string { return strings.ReplaceAll(text.Unix(s), "\x00", "\uFFFD") }

// resave encodes edited as old was, and gives each untouched line the very bytes that it had.
func resave(old []byte, edited string) []byte {
	saved := text.Resave(old, edited)
	if _, encoding := text.Decode(old); encoding == text.UTF16 {
		return saved
	}
	stored, was := linesOf(string(old))
	lines, now := linesOf(string(saved))
	for i, from := range match(was, now) {
		if from >= 0 {
			lines[i] = stored[from]
		}
		if i > 0 && lines[i] == "\n" && strings.HasSuffix(lines[i-1], "\r") { // or the two would be one line's end
			lines[i] = "\r"
		}
	}
	return []byte(strings.Join(lines, ""))
}

func linesOf(s string) (exact, shown []string) {
	for s != "" {
		line, eol, rest := text.CutLine(s)
		exact, shown, s = append(exact, line+eol), append(shown, AsShown(line+eol)), rest
	}
	return exact, shown
}

// match gives each line of now its place in was, or -1. It starts from both ends and from the
// lines that were unique, and spreads to their neighbours, as Heckel's diff does.
func match(was, now []string) []int {
	unique := make(map[string]int, len(was))
	for i, line := range was {
		if _, seen := unique[line]; seen {
			i = -1
		}
		unique[line] = i
	}
	from := make([]int, len(now))
	for i, line := range now {
		if at, known := unique[line]; known {
			from[i] = at
		} else {
			from[i] = -1
		}
	}
	spread := func(i, at, step int) {
		for ; i >= 0 && i < len(now); i += step {
			if from[i] < 0 && at >= 0 && at < len(was) && was[at] == now[i] {
				from[i] = at
			}
			if at = -1; from[i] >= 0 {
				at = from[i] + step
			}
		}
	}
	spread(0, 0, 1)
	spread(len(now)-1, len(was)-1, -1)
	return from
}
