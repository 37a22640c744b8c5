package scan

import (
	"path"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/skill"
)

// This file finds what some clients run by themselves, without asking the model.

// checkHeader reports hooks in a Markdown file's header.
func (l *layer) checkHeader() {
	limit := int(skill.DefaultLimits().HeaderBytes)
	start := head(l.lower, limit)
	if !strings.HasPrefix(strings.TrimSpace(start), "---") {
		return
	}
	if end := strings.Index(start, "\n---"); end >= 0 {
		start = head(start, end+len("\n---\n"))
	}
	if !strings.Contains(start, "hooks") {
		return // spares most headers the parser
	}

	parsed, err := header.Parse(l.plain.text[:len(start)], limit)
	if err != nil || parsed.Root.Get("hooks").IsNull() {
		return
	}
	offset := l.plain.startOf(parsed.Line(parsed.Root.Field("hooks").Key))
	l.report(headerHooks, offset, offset)
}

// checkPluginConfig reports hooks and servers in one of the files from which a client reads a plugin.
func (l *layer) checkPluginConfig() {
	switch strings.ToLower(path.Base(l.file.name)) {
	case "plugin.json", "hooks.json", ".mcp.json", ".lsp.json", "monitors.json":
	default:
		return
	}

	for _, key := range []string{`"hooks"`, `"mcpservers"`, `"lspservers"`, `"monitors"`, `"command"`} {
		offset := strings.Index(l.lower, key)
		if offset >= 0 {
			l.report(pluginConfig, offset, offset+len(key))
			return
		}
	}
}

// inlineCommandStarts open a command, or a block of commands, that Claude Code runs as it loads a skill.
const inlineCommandStarts = "!`|```!"

// matchInlineCommand reports one of inlineCommandStarts, and follows a command that ends on its line.
func (m *matcher) matchInlineCommand(start, end int) {
	lineStart, lineEnd := lineAround(m.lower, start)
	before := m.lower[lineStart:start]

	startsWord := before == "" || strings.HasSuffix(before, " ")
	inCodeSpan := strings.Count(before, "`")%2 == 1
	if !startsWord || inCodeSpan || m.regionAt(start).isWholeFile() {
		return
	}

	code, _, closed := strings.Cut(m.plain.text[end:lineEnd], "`")
	if closed && code != "" {
		m.report(inlineCommand, start, end)
		m.tracer.Shell(code, end, false)
	} else if m.lower[start] == '`' { // a block, whose code is a region of its own
		m.report(inlineCommand, start, end)
	}
}
