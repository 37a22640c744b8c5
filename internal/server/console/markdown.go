package console

import (
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/knack/knack/internal/text"
)

var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParserOptions(
			parser.WithParagraphTransformers(util.Prioritized(tables{}, 200)), parser.WithInlineParsers(util.Prioritized(tasks{}, 0)),
			parser.WithASTTransformers(util.Prioritized(tableCode{}, 0), util.Prioritized(headingIDs{}, 1)),
		),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inert{}, 100))),
	)
})

// markdown renders a skill's text so that nothing in it takes effect but a link that is clicked.
func markdown(body string) template.HTML {
	body = text.Printable(body)
	var out strings.Builder
	if isCostly(body) || converter().Convert([]byte(body), &out) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(body) + "</pre>")
	}
	return template.HTML(out.String())
}

// isCostly finds text that would take the parser quadratic time: too much of it, or of its marks on one line or in one paragraph.
func isCostly(body string) bool {
	marks := 0
	for line := range strings.Lines(body) {
		if strings.TrimSpace(line) == "" {
			marks = 0
		}
		for _, mark := range []string{"[", "*", "_", "<", "`"} {
			marks += strings.Count(line, mark)
		}
		if marks > 4000 || len(line)-len(strings.TrimLeft(line, "> \t-+*.)0123456789")) > 1000 {
			return true
		}
	}
	return len(body) > 512<<10
}

// inert shows HTML and a link's definition as text, since a reviewer must see what either hides, and an image as a link.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	register := func(kind ast.NodeKind, open func(n ast.Node, source []byte) string, end string) {
		r.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			written := end
			if entering {
				written = open(n, source)
			}
			_, err := w.WriteString(written)
			return ast.WalkContinue, err
		})
	}
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		register(kind, anchor, "</a>")
	}
	register(ast.KindRawHTML, func(n ast.Node, source []byte) string { return "<code>" + rawText(n, source) }, "</code>")
	for _, kind := range []ast.NodeKind{ast.KindHTMLBlock, ast.KindLinkReferenceDefinition} {
		register(kind, func(n ast.Node, source []byte) string { return `<pre class="raw">` + rawText(n, source) }, "</pre>")
	}
	register(kindTask, checkbox, "")
	for kind, tag := range tableTags() {
		register(kind, func(ast.Node, []byte) string { return "<" + tag + ">" }, "</"+tag+">")
	}
}

func rawText(n ast.Node, source []byte) (escaped string) {
	switch n := n.(type) {
	case *ast.RawHTML:
		escaped = string(n.Segments.Value(source))
	case *ast.LinkReferenceDefinition:
		escaped = string(n.Lines().Value(source))
	case *ast.HTMLBlock:
		if escaped = string(n.Lines().Value(source)); n.HasClosure() {
			escaped += string(n.ClosureLine.Value(source))
		}
	}
	return template.HTMLEscapeString(escaped)
}

// anchor leads to the web, a heading or one of the skill's files, and otherwise nowhere.
func anchor(n ast.Node, source []byte) string {
	var to, label string
	switch n := n.(type) {
	case *ast.Link:
		to = string(n.Destination)
	case *ast.Image:
		to, label = string(n.Destination), "[image] "
	case *ast.AutoLink:
		to, label = string(n.URL(source)), string(n.Label(source))
	}
	href := ""
	if u, err := url.Parse(to); err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" {
		href = ` rel="noreferrer nofollow" href="` + template.HTMLEscapeString(u.String()) + `"`
	} else if err == nil && strings.HasPrefix(to, "#") {
		href = ` href="#` + headingID(u.Fragment) + `"`
	} else if err == nil && u.Scheme == "" && u.Path != "" && n.Kind() != ast.KindAutoLink && fs.ValidPath(path.Clean(u.Path)) {
		href = ` href="` + template.HTMLEscapeString(fileLink(path.Clean(u.Path), 0)) + `"`
	}
	return `<a title="` + template.HTMLEscapeString(to) + `"` + href + ">" + template.HTMLEscapeString(label)
}
