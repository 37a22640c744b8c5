package client

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// editTOMLServer sets knack's server in a TOML settings file, or removes it if server is nil.
func editTOMLServer(src, serversKey string, server *Server) (string, error) {
	existing, err := readTOMLServer(src, serversKey)
	if err != nil {
		return "", err
	}
	if err := existing.checkOurs(); err != nil {
		return "", err
	}

	table := []string{serversKey, ServerName}
	var want Server
	if server == nil {
		src = removeTable(src, table)
	} else {
		server.Args = existing.mergeArgs(server.Args)
		src = putTOMLServer(src, table, existing, server)
		want = *server
	}

	// The edit moves only whole lines, so reading the result back shows whether that was enough.
	got, err := readTOMLServer(src, serversKey)
	if err != nil || got.Command != want.Command || !slices.Equal(got.Args, want.Args) {
		return "", fmt.Errorf("its servers are written inline, and knack edits only a [%s] table",
			strings.Join(table, "."))
	}
	return src, nil
}

// readTOMLServer returns knack's entry, which is empty if the file has none.
func readTOMLServer(src, serversKey string) (serverEntry, error) {
	// Only Codex uses TOML, so its serversKey can be written in the tag.
	var doc struct {
		Servers struct{ Knack serverEntry } `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(src), &doc)
	if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntaxErr.Position()
		reason := strings.TrimPrefix(syntaxErr.Error(), "toml: ")
		return serverEntry{}, fmt.Errorf("it is not valid TOML (line %d: %s)", line, reason)
	}
	if err != nil {
		return serverEntry{}, fmt.Errorf("its %s cannot be read (%w)", serversKey, err)
	}
	return doc.Servers.Knack, nil
}

// putTOMLServer writes those keys of a server's table that differ from the existing entry.
func putTOMLServer(src string, table []string, existing serverEntry, server *Server) string {
	if existing.Command != server.Command {
		src = setKey(src, table, "command", quote(server.Command))
	}
	if !slices.Equal(existing.Args, server.Args) {
		src = setKey(src, table, "args", tomlArray(server.Args))
	}
	if existing.OmitToolsFrom == nil {
		// Without this key, Codex keeps the tools, and so the index of skills, behind its tool search.
		src = setKey(src, table, "omit_tools_from", `["deferred"]`)
	}
	return putTOMLEnv(src, table, existing.Env, server.Env)
}

// putTOMLEnv sets environment variables in a server's env table, in the form that the file uses:
// an inline table, or a table with a heading.
func putTOMLEnv(src string, table []string, existing, wanted map[string]string) string {
	envTable := slices.Concat(table, []string{"env"})
	isInline := existing != nil && hasKey(src, envTable)

	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		value := wanted[name]
		if existing[name] == value {
			continue
		}

		if isInline {
			existing[name] = value
			src = setKey(src, table, "env", tomlInlineTable(existing))
		} else {
			src = setKey(src, envTable, name, quote(value))
		}
	}
	return src
}
