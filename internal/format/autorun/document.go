package autorun

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/yamldoc"
)

// space is what JavaScript, in which the clients are written, takes for white space.
const space = `[\s\v\p{Z}\x{FEFF}]`

var (
	// Claude Code ends a header at the first three dashes, even within a line.
	clientHeader = lazyPattern(`(?s)\A---` + space + `*\n(.*?)---`)

	// An argument's placeholder may be replaced by nothing, which leaves the mark after a space.
	inlineOpening = lazyPattern(`(?:\A|` + space + `)(?:\$ARGUMENTS(?:\[\d+\])?|\$\d+)*!` + "`")
	codeSpan      = lazyPattern("`[^`\n]+`")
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
	f.readMarkdown(document.path, strings.ReplaceAll(document.text(), "\r\n", "\n"))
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

	how := loading{shell: strict.Get("shell").Text(), grantsTools: mayGrantTools(rawHeader)}
	repaired, err := header.Parse(source, len(source))
	if err == nil && repaired.Present {
		f.readHeader(name, repaired.Root)
		how.shell = repaired.Root.Get("shell").Text()
		f.readBody(name, repaired.Body, how)
	}
	f.readBody(name, body, how)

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

// A loading is what a header says about the commands in its body.
type loading struct {
	shell       string
	grantsTools bool // they may run without the client's own question
}

// mayGrantTools reads the header as text, where an escape could spell allowed-tools.
func mayGrantTools(rawHeader string) bool {
	return strings.Contains(rawHeader, "allowed") || strings.Contains(rawHeader, `\`)
}

// codeSpanEnds returns the offsets at which code spans end, as in `.gitignore !`. Claude Code
// takes no such ending for a command. Its older versions do, but ask unless the skill grants tools.
func codeSpanEnds(body string) map[int]bool {
	ends := map[int]bool{}
	offset := 0
	for line := range strings.Lines(body) {
		// An argument that is put into the line could pair its backticks in another way.
		if !strings.Contains(line, "$") {
			for _, span := range codeSpan().FindAllStringIndex(line, -1) {
				before := line[:span[0]]
				ends[offset+span[1]] = !strings.HasSuffix(before, "!") && !strings.HasSuffix(before, "`")
			}
		}
		offset += len(line)
	}
	return ends
}

// readBody finds commands wherever they stand, since a client also runs those inside a code block.
func (f *finder) readBody(name, body string, how loading) {
	var commands []string
	for _, match := range fencedCommand().FindAllStringSubmatch(body, -1) {
		commands = append(commands, match[1])
	}
	if strings.Contains(body, "!`") {
		quoted := codeSpanEnds(body)
		for _, opening := range inlineOpening().FindAllStringIndex(body, -1) {
			command, _, closed := strings.Cut(body[opening[1]:], "`")
			if closed && (how.grantsTools || !quoted[opening[1]]) {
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
			definition: how.shell + "\n" + command,
			commands:   command,
		})
	}
}
