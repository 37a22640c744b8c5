package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
)

// A tierChoice is the flag that chooses which skills to curate. By default, those that the agent writes to.
type tierChoice string

func (t *tierChoice) addFlag(cmd *cobra.Command) *cobra.Command {
	const usage = "work on this `TIER`, private or commons; by default, where the agent saves its skills"
	cmd.Flags().StringVar((*string)(t), "tier", "", usage)
	return cmd
}

func (t *tierChoice) input(agent api.Scoped) (api.ShelfInput, error) {
	tier := catalog.Tier(*t)
	if tier != "" && tier != catalog.Private && tier != catalog.Commons {
		return api.ShelfInput{}, usagef("--tier is private or commons, not %.40q", tier)
	}
	return api.ShelfInput{Scoped: agent, Tier: string(tier)}, nil
}

// passFlags are the flags that "curate" and "curator run" share.
type passFlags struct {
	api.Pass
	asOf string
}

func (p *passFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&p.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&p.Force, "force", false, "allow archiving more than half of the skills, or more than 20")
	flags.StringVar(&p.asOf, "as-of", "", "count idle days up to the end of this `DATE`, such as 2030-01-31")
	addDigestFlag(cmd, &p.Pass)
}

func addDigestFlag(cmd *cobra.Command, pass *api.Pass) {
	const usage = "change nothing unless the plan has this `DIGEST`, from --dry-run"
	cmd.Flags().StringVar(&pass.Digest, "digest", "", usage)
}

// parseAsOf reads a moment, or a date as the end of that day here. It gives the zero time for "".
func parseAsOf(value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, value, time.Local); err == nil {
		return day.AddDate(0, 0, 1).Add(-time.Millisecond), nil
	}

	moment, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return time.Time{}, usagef("--as-of takes a date such as 2030-01-31, not %.40q", value)
	}
	return moment, nil
}
