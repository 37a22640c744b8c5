package autorun

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
)

// itemsOf returns the items under a key. Parsers disagree on which of two
// repeated or merged keys wins, so all of them count.
func itemsOf(parent yamldoc.Value, key string) []yamldoc.Value {
	var items []yamldoc.Value
	for _, field := range parent.Fields() {
		switch {
		case yamldoc.SameKey(field.Key.Text(), key):
			items = append(items, field.Value.Items()...)
		case field.Key.Text() == "<<":
			for _, merged := range field.Value.Items() {
				items = append(items, itemsOf(merged, key)...)
			}
		}
	}
	return items
}

// isRemark reports whether a field beside the events or servers only describes its file.
func isRemark(field yamldoc.Field) bool {
	remarks := []string{"$schema", "description", "version"}
	return field.Value.IsScalar() && slices.Contains(remarks, field.Key.Text())
}

// readHooks declares each handler in a mapping of events, which may be wrapped in "hooks".
func (f *finder) readHooks(name string, events yamldoc.Value) {
	for _, field := range events.Fields() {
		event := field.Key.Text()
		switch {
		case isRemark(field):
		case event == "hooks" && field.Value.IsMap():
			f.readHooks(name, field.Value)
		default:
			for _, group := range field.Value.Items() {
				f.readHookGroup(name, event, group)
			}
		}
	}
}

// readHookGroup reads a matcher with its handlers, or a handler that stands alone.
func (f *finder) readHookGroup(name, event string, group yamldoc.Value) {
	var handlers []yamldoc.Value
	for _, field := range group.Fields() {
		switch field.Key.Text() {
		case "hooks":
			handlers = append(handlers, field.Value.Items()...)
		case "matcher", "description":
		default:
			handlers = append(handlers, group)
		}
	}
	if !group.IsMap() {
		handlers = append(handlers, group)
	}

	matcher := group.Get("matcher").Text()
	if matcher != "" {
		event += " (" + matcher + ")"
	}
	for _, handler := range slices.Compact(handlers) {
		f.declareEntry(Hook, name, event, handler)
	}
}

// readServers declares each server in a mapping by name, which may be wrapped in one more key.
func (f *finder) readServers(kind Kind, name string, servers yamldoc.Value) {
	wrappers := []string{"mcpServers", "mcp_servers", "lspServers", "servers"}
	for _, field := range servers.Fields() {
		isServer := field.Value.Get("command").IsScalar() || field.Value.Get("url").IsScalar()
		switch {
		case isRemark(field):
		case slices.Contains(wrappers, field.Key.Text()) && field.Value.IsMap() && !isServer:
			f.readServers(kind, name, field.Value)
		default:
			f.declareEntry(kind, name, field.Key.Text(), field.Value)
		}
	}
}

// declareEntry declares one handler, server or monitor.
func (f *finder) declareEntry(kind Kind, name, label string, entry yamldoc.Value) {
	if entry.IsNull() {
		return
	}

	detail := describe(entry)
	if label != "" {
		detail = label + ": " + detail
	}
	f.declare(declaration{
		kind:       kind,
		file:       name,
		detail:     detail,
		definition: label + "\n" + strings.Join(settingsOf(entry), "\n"),
		commands:   strings.Join(commandsOf(entry), "\n"),
	})
}

// isCaption reports whether a field of an entry is only shown to people.
func isCaption(field yamldoc.Field) bool {
	key := field.Key.Text()
	return field.Value.IsScalar() && (key == "description" || key == "statusMessage")
}

// settingsOf returns what decides how an entry runs, in an order of its own.
func settingsOf(entry yamldoc.Value) []string {
	if !entry.IsMap() {
		return []string{asJSON(entry)}
	}

	fields := slices.DeleteFunc(entry.Fields(), isCaption)
	slices.SortStableFunc(fields, func(a, b yamldoc.Field) int { return strings.Compare(a.Key.Text(), b.Key.Text()) })

	var settings []string
	for _, field := range fields {
		settings = append(settings, asJSON(field.Key)+":"+asJSON(field.Value))
	}
	return settings
}

// commandsOf returns every text in an entry that could name a file.
func commandsOf(value yamldoc.Value) []string {
	if value.IsScalar() {
		return []string{value.Text()}
	}

	var texts []string
	for _, field := range value.Fields() {
		if !isCaption(field) && field.Key.Text() != "type" {
			texts = append(texts, commandsOf(field.Value)...)
		}
	}
	if value.IsList() {
		for _, item := range value.Items() {
			texts = append(texts, commandsOf(item)...)
		}
	}
	return texts
}

// describe words an entry as its command line or address, followed by its other
// settings, since a variable or a helper can run code as well as the command can.
func describe(entry yamldoc.Value) string {
	if entry.IsScalar() {
		return entry.Text()
	}
	if !entry.IsMap() {
		return asJSON(entry)
	}

	leading := []string{"command", "args", "url", "prompt"}
	var words []string
	for _, key := range leading {
		for _, item := range itemsOf(entry, key) {
			words = append(words, describe(item))
		}
	}

	harmless := []string{"type", "name", "timeout", "matcher", "extensionToLanguage"}
	for _, field := range entry.Fields() {
		key := field.Key.Text()
		if !isCaption(field) && !slices.Contains(leading, key) && !slices.Contains(harmless, key) {
			words = append(words, "["+key+": "+describeSetting(field.Value)+"]")
		}
	}

	if len(words) == 0 {
		return asJSON(entry)
	}
	return strings.Join(words, " ")
}

func describeSetting(value yamldoc.Value) string {
	if value.IsScalar() {
		return value.Text()
	}
	return asJSON(value)
}

func asJSON(value yamldoc.Value) string {
	data, _ := value.MarshalJSON() // whatever has parsed can be written
	return string(data)
}
