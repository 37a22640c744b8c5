package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A serverEntry is what a client's settings already say about the server named knack.
type serverEntry struct {
	Command string
	Args    []string
	Env     map[string]string `json:"-"` // only the TOML editor needs it

	// Clients spell the address of a remote server in three ways.
	URL       string
	HTTPURL   string
	ServerURL string

	OmitToolsFrom *[]string `toml:"omit_tools_from"` // nil if the key is absent
}

// checkOurs refuses an entry that 'knack connect' would not have written, so that it is not overwritten.
func (e serverEntry) checkOurs() error {
	if e.URL != "" || e.HTTPURL != "" || e.ServerURL != "" {
		return errors.New(`its server named "knack" has a url, so it is one that you set up`)
	}
	if len(e.Args) > 0 && e.Args[0] != "mcp" {
		commandLine := text.Shorten(e.Command+" "+strings.Join(e.Args, " "), 120)
		return fmt.Errorf(`its server named "knack" runs %q, so it is one that you set up`, commandLine)
	}
	return nil
}

// mergeArgs returns args, followed by the entry's own flags that args does not set. The user added
// those flags, and dropping a --refs, for example, would unpin an agent.
func (e serverEntry) mergeArgs(args []string) []string {
	merged := slices.Clone(args)
	for i := 1; i < len(e.Args); i++ { // Args[0] is "mcp"
		flag, _, hasValue := strings.Cut(e.Args[i], "=")
		replaced := isFlag(flag) && slices.Contains(args, flag)
		if !replaced {
			merged = append(merged, e.Args[i])
			continue
		}

		valueFollows := !hasValue && i+1 < len(e.Args) && !isFlag(e.Args[i+1])
		if valueFollows {
			i++
		}
	}
	return merged
}

func isFlag(arg string) bool {
	return strings.HasPrefix(arg, "-")
}
