// Package cli is knack's command line. It turns flags into requests and results into text or JSON;
// the rules live in the packages that it calls.
//
// Each command has three parts: an options struct, a constructor that declares the command and its
// flags, and a run function that a test can call.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
)

func newRoot(s *session) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "knack",
		Short: "Skills for AI agents",
		Long: `knack gives AI agents their skills. A skill is a procedure written in Markdown.
An agent sees one line for each skill, and loads the rest when a task calls for it.`,
		Example: `  knack list                  # list the skills that you have
  knack new cut-a-release     # write a skill
  knack connect claude-code   # give your skills to a coding agent`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("knack {{.Version}}\n")

	s.agent = catalog.DefaultAgent
	flags := root.PersistentFlags()
	flags.Var(agentFlag{session: s}, "agent", "act for the agent with this `ID`")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.server, "server", "", "use the gateway at this `URL` (or KNACK_SERVER), with KNACK_TOKEN")
	flags.BoolVarP(&s.yes, "yes", "y", false, "answer yes to every question")

	addSkillCommands(root, s)
	addAgentCommands(root, s)
	addGroup(root, "setup", "Set up:",
		acts(thisMachine, newConfig(s)),
		acts(thisMachine, newCompletion(s)),
		acts(thisMachine, newVersion(s)),
	)
	root.SetHelpCommandGroupID("setup")

	// Examples are looked up only when help is asked for, which keeps them out of start-up.
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.Example = examplesOf(cmd)
		help(cmd, args)
	})
	return root
}

func addSkillCommands(root *cobra.Command, s *session) {
	addGroup(root, "use", "Find and read skills:",
		acts(anywhere, newList(s)),
		acts(anywhere, newSearch(s)),
		acts(anywhere, newShow(s)),
		acts(anywhere, newIndex(s)),
		acts(anywhere, newWhy(s)),
		newDoctor(s),
	)
	addGroup(root, "write", "Write skills:",
		acts(anywhere, newNew(s)),
		acts(whenAsked, newValidate(s)),
		acts(thisMachine, newEval(s)),
		acts(thisMachine, newTest(s)),
		acts(thisMachine, newPack(s)),
		acts(thisMachine, newSign(s)),
		acts(thisMachine, newPublish(s)),
	)
	addGroup(root, "get", "Install skills:",
		acts(anywhere, newInstall(s)),
		acts(anywhere, newUpdate(s)),
		acts(anywhere, newOutdated(s)),
		acts(anywhere, newDiff(s)),
		acts(anywhere, newMerge(s)),
		acts(anywhere, newPatch(s)),
		acts(anywhere, newRemove(s)),
		acts(anywhere, newMove(s)),
		acts(anywhere, newVerify(s)),
		acts(thisMachine, newScan(s)),
		acts(anywhere, newReview(s)),
		acts(anywhere, newTap(s)),
		acts(anywhere, newImport(s)),
		acts(thisMachine, newInit(s)),
	)
	addGroup(root, "switch", "Turn skills off and on:",
		acts(anywhere, newDisable(s)),
		acts(anywhere, newEnable(s)),
		acts(anywhere, newProfile(s)),
	)
	addGroup(root, "undo", "Review and undo changes:",
		acts(anywhere, newHistory(s)),
		acts(anywhere, newUndo(s)),
		acts(anywhere, newGC(s)),
	)
}

func addAgentCommands(root *cobra.Command, s *session) {
	addGroup(root, "serve", "Give skills to agents:",
		acts(thisMachine, newConnect(s)),
		acts(asClient, newMCP(s)),
		acts(anywhere, newUsage(s)),
		acts(thisMachine, newRefs(s)),
	)
	addGroup(root, "fleet", "Run a fleet of agents:",
		acts(thisMachine, newServe(s)),
		acts(anywhere, newFleet(s)),
		acts(anywhere, newAgent(s)),
		acts(anywhere, newBackup(s)),
	)
	addGroup(root, "learn", "Let agents learn:",
		newChat(s),
		acts(anywhere, newProposals(s)),
		acts(anywhere, newDistill(s)),
		acts(thisMachine, newHook(s)),
	)
	addGroup(root, "tidy", "Tidy and share what agents learn:",
		acts(anywhere, newCurator(s)),
		acts(anywhere, newCurate(s)),
		acts(anywhere, newRestore(s)),
		acts(anywhere, newPin(s)),
		acts(anywhere, newUnpin(s)),
		acts(anywhere, newPromote(s)),
		acts(anywhere, newForget(s)),
	)
}

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}
