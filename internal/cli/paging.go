package cli

import (
	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

// addPagingFlags gives a command --limit and --offset. The limit already in p is the default.
func addPagingFlags(cmd *cobra.Command, p *api.Paging, items string) {
	cmd.Flags().IntVarP(&p.Limit, "limit", "n", p.Limit, "show at most `N` "+items)
	cmd.Flags().IntVar(&p.Offset, "offset", 0, "skip the first `N` "+items)

	// A command whose list has no natural end does not take 0 for "all".
	leastLimit := min(p.Limit, 1)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if p.Limit < leastLimit {
			return usagef("--limit must be at least %d", leastLimit)
		}
		if p.Offset < 0 {
			return usagef("--offset cannot be negative")
		}
		return nil
	}
}
