package client

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// editTOML splices lines, since no TOML library writes a file back as it was.
// The parser says where they lie, and checks the result.
func editTOML(src, serversKey string, server *Server) (string, error) {
	old, err := readServer(src, serversKey)
	if err == nil {
		err = old.check()
	}
	if err != nil {
		return "", err
	}
	table, want := []string{serversKey, ServerName}, Server{}
	if server == nil {
		src = removeTable(src, table)
	} else {
		server.Args = old.argsWith(server.Args)
		src, want = putTable(src, table, old, server), *server
	}
	if now, err := readServer(src, serversKey); err != nil || now.Command != want.Command || !slices.Equal(now.Args, want.Args) {
		return "", fmt.Errorf("its servers are written inline, and knack edits only a [%s] table", strings.Join(table, "."))
	}
	return src, nil
}

func putTable(src string, table []string, old entry, server *Server) string {
	if old.Command != server.Command {
		src = setKey(src, table, "command", quote(server.Command))
	}
	if !slices.Equal(old.Args, server.Args) {
		quoted := make([]string, len(server.Args))
		for i, arg := range server.Args {
			quoted[i] = quote(arg)
		}
		src = setKey(src, table, "args", "["+strings.Join(quoted, ", ")+"]")
	}
	if old.OmitToolsFrom == nil {
		// Otherwise Codex keeps the tools, and so the index, behind its tool search.
		src = setKey(src, table, "omit_tools_from", `["deferred"]`)
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		if old.Env[name] != server.Env[name] {
			src = setVariable(src, table, old.Env, name, server.Env[name])
		}
	}
	return src
}

// setVariable writes into the env table, in whichever form the file has it.
func setVariable(src string, table []string, env map[string]string, name, value string) string {
	path := append(slices.Clone(table), "env")
	if env == nil || !slices.ContainsFunc(statements(src), func(s statement) bool { return !s.heading && slices.Equal(s.path, path) }) {
		return setKey(src, path, name, quote(value))
	}
	env[name] = value
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, quote(name)+" = "+quote(env[name]))
	}
	return setKey(src, table, "env", "{ "+strings.Join(pairs, ", ")+" }")
}

func readServer(src, serversKey string) (entry, error) {
	// Only Codex uses TOML, so its key can stand in the tag.
	var doc struct {
		Servers struct{ Knack entry } `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(src), &doc)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return entry{}, fmt.Errorf("it is not valid TOML (line %d: %s)", line, strings.TrimPrefix(bad.Error(), "toml: "))
	} else if err != nil {
		return entry{}, fmt.Errorf("its %s cannot be read (%w)", serversKey, err)
	}
	return doc.Servers.Knack, nil
}

// A statement is a table's heading or a key with its value.
type statement struct {
	path       []string // the table's, then the key's
	heading    bool
	start, end int // of a heading's whole line, or from a key to its value's end
}

func statements(src string) []statement {
	var p unstable.Parser
	p.Reset([]byte(src))
	var all []statement
	var table []string
	for p.NextExpression() {
		node := p.Expression()
		s := statement{heading: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		if !s.heading {
			s.path = slices.Clone(table)
		}
		for key := node.Key(); key.Next(); {
			s.path = append(s.path, string(key.Node().Data))
			if s.heading {
				s.start, s.end = lineAround(src, int(key.Node().Raw.Offset), int(key.Node().Raw.Offset))
			}
		}
		if s.heading {
			table = s.path
		}
		all = append(all, s)
	}
	return all
}

// lineAround widens a span to whole lines, less the last line feed.
func lineAround(src string, start, end int) (int, int) {
	if i := strings.IndexByte(src[end:], '\n'); i >= 0 {
		end += i
	} else {
		end = len(src)
	}
	return strings.LastIndexByte(src[:start], '\n') + 1, end
}

// setKey replaces a key's value, or adds the key to its table, or the table.
func setKey(src string, table []string, key, value string) string {
	line, insertAt, inTable := key+" = "+value, -1, false
	for _, s := range statements(src) {
		if s.heading {
			inTable = slices.Equal(s.path, table)
		}
		if !inTable {
			continue
		}
		if slices.Equal(s.path[len(table):], []string{key}) {
			return src[:s.start] + line + src[s.end:]
		}
		_, insertAt = lineAround(src, s.start, s.end)
	}
	if insertAt >= 0 {
		return src[:insertAt] + "\n" + line + src[insertAt:]
	}
	if src != "" {
		src = strings.TrimSuffix(src, "\n") + "\n\n"
	}
	return src + "[" + strings.Join(table, ".") + "]\n" + line + "\n"
}

// removeTable drops every statement at or below a table, and keeps comments.
func removeTable(src string, table []string) string {
	for _, s := range slices.Backward(statements(src)) {
		if len(s.path) < len(table) || !slices.Equal(s.path[:len(table)], table) {
			continue
		}
		start, end := lineAround(src, s.start, s.end)
		if s.heading && strings.HasSuffix(src[:start], "\n\n") {
			start--
		}
		src = src[:start] + src[min(end+1, len(src)):]
	}
	return src
}
