package console

import (
	"regexp"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	tests := []struct{ source, want string }{
		{
			"Before\n| a | `b` |\n|:--|--:|\n| 1 \\| 2 | |\n",
			"<p>Before</p><table tabindex=\"0\"><thead><tr><th>a</th><th><code>b</code></th></tr></thead>" +
				"<tbody><tr><td>1 | 2</td><td></td></tr></tbody></table>",
		},
		{
			"`\\|`\n| `a \\| b \\|` |\n|-|",
			"<p><code>\\|</code></p><table tabindex=\"0\">" +
				"<thead><tr><th><code>a | b |</code></th></tr></thead></table>",
		},
		{
			`[x](https://example.org/\")`,
			`<p><a title="https://example.org/\&#34;" rel="noreferrer nofollow" ` +
				`href="https://example.org/%5C%22">x</a></p>`,
		},
		{
			"[x](#Étape-2)\n# *Étape* `2`!\n# Étape 2",
			`<p><a title="#Étape-2" href="#md-étape-2">x</a></p>` +
				`<h1 id="md-étape-2"><em>Étape</em> <code>2</code>!</h1><h1 id="md-étape-2-1">Étape 2</h1>`,
		},
		{
			"- [ ] a [x] b\n- [x] c",
			`<ul><li><input type="checkbox" disabled aria-label="To do"> a [x] b</li>` +
				`<li><input type="checkbox" disabled checked aria-label="Done"> c</li></ul>`,
		},
		{
			"|a|\n|-|\n| 1 | <b>hidden | too |\n|| more\n|2|",
			"<table tabindex=\"0\"><thead><tr><th>a</th></tr></thead>" +
				"<tbody><tr><td>1</td><td>&lt;b&gt;hidden | too</td></tr>" +
				"<tr><td></td><td>more</td></tr><tr><td>2</td></tr></tbody></table>",
		},
		{"[x](./docs/a.md#top)", `<p><a title="./docs/a.md#top" href="?file=docs%2Fa.md">x</a></p>`},
		{"[x](//example.org/a)", `<p><a title="//example.org/a">x</a></p>`},
		{"![x](javascript:y)", `<p><a title="javascript:y">[image] x</a></p>`},
		{"[//]: # (hidden\n<text>)", `<pre class="raw">[//]: # (hidden&lt;text&gt;)</pre>`},
		{"a <b>c", "<p>a <code>&lt;b&gt;</code>c</p>"},
		{strings.Repeat(">", 2000), "<pre>" + strings.Repeat("&gt;", 2000) + "</pre>"},
	}
	for _, test := range tests {
		got := strings.ReplaceAll(string(markdown(test.source)), "\n", "")
		if got != test.want {
			t.Errorf("%.80q gives\n%.300s, and not\n%.300s", test.source, got, test.want)
		}
	}
}

func TestIsCostly(t *testing.T) {
	wideHeader := strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n"
	tests := map[string]struct {
		source string
		want   bool
	}{
		"a long table":               {"|a|b|\n|-|-|\n" + strings.Repeat("|1|2|\n", 5000), false},
		"a wide table":               {wideHeader + "\n" + strings.Repeat("a\n", 1000), false},
		"a wide table of short rows": {wideHeader + strings.Repeat("a\n", 1000), true},
		"many escaped pipes":         {strings.Repeat("|`\\|`|\n|-|\n\n", 5000), true},
		"marks in many paragraphs":   {strings.Repeat("*a*\n\n", 5000), false},
		"marks in one paragraph":     {strings.Repeat("*a*\n", 5000), true},
	}
	for name, test := range tests {
		if got := isCostly(test.source); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("| <a> | ![b](c) |\n|-|-|\n|[d]|<http://e>\n\n[d]: <f> 'g'\n```\" onload=\"\n")
	f.Add("<script>\n\n1. *a* [b](javascript:c)")
	f.Add("# a\"<\n- [x] [b](#\"<)\n\n|`\\|`|\n|-|")

	const (
		tags       = `p|h\d|ul|ol|li|em|strong|code|pre|blockquote|table|thead|tbody|tr|th|td|a|hr|br`
		attributes = ` (title|class|rel|start|tabindex)="[^"<>]*"| id="md-[^"<>]*"` +
			`| href="(https?://|\?file=|#md-)[^"<>]*"`
		checkbox = `<input type="checkbox" disabled( checked)? aria-label="[\w ]+">`
	)
	allowed := regexp.MustCompile(`</?(` + tags + `)(` + attributes + `)*>|` + checkbox)

	f.Fuzz(func(t *testing.T, source string) {
		html := string(markdown(source))
		if strings.Contains(allowed.ReplaceAllString(html, ""), "<") {
			t.Errorf("%q gives %s", source, html)
		}
	})
}
