package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A tierChoice is the flag that chooses the shelf to curate. Unless given, it is the one
// that the agent writes.
type tierChoice string

func (t *tierChoice) addFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar((*string)(t), "tier", "", "the `TIER`: private or commons; by default the one that the agent writes")
	return cmd
}

func (t tierChoice) input(s *session) (api.ShelfInput, error) {
	if tier := catalog.Tier(t); tier != "" && tier != catalog.Private && tier != catalog.Commons {
		return api.ShelfInput{}, usagef("--tier is private or commons, not %.40q", tier)
	}
	return api.ShelfInput{Scoped: s.scope(), Tier: string(t)}, nil
}

func newCurate(s *session) *cobra.Command {
	var p pass
	var prune bool
	cmd := p.tier.addFlag(p.addFlags(&cobra.Command{
		Use:   "curate",
		Short: "Archive near-duplicates, and skills whose confidence has decayed",
		Long: `Of skills that nearly duplicate each other, keep the most used and archive the rest.
Also archive those whose confidence, which halves every 90 idle days, is under 0.2. The
commons is only deduplicated, unless you add --prune. Like the curator it touches only what
an agent wrote, and 'knack curator rollback' takes it back.

Use this now and then to clear out a library. For routine ageing, with shorter limits and
on a schedule, use 'knack curator run'.`,
		Args: arity(0, 0),
		RunE: s.curating(&p, func(ctx context.Context, in api.ShelfInput, _ []string) (*curator.Report, error) {
			return call(ctx, s, api.Curate, api.CurateInput{ShelfInput: in, Body: &api.CurateRequest{Pass: p.Pass, AsOf: p.day, Prune: prune}})
		}),
	}, ""))
	cmd.Flags().BoolVar(&prune, "prune", false, "also prune the commons, by the use that this home has seen")
	return cmd
}
