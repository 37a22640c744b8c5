package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/knack/knack/internal/testkit"
)

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	var surface []string
	walk(newRoot(&session{output: &output{}}), func(cmd *cobra.Command) {
		surface = append(surface, cmd.CommandPath())
		for _, alias := range cmd.Aliases {
			surface = append(surface, cmd.Parent().CommandPath()+" "+alias)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			surface = append(surface, fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				surface = append(surface, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
			}
		})
	})
	testkit.Frozen(t, "../../compat/commands.txt", surface)
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	walk(newRoot(&session{output: &output{}}), func(cmd *cobra.Command) {
		if examplesOf(cmd) == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	})
	for line := range strings.Lines(examples) {
		file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
		testkit.Must(t, err)
		if len(file.Stmts) == 0 {
			continue
		}
		call, _ := file.Stmts[0].Cmd.(*syntax.CallExpr)
		var words []string
		for _, word := range call.Args[1:] {
			words = append(words, cmp.Or(word.Lit(), "quoted"))
		}
		cmd, rest, err := newRoot(&session{output: &output{}}).Find(words)
		testkit.Must(t, err)

		err = errors.Join(
			cmd.ParseFlags(rest),
			cmd.ValidateArgs(cmd.Flags().Args()),
			cmd.ValidateFlagGroups(),
			cmd.ValidateRequiredFlags(),
		)
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}
