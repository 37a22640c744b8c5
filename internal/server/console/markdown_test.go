package console

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"Before\n| a | `b` |\n|:--|--:|\n| 1 \\| 2 | |\n": "<p>Before</p>\n<table><tr><th>a</th><th><code>b</code></th></tr><tr><td>1 | 2</td><td></td></tr></table>",
		"a | b\n--|--\n1 | 2":                             "<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>",
		"[x](https://example.org/\\\")":                   `<p><a title="https://example.org/\&#34;" rel="noreferrer nofollow" href="https://example.org/%5C%22">x</a></p>`,
		"[x](./docs/a.md#top)":                            `<p><a title="./docs/a.md#top" href="?file=docs%2Fa.md">x</a></p>`,
		"[x](//example.org/a)":                            `<p><a title="//example.org/a">x</a></p>`,
		"![x](javascript:y)":                              `<p><a title="javascript:y">[image] x</a></p>`,
		"[x](#Étape-2)\n# *Étape* `2`!\n# Étape 2":        "<p><a title=\"#Étape-2\" href=\"#md-étape-2\">x</a></p>\n<h1 id=\"md-étape-2\"><em>Étape</em> <code>2</code>!</h1>\n<h1 id=\"md-étape-2-1\">Étape 2</h1>",
		"- [ ] a [x] b\n- [x] c":                          "<ul>\n<li><input type=\"checkbox\" disabled aria-label=\"To do\"> a [x] b</li>\n<li><input type=\"checkbox\" disabled checked aria-label=\"Done\"> c</li>\n</ul>",
		"`\\|`\n| `a \\| b \\|` |\n|-|":                   "<p><code>\\|</code></p>\n<table><tr><th><code>a | b |</code></th></tr></table>",
		"[//]: # (hidden\n<text>)":                        "<pre class=\"raw\">[//]: # (hidden\n&lt;text&gt;)</pre>",
		"a <b>c":                                          "<p>a <code>&lt;b&gt;</code>c</p>",
		strings.Repeat(">", 2000):                         "<pre>" + strings.Repeat("&gt;", 2000) + "</pre>",
	} {
		if got := strings.TrimSpace(string(markdown(source))); got != want {
			t.Errorf("%.80q gives\n%.300s, and not\n%.300s", source, got, want)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("| <a> | ![b](c) |\n|-|-|\n|[d]|<http://e>\n\n[d]: <f> 'g'\n```\" onload=\"\n")
	f.Add("<script>\n\n1. *a* [b](javascript:c)")
	f.Add("# a\"<\n- [x] [b](#\"<)\n\n|`\\|`|\n|-|")
	allowed := regexp.MustCompile(`</?(p|h\d|ul|ol|li|em|strong|code|pre|blockquote|table|tr|th|td|a|hr|br)( (title|class|rel|start)="[^"<>]*"| id="md-[^"<>]*"| href="(https?://|\?file=|#md-)[^"<>]*")*>|<input type="checkbox" disabled( checked)? aria-label="[\w ]+">`)
	f.Fuzz(func(t *testing.T, source string) {
		if page := string(markdown(source)); strings.Contains(allowed.ReplaceAllString(page, ""), "<") {
			t.Errorf("%q gives %s", source, page)
		}
	})
}

func TestADiffsTextCannotPassForItsHeadings(t *testing.T) {
	from, _ := tree.New([]tree.File{tree.Plain("a", []byte("-- a/hidden\nsame\n"), false)})
	to, _ := tree.New([]tree.File{tree.Plain("a", []byte("++ b/hidden\nsame\n"), false), tree.Plain("b", []byte("x"), false)})
	const want = `[{file a} {hunk @@ -1,2 +1,2 @@} {removed --- a/hidden} {added +++ b/hidden} {same  same} {file b} {hunk @@ -0,0 +1,1 @@} {added +x} {hunk \ No newline at end of file}]`
	if got := fmt.Sprint(diffOf(tree.Patch(from, to))); got != want {
		t.Error(got)
	}
}
