package cli

import (
	_ "embed"
	"strings"

	"github.com/spf13/cobra"
)

// examples is one list of command lines, so that a test can check that they all parse.
//
//go:embed examples.txt
var examples string

// examplesOf returns a command's own examples, or else the first few in the list that start with its name.
func examplesOf(cmd *cobra.Command) string {
	const most = 6
	if cmd.Example != "" {
		return cmd.Example
	}

	var found []string
	for line := range strings.Lines(examples) {
		line = strings.TrimSpace(line)
		if len(found) < most && strings.HasPrefix(line+" ", cmd.CommandPath()+" ") {
			found = append(found, "  "+line)
		}
	}
	return strings.Join(found, "\n")
}
