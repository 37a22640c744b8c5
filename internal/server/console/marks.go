package console

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// What GitHub adds to Markdown besides tables: headings that can be linked to, and task lists.

// headingID is GitHub's, with a prefix so that a skill cannot take an ID of the page's own.
func headingID(words string) string {
	return "md-" + strings.Map(func(r rune) rune {
		if r == ' ' {
			return '-'
		} else if r == '-' || r == '_' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return -1
	}, words)
}

type headingIDs struct{}

func (headingIDs) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var words []byte
	seen := map[string]int{}
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // which returns no error
		if t, ok := n.(*ast.Text); ok && entering {
			words = append(words, t.Value(reader.Source())...)
		} else if n.Kind() == ast.KindHeading && entering {
			words = words[:0]
		} else if n.Kind() == ast.KindHeading {
			id := headingID(string(words))
			if seen[id]++; seen[id] > 1 {
				id += fmt.Sprint("-", seen[id]-1)
			}
			n.SetAttributeString("id", []byte(id))
		}
		return ast.WalkContinue, nil
	})
}

var kindTask = ast.NewNodeKind("task")

type task struct {
	ast.BaseInline
	done bool
}

func (*task) Kind() ast.NodeKind { return kindTask }

func (t *task) Dump(source []byte, level int) { ast.DumpHelper(t, source, level, nil, nil) }

type tasks struct{}

func (tasks) Trigger() []byte { return []byte("[") }

func (tasks) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if item := parent.Parent(); item == nil || item.Kind() != ast.KindListItem || item.FirstChild() != parent || parent.HasChildren() {
		return nil
	}
	mark := bytes.ToLower(line[:min(len(line), 4)])
	if string(mark) != "[ ] " && string(mark) != "[x] " {
		return nil
	}
	block.Advance(3)
	return &task{done: mark[1] == 'x'}
}

func checkbox(n ast.Node, _ []byte) string {
	if t, ok := n.(*task); ok && t.done {
		return `<input type="checkbox" disabled checked aria-label="Done">`
	}
	return `<input type="checkbox" disabled aria-label="To do">`
}
