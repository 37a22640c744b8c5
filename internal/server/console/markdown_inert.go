package console

import (
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark/ast"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// inertRenderer overrides goldmark's rendering, so that a skill's Markdown can neither run nor hide anything.
// It shows HTML and a link's definition as text, since a reviewer must see what either holds.
// It shows an image as a link, so that a page loads nothing from elsewhere.
type inertRenderer struct{}

func (inertRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, element(openLink, "</a>"))
	r.Register(ast.KindImage, element(openLink, "</a>"))
	r.Register(ast.KindAutoLink, element(openLink, "</a>"))
	r.Register(ast.KindRawHTML, element(openRawInline, "</code>"))
	r.Register(ast.KindHTMLBlock, element(openRawBlock, "</pre>"))
	r.Register(ast.KindLinkReferenceDefinition, element(openRawBlock, "</pre>"))
	r.Register(extensionast.KindTable, element(openTable, "</table>"))
	r.Register(extensionast.KindTaskCheckBox, element(checkbox, ""))
}

// element renders a node as what open returns, then the node's children, and then a closing tag.
func element(open func(node ast.Node, source []byte) string, closing string) renderer.NodeRendererFunc {
	return func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		html := closing
		if entering {
			html = open(node, source)
		}
		_, err := w.WriteString(html)
		return ast.WalkContinue, err
	}
}

// openTable lets the keyboard reach a table, which scrolls if it is wide.
func openTable(ast.Node, []byte) string { return `<table tabindex="0">` }

func openRawInline(node ast.Node, source []byte) string {
	return "<code>" + template.HTMLEscapeString(sourceOf(node, source))
}

func openRawBlock(node ast.Node, source []byte) string {
	return `<pre class="raw">` + template.HTMLEscapeString(sourceOf(node, source))
}

// sourceOf returns HTML or a link's definition as it was written.
func sourceOf(node ast.Node, source []byte) string {
	if inline, ok := node.(*ast.RawHTML); ok {
		return string(inline.Segments.Value(source))
	}

	written := string(node.Lines().Value(source))
	if block, ok := node.(*ast.HTMLBlock); ok && block.HasClosure() {
		written += string(block.ClosureLine.Value(source))
	}
	return written
}

// checkbox differs from goldmark's own by having a name for a screen reader.
func checkbox(node ast.Node, _ []byte) string {
	if task, ok := node.(*extensionast.TaskCheckBox); ok && task.IsChecked {
		return `<input type="checkbox" disabled checked aria-label="Done"> `
	}
	return `<input type="checkbox" disabled aria-label="To do"> `
}

// openLink returns the opening tag for a link or an image. The title always shows the destination, even
// one that linkAttributes refuses to link to.
func openLink(node ast.Node, source []byte) string {
	var destination, label string
	switch node := node.(type) {
	case *ast.Link:
		destination = string(node.Destination)
	case *ast.Image:
		destination = string(node.Destination)
		label = "[image] "
	case *ast.AutoLink:
		destination = string(node.URL(source))
		label = string(node.Label(source))
	}

	title := template.HTMLEscapeString(destination)
	attributes := linkAttributes(destination, node.Kind() != ast.KindAutoLink)
	return `<a title="` + title + `"` + attributes + ">" + template.HTMLEscapeString(label)
}

// linkAttributes returns the href for a web address, a heading or one of the skill's files. For any other
// destination, such as a javascript: URL, it returns "", and the link leads nowhere.
func linkAttributes(destination string, mayBeFile bool) string {
	address, err := url.Parse(destination)
	if err != nil {
		return ""
	}

	isWeb := (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
	file := path.Clean(address.Path)
	switch {
	case isWeb:
		return ` rel="noreferrer nofollow" href="` + template.HTMLEscapeString(address.String()) + `"`
	case strings.HasPrefix(destination, "#"):
		return ` href="#` + headingID(address.Fragment) + `"`
	case mayBeFile && address.Scheme == "" && address.Path != "" && fs.ValidPath(file):
		return ` href="` + template.HTMLEscapeString(fileLink(file, 0)) + `"`
	}
	return ""
}
