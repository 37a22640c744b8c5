package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// An entry is what a client's settings already say of the server named knack.
type entry struct {
	Command                 string
	Args                    []string
	Env                     map[string]string `json:"-"`
	URL, HTTPURL, ServerURL string

	OmitToolsFrom *[]string `toml:"omit_tools_from"`
}

// check refuses an entry that is not knack's to change.
func (e entry) check() error {
	if cmp.Or(e.URL, e.HTTPURL, e.ServerURL) != "" {
		return errors.New(`its server named "knack" has a url, so it is one that you set up`)
	}
	if len(e.Args) > 0 && e.Args[0] != "mcp" {
		return fmt.Errorf(`its server named "knack" runs %q, so it is one that you set up`,
			text.Shorten(e.Command+" "+strings.Join(e.Args, " "), 120))
	}
	return nil
}

// argsWith returns args, then the flags that the user had added and args does
// not set. Dropping a --refs would unpin an agent.
func (e entry) argsWith(args []string) []string {
	merged := slices.Clone(args)
	for i := 1; i < len(e.Args); i++ {
		flag, _, joined := strings.Cut(e.Args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-") || !slices.Contains(args, flag):
			merged = append(merged, e.Args[i])
		case !joined && i+1 < len(e.Args) && !strings.HasPrefix(e.Args[i+1], "-"):
			i++ // its value
		}
	}
	return merged
}
