package console

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/text"
)

// pages are parsed on first need, so that other commands do not pay for them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"static": static, "markdown": markdown, "diff": diffOf, "bars": barsOf, "fileLink": fileLink,
		"count": text.Count, "number": text.Number, "line": text.Line, "printable": text.Printable, "shorten": text.Shorten, "sentence": sentence,
		"size":         text.Size,
		"consentLabel": consentLabel,
		"triggerKind":  triggerKind,
		"moment":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"day":          func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"join":         strings.Join, "fields": strings.Fields, "has": slices.Contains[[]string],
	}).ParseFS(files, "pages/_*.html"))
	byName := map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/[a-z]*.html") // the pattern is sound
	for _, name := range names {
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return byName
})

var staticHash = sync.OnceValue(func() uint32 {
	style, _ := files.ReadFile("static/console.css") // they are embedded
	script, _ := files.ReadFile("static/console.js")
	return crc32.ChecksumIEEE(append(style, script...))
})

func static(file string) string { return fmt.Sprintf("%sstatic/%s?%08x", Path, file, staticHash()) }

// sentence words an error for a page. It leaves the first word alone, which may be a name.
func sentence(message string) string {
	message = text.Line(strings.TrimRight(message, "."))
	if first, _, _ := strings.Cut(message, " "); slices.Contains(strings.Fields("a all an cannot every give history it its no nothing one part reading the there this that what"), first) {
		message = strings.ToUpper(first[:1]) + message[1:]
	}
	return message + "."
}

// fileLink is relative to a skill's page. A finding inside an archive leads to the archive.
func fileLink(file string, line int) string {
	file, _, _ = strings.Cut(file, "!")
	link := "?file=" + url.QueryEscape(file)
	if line > linesInAPage {
		link += fmt.Sprint("&page=", (line-1)/linesInAPage+1)
	}
	if line > 0 {
		link += fmt.Sprint("#L", line)
	}
	return link
}

type diffLine struct{ Kind, Text string }

// diffOf counts each hunk's lines, so that none of a skill's can pass for a file's heading.
func diffOf(patch string) (lines []diffLine) {
	var old, now int
	var from string
	for written := range strings.Lines(patch) {
		written = strings.TrimSuffix(written, "\n")
		l := diffLine{"file", written}
		switch inHunk := old > 0 || now > 0; {
		case strings.HasPrefix(written, `\`):
			l.Kind = "hunk"
		case inHunk && strings.HasPrefix(written, "+"):
			l.Kind, now = "added", now-1
		case inHunk && strings.HasPrefix(written, "-"):
			l.Kind, old = "removed", old-1
		case inHunk:
			l.Kind, old, now = "same", old-1, now-1
		case strings.HasPrefix(written, "--- a/"):
			from = written[len("--- a/"):]
			continue
		case strings.HasPrefix(written, "+++ b/"):
			l.Text = from
		case strings.HasPrefix(written, "@@"):
			var start int
			_, _ = fmt.Sscanf(written, "@@ -%d,%d +%d,%d", &start, &old, &start, &now) // tree.Patch wrote it
			l.Kind = "hunk"
		}
		l.Text = text.Printable(strings.TrimSuffix(l.Text, "\r"))
		lines = append(lines, l)
	}
	return lines
}

// A chart is bars in a box of 300 by 48.
type chart struct {
	Bars  []bar
	Total int
}

type bar struct {
	X, Y, Height int64
	Label        string
}

func barsOf(daily []int64) (c chart) {
	most := max(1, slices.Max(daily))
	for i, n := range daily {
		height, day := 2+46*n/most, time.Now().UTC().AddDate(0, 0, i+1-len(daily))
		c.Bars, c.Total = append(c.Bars, bar{int64(i) * 10, 48 - height, height, day.Format("2 Jan: ") + text.Count(int(n), "load")}), c.Total+int(n)
	}
	return c
}
