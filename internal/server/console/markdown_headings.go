package console

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// headingID returns the ID that GitHub gives a heading, with a prefix so that a skill cannot take
// an ID of the page's own. Goldmark's own IDs drop every letter outside ASCII.
func headingID(heading string) string {
	return "md-" + strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// headingIDs gives each heading an ID, so that a skill's table of contents works.
type headingIDs struct{}

func (headingIDs) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var heading []byte // the text since the last heading began
	uses := map[string]int{}

	label := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		words, isText := node.(*ast.Text)
		isHeading := node.Kind() == ast.KindHeading

		switch {
		case isText && entering:
			heading = append(heading, words.Value(reader.Source())...)
		case isHeading && entering:
			heading = heading[:0]
		case isHeading:
			id := headingID(string(heading))
			earlier := uses[id]
			uses[id]++
			if earlier > 0 {
				id += "-" + strconv.Itoa(earlier)
			}
			node.SetAttributeString("id", []byte(id))
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(document, label) // label never fails
}
