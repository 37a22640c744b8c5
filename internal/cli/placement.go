package cli

import (
	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

// A placement holds the flags that choose which folder of skills a command works on.
type placement struct{ global, library bool }

func (p *placement) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&p.global, "global", "g", false, "use your own skills folder, even inside a project")
	cmd.Flags().BoolVar(&p.library, "library", false, "use knack's library folder, which coding agents do not read")
	cmd.MarkFlagsMutuallyExclusive("global", "library")
	return cmd
}

func (p *placement) request() api.Placement {
	return api.Placement{Global: p.global, Library: p.library}
}
