package skill

import (
	"bytes"
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"
)

// folderVariables are how clients let a body name the skill's own folder.
var folderVariables = []string{"{baseDir}/", "${CLAUDE_SKILL_DIR}/"}

// A localLink is a Markdown link or image that names a path.
type localLink struct {
	target string
	line   int // in the body, counted from 0
}

// localLinks finds the links and images, outside code, that name a local path.
func localLinks(body []byte) []localLink {
	// A body with no sign of a link is spared the parser.
	if !bytes.Contains(body, []byte("](")) && !bytes.Contains(body, []byte("]:")) {
		return nil
	}

	var links []localLink
	line := 0
	counted := 0 // the offset up to which lines have been counted
	collect := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		target := localTarget(destinationOf(node))
		if !entering || target == "" {
			return ast.WalkContinue, nil
		}

		if offset := min(node.Pos(), len(body)); offset > counted {
			line += bytes.Count(body[counted:offset], []byte("\n"))
			counted = offset
		}
		links = append(links, localLink{target: target, line: line})
		return ast.WalkContinue, nil
	}

	document := goldmark.DefaultParser().Parse(markdown.NewReader(body))
	_ = ast.Walk(document, collect) // collect never fails
	return links
}

// destinationOf returns where a link or an image leads, and "" for any other node.
func destinationOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Link:
		return string(node.Destination)
	case *ast.Image:
		return string(node.Destination)
	}
	return ""
}

// localTarget returns the path that a link names, or "" for a URL, an anchor,
// a site's absolute path or a placeholder.
func localTarget(destination string) string {
	for _, variable := range folderVariables {
		destination = strings.TrimPrefix(destination, variable)
	}

	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "" || u.Host != "" {
		return ""
	}
	isPlaceholder := strings.ContainsAny(u.Path, "{$<")
	if u.Path == "" || path.IsAbs(u.Path) || isPlaceholder {
		return ""
	}
	return path.Clean(u.Path)
}
