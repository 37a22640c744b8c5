// Package cli is the command line: a file for each command or family of them, flags in
// and text or JSON out. The rules live in the packages that it calls.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1 // failed, partly failed, or found what it checks for
	exitUsage  = 2
)

// errReported ends a command whose output has already said what is wrong.
var errReported = errors.New("reported")

// A usageError is a mistake in the command line that a command found itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	s := &session{output: newOutput(os.Stdout, os.Stderr)}
	cmd, err := newRoot(s).ExecuteContextC(context.Background())
	if flushed := s.finish(); flushed != nil && (err == nil || errors.Is(err, errReported)) {
		err = flushed
	}
	if err == nil && cmd.Name() == "help" { // which takes any topic
		_, _, err = cmd.Root().Find(cmd.Flags().Args())
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case cmd.Name() == hookCommand: // to its host, 2 means "block"
		s.fail(err)
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, context.Canceled):
		s.note("interrupted")
		return exitFailed
	case misused || !s.started:
		s.fail(fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath()))
		return exitUsage
	}
	s.fail(err)
	return exitFailed
}

func newRoot(s *session) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "knack",
		Short: "Skills for AI agents",
		Long: `knack gives AI agents their skills: Markdown procedures that an agent sees as
one line each, and loads when a task calls for one.`,
		Example: `  knack list                  see the skills that you have
  knack new cut-a-release     write one
  knack connect claude-code   serve them all to your coding agent`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("knack {{.Version}}\n")
	flags := root.PersistentFlags()
	s.agent = catalog.DefaultAgent
	flags.Var(agentFlag{s}, "agent", "act for the agent with this `ID`")
	flags.BoolVar(&s.json, "json", false, "print one JSON value")
	flags.StringVar(&s.server, "server", "", "act on the gateway at this `URL`, with the token in KNACK_TOKEN; also KNACK_SERVER")
	flags.BoolVarP(&s.yes, "yes", "y", false, "answer yes to any question")

	for _, group := range []struct {
		id, title string
		commands  []*cobra.Command
	}{
		{"use", "Find and read skills:", []*cobra.Command{
			acts(anywhere, newList(s)),
			acts(anywhere, newSearch(s)),
			acts(anywhere, newShow(s)),
			acts(anywhere, newIndex(s)),
			acts(anywhere, newWhy(s)),
			newDoctor(s),
		}},
		{"write", "Write skills:", []*cobra.Command{
			acts(anywhere, newNew(s)),
			acts(whenAsked, newValidate(s)),
			acts(thisMachine, newEval(s)),
			acts(thisMachine, newPack(s)),
		}},
		{"get", "Take in other people's:", []*cobra.Command{
			acts(anywhere, newInstall(s)),
			acts(anywhere, newUpdate(s)),
			acts(anywhere, newOutdated(s)),
			acts(anywhere, newDiff(s)),
			acts(anywhere, newRemove(s)),
			acts(anywhere, newVerify(s)),
			acts(thisMachine, newScan(s)),
			acts(anywhere, newReview(s)),
			acts(anywhere, newTap(s)),
			acts(anywhere, newImport(s)),
		}},
		{"undo", "Go back:", []*cobra.Command{
			acts(anywhere, newHistory(s)),
			acts(anywhere, newUndo(s)),
			acts(anywhere, newGC(s)),
		}},
		{"serve", "Give them to agents:", []*cobra.Command{
			acts(thisMachine, newConnect(s)),
			acts(asClient, newMCP(s)),
			acts(anywhere, newUsage(s)),
			acts(thisMachine, newRefs(s)),
		}},
		{"fleet", "Run a fleet:", []*cobra.Command{
			acts(thisMachine, newServe(s)),
			acts(anywhere, newFleet(s)),
			acts(anywhere, newAgent(s)),
		}},
		{"learn", "Let agents learn:", []*cobra.Command{
			newChat(s),
			acts(anywhere, newProposals(s)),
			acts(anywhere, newDistill(s)),
			acts(thisMachine, newHook(s)),
		}},
		{"tidy", "Tidy and share what they learn:", []*cobra.Command{
			acts(anywhere, newCurator(s)),
			acts(anywhere, newCurate(s)),
			acts(anywhere, newRestore(s)),
			acts(anywhere, newPin(s, true)),
			acts(anywhere, newPin(s, false)),
			acts(anywhere, newPromote(s)),
			acts(anywhere, newForget(s)),
		}},
		{"setup", "Set up:", []*cobra.Command{
			acts(thisMachine, newConfig(s)),
			acts(thisMachine, newCompletion(s)),
			acts(thisMachine, newVersion(s)),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.id, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.id
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID("setup")
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.Example = cmp.Or(cmd.Example, examplesOf(cmd))
		help(cmd, args)
	})
	return root
}

// run adapts a command's function. An error before it starts is one of usage.
func (s *session) run(f func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.checkAgent(cmd); err != nil {
			return err
		}
		if err := s.chooseServer(cmd); err != nil {
			return err
		}
		s.started = true
		return f(cmd.Context(), args)
	}
}

// arity checks the number of arguments, and says what the command takes. A
// negative most means no limit.
func arity(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: %s", cmd.UseLine())
		case most >= 0 && len(args) > most:
			return fmt.Errorf("unexpected argument %q: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// numberIn reads the first argument as an ID that some command lists. Without one it is 0.
func numberIn(args []string, what, listedBy string) (int64, error) {
	if len(args) == 0 {
		return 0, nil
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || id < 1 {
		return 0, usagef("%.40q is not the number of %s; see 'knack %s'", args[0], what, listedBy)
	}
	return id, nil
}
