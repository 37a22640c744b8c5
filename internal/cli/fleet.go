package cli

import (
	"github.com/spf13/cobra"
)

func newFleet(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Register skills, and assign them to agents",
		Long: `Manage the registry, which holds the skills that can be assigned to agents.
With --server, these commands act on a gateway. Without it, they act on this machine's
database, which 'knack serve' on this machine also uses.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newFleetList(s),
		everyAgent(concernsAll, newFleetAssignments(s)),
		everyAgent(concernsAll, newFleetGroups(s)),
		newFleetScan(s),
		everyAgent(concernsAll, newFleetRegister(s)),
		everyAgent(changesAll, newFleetApply(s)),
		everyAgent(concernsAll, newFleetExport(s)),
		newFleetSync(s),
		everyAgent(takesMany, newFleetEnable(s)),
		everyAgent(takesMany, newFleetDisable(s)),
		everyAgent(takesMany, newFleetUnassign(s)),
		everyAgent(changesAll, newFleetDelete(s)),
		everyAgent(changesAll, newFleetRollback(s)),
		newFleetRollout(s),
		everyAgent(changesAll, newFleetRecall(s)),
		everyAgent(concernsAll, newFleetRecalls(s)),
		newFleetMigrateBlob(s),
		newFleetStatus(s),
		newFleetPull(s),
		everyAgent(concernsAll, newFleetAudit(s)),
		acts(hereOnly, newFleetCopy(s)),
	)
	return cmd
}
