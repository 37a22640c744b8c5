package cli

import (
	_ "embed"
	"strings"

	"github.com/spf13/cobra"
)

//go:embed examples.txt
var examples string

// examplesOf returns the first few that start with a command. They are one list, which a test parses.
func examplesOf(cmd *cobra.Command) string {
	var found []string
	for line := range strings.Lines(examples) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line+" ", cmd.CommandPath()+" ") && len(found) < 6 {
			found = append(found, "  "+line)
		}
	}
	return strings.Join(found, "\n")
}
