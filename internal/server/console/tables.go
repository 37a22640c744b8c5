package console

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// tables reads GitHub's pipe tables. Goldmark's extension has them, but importing it adds a
// tenth to the time that every command takes to start.
type tables struct{}

var kindTable, kindRow, kindHeading, kindCell = ast.NewNodeKind("table"), ast.NewNodeKind("tr"), ast.NewNodeKind("th"), ast.NewNodeKind("td")

func tableTags() map[ast.NodeKind]string {
	return map[ast.NodeKind]string{kindTable: "table", kindRow: "tr", kindHeading: "th", kindCell: "td"}
}

type tablePart struct {
	ast.BaseBlock
	kind ast.NodeKind
}

func (p *tablePart) Kind() ast.NodeKind { return p.kind }

func (p *tablePart) Dump(source []byte, level int) { ast.DumpHelper(p, source, level, nil, nil) }

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	rule := slices.IndexFunc(lines, func(line text.Segment) bool {
		written := line.Value(source)
		return bytes.ContainsRune(written, '|') && bytes.ContainsRune(written, '-') && len(bytes.Trim(written, "|-: \t\n")) == 0
	})
	if rule < 1 {
		return
	}
	table := &tablePart{kind: kindTable}
	table.AppendChild(table, rowOf(lines[rule-1], source, kindHeading))
	for _, line := range lines[rule+1:] {
		table.AppendChild(table, rowOf(line, source, kindCell))
	}
	parent := paragraph.Parent()
	parent.InsertAfter(parent, paragraph, table)
	if paragraph.Lines().SetSliced(0, rule-1); rule == 1 {
		parent.RemoveChild(parent, paragraph)
	}
}

func rowOf(line text.Segment, source []byte, kind ast.NodeKind) ast.Node {
	row := &tablePart{kind: kindRow}
	line = line.TrimLeftSpace(source)
	line = line.TrimRightSpace(source)
	for start, i := line.Start, line.Start; i <= line.Stop; i++ {
		if i < line.Stop && (source[i] != '|' || i > start && source[i-1] == '\\') {
			continue
		}
		if i > line.Start && start < line.Stop { // and not the space beyond an outer pipe
			cell, content := &tablePart{kind: kind}, text.NewSegment(start, i)
			content = content.TrimLeftSpace(source)
			cell.Lines().Append(content.TrimRightSpace(source))
			row.AppendChild(row, cell)
		}
		start = i + 1
	}
	return row
}

// tableCode drops the backslash that keeps a pipe in a cell's code from ending the cell.
type tableCode struct{}

func (tableCode) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	inTable := false
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // which returns no error
		if n.Kind() == kindTable {
			inTable = entering
		}
		if code, ok := n.(*ast.Text); ok && entering && inTable && n.Parent().Kind() == ast.KindCodeSpan {
			for {
				i := bytes.Index(code.Segment.Value(reader.Source()), []byte(`\|`))
				if i < 0 {
					break
				}
				n.Parent().InsertBefore(n.Parent(), n, ast.NewRawTextSegment(code.Segment.WithStop(code.Segment.Start+i)))
				code.Segment.Start += i + 1
			}
		}
		return ast.WalkContinue, nil
	})
}
