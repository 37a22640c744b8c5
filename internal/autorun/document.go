package autorun

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/header"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/yamldoc"
)

// space is what JavaScript, in which the clients are written, takes for white space.
const space = `[\s\v\p{Z}\x{FEFF}]`

var (
	// Claude Code ends a header at the first three dashes, even within a line.
	clientHeader = lazyPattern(`(?s)\A---` + space + `*\n(.*?)---`)

	// An argument's placeholder may be replaced by nothing, which leaves the mark after a space.
	inlineOpening = lazyPattern(`(?:\A|` + space + `)(?:\$ARGUMENTS(?:\[\d+\])?|\$\d+)*!` + "`")
	fencedCommand = lazyPattern("(?s)```!(.*?)```")

	// A quoted key with an escape in it could spell anything.
	runningKey = lazyPattern(`(?im)(?:^|[{,])\s*(?:[!&]\S* +)*["']?(?:hooks|mcp|mcp[-_]?servers)["']?\s*:` +
		`|^\s*\? |^\s*"[^"\n]*\\[^"\n]*"\s*:`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// headerKeys are the fields of a header that make a client run something.
var headerKeys = []string{"hooks", "mcpServers", "mcp"}

// readDocument reads a SKILL.md, or a plugin's command or agent.
func (f *finder) readDocument(document *file) {
	if f.documents[document.path] {
		return
	}
	f.documents[document.path] = true

	if document.outside {
		f.declareOutside(document)
		return
	}
	f.readMarkdown(document.path, text.Unix(document.text()))
}

// readMarkdown reads a document twice: as a strict client does, and as one that repairs headers.
func (f *finder) readMarkdown(name, source string) {
	var rawHeader string
	body := source
	match := clientHeader().FindStringSubmatch(source)
	if match != nil {
		rawHeader = match[1]
		body = source[len(match[0]):]
	}

	strict, strictErr := yamldoc.Parse(rawHeader)
	f.readHeader(name, strict)

	shell := strict.Get("shell").Text()
	repaired, err := header.Parse(source, len(source))
	if err == nil && repaired.Present {
		f.readHeader(name, repaired.Root)
		shell = repaired.Root.Get("shell").Text()
		f.readBody(name, repaired.Body, shell)
	}
	f.readBody(name, body, shell)

	understood := strictErr == nil || err == nil && isRepaired(repaired)
	if !understood && runningKey().MatchString(rawHeader) {
		f.declareUnreadable(name, "its header is not valid YAML, and may declare hooks or servers", rawHeader)
	}
}

// isRepaired reports whether a header was recovered without a guess about what runs.
func isRepaired(h *header.Header) bool {
	guessed := func(flaw header.Flaw) bool {
		isFlawed := func(key string) bool { return yamldoc.SameKey(key, flaw.Key) }
		return flaw.Kind == header.Unreadable || slices.ContainsFunc(headerKeys, isFlawed)
	}
	return h.Present && !slices.ContainsFunc(h.Flaws, guessed)
}

func (f *finder) readHeader(name string, root yamldoc.Value) {
	for _, key := range headerKeys {
		for _, value := range itemsOf(root, key) {
			// A word or a list of words, such as the names of React's hooks, declares nothing.
			if !value.IsMap() {
				continue
			}
			if key == "hooks" {
				f.readHooks(name, value)
			} else {
				f.readServers(MCPServer, name, value)
			}
		}
	}
}

// readBody finds commands wherever they stand, since a client also runs those inside a code block.
func (f *finder) readBody(name, body, shell string) {
	var commands []string
	for _, match := range fencedCommand().FindAllStringSubmatch(body, -1) {
		commands = append(commands, match[1])
	}
	if strings.Contains(body, "!`") {
		for _, opening := range inlineOpening().FindAllStringIndex(body, -1) {
			command, _, closed := strings.Cut(body[opening[1]:], "`")
			if closed {
				commands = append(commands, command)
			}
		}
	}

	for _, command := range commands {
		command = strings.TrimSpace(command)
		if command == "" {
			continue
		}
		f.declare(declaration{
			kind:       Command,
			file:       name,
			detail:     command,
			definition: shell + "\n" + command,
			commands:   command,
		})
	}
}
