package scan

import "github.com/knack/knack/scan/internal/flow"

// This file finds the capabilities that the tracer does not: hosts in any text, and
// what Ruby, Elixir and PowerShell use.

const (
	variableTriggers = `$env:|env["|env['|env.fetch(|get_env(|fetch_env!(`
	spawnTriggers    = `system("|system('|system.cmd("`
	writeTriggers    = `file.write|set-content|add-content|out-file`
)

// Each of these matches the text after a trigger, and captures a name.
var (
	variableName = compileLazily(`^["']?([A-Z][A-Z0-9_]+)\b`)
	programName  = compileLazily(`^([a-z][\w.-]*)[ "']`)
	outsidePath  = compileLazily(`^[^"'\n]{0,30}["']((/|~|[A-Z]:\\)[^"'\n]{1,200})["']`)
)

// noteHost records the host after the :// of a URL. An XML namespace is no address.
func (m *matcher) noteHost(start, end int) {
	hasScheme := start > 0 && isLetter(m.lower[start-1])
	if !hasScheme || containsAny(tail(m.lower[:start], 16), "xmlns", "amespace=") {
		return
	}

	if host := flow.Host(head(m.lower[end:], 256)); host != "" {
		m.Uses(hostCapability, host)
	}
}

// noteVariable records the environment variable after one of variableTriggers.
func (m *matcher) noteVariable(_, end int) {
	if match := variableName().FindStringSubmatch(head(m.plain.text[end:], 100)); match != nil {
		m.Uses(flow.Variable, match[1])
	}
}

// noteCommand records the program after one of spawnTriggers.
func (m *matcher) noteCommand(start, end int) {
	if m.regionAt(start).isTraced() {
		return
	}
	if match := programName().FindStringSubmatch(head(m.plain.text[end:], 64)); match != nil {
		m.Uses(flow.Command, match[1])
	}
}

// noteWrite records the path after one of writeTriggers, if it lies outside the working folder.
func (m *matcher) noteWrite(start, end int) {
	if m.regionAt(start).isTraced() {
		return
	}
	if match := outsidePath().FindStringSubmatch(head(m.plain.text[end:], 256)); match != nil {
		m.Uses(flow.Write, match[1])
	}
}
