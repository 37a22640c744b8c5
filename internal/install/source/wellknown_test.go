package source

import (
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestTheOlderIndex(t *testing.T) {
	const folder = "/docs/.well-known/skills/"
	server := serve(t, map[string]string{
		folder + "index.json": `{"skills": [
			{"name": "a", "description": "A", "files": ["SKILL.md", "notes/a b#1.md"]},
			{"name": "escapes", "files": ["SKILL.md", "../a/SKILL.md"]},
			{"name": "lacking", "files": ["SKILL.md", "absent"]},
			{"name": "page", "files": ["SKILL.md"]}
		]}`,
		folder + "a/SKILL.md":       "A",
		folder + "a/notes/a b#1.md": "N",
		folder + "lacking/SKILL.md": "L",
		folder + "page/SKILL.md":    "<!doctype html>",
	})

	f := fetcher(t)
	for _, site := range []string{"/docs", "/docs/?v=2", folder + "?v=2", "/docs" + indexPath} {
		testkit.WantText(t, fetched(t, f, server.URL+site, "a"), "a: SKILL.md=A notes/a b#1.md=N")
	}
	for _, name := range []string{"escapes", "lacking", "page"} {
		testkit.WantText(t, fetched(t, f, server.URL+"/docs", name), "cannot fetch")
	}
}
