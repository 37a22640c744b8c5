package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/text"
)

type completionOptions struct {
	out   *output
	root  *cobra.Command
	shell string
}

// newCompletion replaces cobra's own command, which exits 0 for an unknown shell.
func newCompletion(s *session) *cobra.Command {
	opts := &completionOptions{out: s.output}
	cmd := &cobra.Command{
		Use:       "completion bash|zsh|fish|powershell",
		Short:     "Print a shell script that completes commands and skill names",
		Args:      arity(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
	}
	cmd.RunE = s.run(func(_ context.Context, args []string) error {
		opts.root = cmd.Root()
		opts.shell = args[0]
		return runCompletion(opts)
	})
	return cmd
}

func runCompletion(opts *completionOptions) error {
	switch opts.shell {
	case "bash":
		return opts.root.GenBashCompletionV2(opts.out.stdout, true)
	case "zsh":
		return opts.root.GenZshCompletion(opts.out.stdout)
	case "fish":
		return opts.root.GenFishCompletion(opts.out.stdout, true)
	case "powershell":
		return opts.root.GenPowerShellCompletionWithDesc(opts.out.stdout)
	default:
		return usagef("unknown shell %q; choose bash, zsh, fish or powershell", opts.shell)
	}
}

// completeNames completes a command's first argument with the names of skills.
func (s *session) completeNames(cmd *cobra.Command, args []string, prefix string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	view, err := s.view(cmd.Context())
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}

	var names []cobra.Completion
	for _, found := range view.Skills {
		if strings.HasPrefix(found.Name, prefix) {
			description := text.Line(text.Shorten(found.Description, 60))
			names = append(names, cobra.CompletionWithDesc(found.Name, description))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeFlag completes a flag's value with fixed choices.
func completeFlag(cmd *cobra.Command, flag string, choices []string) {
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that does not exist
}
