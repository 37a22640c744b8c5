package cli

import (
	"context"

	"github.com/spf13/cobra"
)

// newCompletion stands in for cobra's own, which exits 0 for an unknown shell.
func newCompletion(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "completion bash|zsh|fish|powershell",
		Short:     "Print a script that completes commands and skill names",
		Args:      arity(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
	}
	cmd.RunE = s.run(func(_ context.Context, args []string) error {
		switch root := cmd.Root(); args[0] {
		case "bash":
			return root.GenBashCompletionV2(s.stdout, true)
		case "zsh":
			return root.GenZshCompletion(s.stdout)
		case "fish":
			return root.GenFishCompletion(s.stdout, true)
		case "powershell":
			return root.GenPowerShellCompletionWithDesc(s.stdout)
		}
		return usagef("unknown shell %q; choose bash, zsh, fish or powershell", args[0])
	})
	return cmd
}
