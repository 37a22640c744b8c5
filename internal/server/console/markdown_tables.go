package console

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// excessCells shows what a table's row has beyond the header's columns. GitHub's Markdown drops
// that text, but a model reads it, so a reviewer must see it.
type excessCells struct{}

func (excessCells) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	restore := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && node.Kind() == extensionast.KindTableRow {
			restoreExcess(node, reader.Source())
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(document, restore) // restore never fails
}

// restoreExcess adds the rest of a row's line as one more cell, in plain text.
func restoreExcess(row ast.Node, source []byte) {
	last := row.LastChild()
	if last == nil || last.Lines().Len() == 0 {
		return // the row was too short, and has been filled up
	}

	rest, _, _ := bytes.Cut(source[last.Lines().At(0).Stop:], []byte("\n"))
	rest = bytes.Trim(rest, "| \t\r")
	if len(rest) == 0 {
		return
	}

	content := ast.NewString(rest)
	content.SetRaw(true) // the renderer still escapes it
	cell := extensionast.NewTableCell()
	cell.AppendChild(cell, content)
	row.AppendChild(row, cell)
}
