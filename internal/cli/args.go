package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
)

// unlimited is the upper bound of arity for a command that takes any number of arguments.
const unlimited = -1

// arity checks the number of arguments, and shows the command's usage if the number is wrong.
func arity(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("an argument is missing: %s", cmd.UseLine())
		}
		if most != unlimited && len(args) > most {
			return fmt.Errorf("unexpected argument %q: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// arityUnless is arity for a command that needs an argument, unless a flag such as --all replaces them.
func arityUnless(flag *bool, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if *flag {
			return arity(0, 0)(cmd, args)
		}
		return arity(1, most)(cmd, args)
	}
}

// optionalArg returns a command's only argument, or "" if it was left out.
func optionalArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// parseID reads the number of something that the command listedBy lists.
func parseID(arg, what, listedBy string) (int64, error) {
	id, err := strconv.ParseInt(arg, 10, 64)
	if err != nil || id < 1 {
		return 0, usagef("%.40q is not the number of %s; see 'knack %s'", arg, what, listedBy)
	}
	return id, nil
}

// parseOptionalID is parseID for an argument that may be left out, which gives 0.
func parseOptionalID(args []string, what, listedBy string) (int64, error) {
	if len(args) == 0 {
		return 0, nil
	}
	return parseID(args[0], what, listedBy)
}

// parseAgent checks an agent's ID that was given as an argument.
func parseAgent(arg string) (api.Scoped, error) {
	if err := catalog.CheckAgent(arg); err != nil {
		return api.Scoped{}, usageError{err}
	}
	return api.Scoped{Agent: arg}, nil
}
