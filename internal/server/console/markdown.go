package console

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/knack/knack/internal/text"
)

var converter = sync.OnceValue(func() goldmark.Markdown {
	// A cell's alignment would be an inline style, which the pages' policy forbids.
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))

	return goldmark.New(
		goldmark.WithExtensions(tables, extension.TaskList),
		goldmark.WithParserOptions(parser.WithASTTransformers(
			util.Prioritized(headingIDs{}, 1),
			util.Prioritized(excessCells{}, 2),
		)),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inertRenderer{}, 100))),
	)
})

// markdown renders a skill's text so that nothing in it takes effect but a link that is clicked.
func markdown(body string) template.HTML {
	body = text.Printable(body)
	if isCostly(body) {
		return preformatted(body)
	}

	var out strings.Builder
	if err := converter().Convert([]byte(body), &out); err != nil {
		return preformatted(body)
	}
	return template.HTML(out.String())
}

func preformatted(body string) template.HTML {
	return template.HTML("<pre>" + template.HTMLEscapeString(body) + "</pre>")
}

// The parser takes quadratic time on some text, so a document beyond these limits is shown unrendered.
const (
	maxMarkdownBytes = 512 << 10
	maxInlineMarks   = 4000    // in one paragraph
	maxNestingBytes  = 1000    // of quote and list marks at the start of one line
	maxTableCells    = 200_000 // the parser fills each short row up to its table's width
	maxEscapedPipes  = 4000    // the parser compares each with all the others
)

func isCostly(body string) bool {
	if len(body) > maxMarkdownBytes || strings.Count(body, `\|`) > maxEscapedPipes {
		return true
	}

	var marks, columns, cells int
	for line := range strings.Lines(body) {
		if strings.TrimSpace(line) == "" {
			marks = 0
			columns = 0
		}

		for _, mark := range []string{"[", "*", "_", "<", "`"} {
			marks += strings.Count(line, mark)
		}
		columns = max(columns, strings.Count(line, "|"))
		cells += columns
		nesting := len(line) - len(strings.TrimLeft(line, "> \t-+*.)0123456789"))

		if marks > maxInlineMarks || cells > maxTableCells || nesting > maxNestingBytes {
			return true
		}
	}
	return false
}
