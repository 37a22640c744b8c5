package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
)

type tokenOptions struct {
	role, revoke string
	list, admin  bool
}

func newToken(s *session) *cobra.Command {
	var opts tokenOptions
	cmd := &cobra.Command{
		Use:   "token ID|--admin",
		Short: "Make, list or revoke tokens for the gateway",
		Long: `Print a new token, which is shown this once. An agent's token is for its host, and gives
only what a model may have. An owner's is for the person who looks after that agent.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.admin {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, 1)(cmd, args)
		},
		RunE: s.run(func(ctx context.Context, args []string) error { return runToken(ctx, s, args, opts) }),
	}
	cmd.Flags().StringVar(&opts.role, "role", api.Agent.String(), "the `ROLE`: agent or owner")
	cmd.Flags().BoolVar(&opts.admin, "admin", false, "act on admin tokens, which are no agent's")
	cmd.Flags().BoolVar(&opts.list, "list", false, "list them instead")
	cmd.Flags().StringVar(&opts.revoke, "revoke", "", "revoke the one with this `TOKEN-ID` instead")
	cmd.MarkFlagsMutuallyExclusive("role", "list", "revoke")
	cmd.MarkFlagsMutuallyExclusive("role", "admin")
	cmd.PreRun = func(*cobra.Command, []string) {
		takeIf(cmd.Flags().Changed("revoke") && opts.revoke == "", &opts.revoke, " ")
	}
	return cmd
}

func runToken(ctx context.Context, s *session, args []string, opts tokenOptions) error {
	issued := func(t api.Issued) { s.linef("%s", t.Secret) }
	revoked := func(api.OK) { s.linef("Revoked %s.", opts.revoke) }
	listed := func(tokens []store.Token) {
		for _, t := range tokens {
			s.line(span{bold, pad(t.ID, 10)}, span{plain, pad(t.Role, len("owner"))}, span{dim, t.Created.Local().Format("2006-01-02 15:04")})
		}
	}
	switch {
	case opts.admin && opts.list:
		return show(ctx, s, api.ListAdminTokens, api.Paging{}, listed)
	case opts.admin && opts.revoke != "":
		return show(ctx, s, api.RevokeAdminToken, api.TokenInput{ID: opts.revoke}, revoked)
	case opts.admin:
		return show(ctx, s, api.IssueAdminToken, struct{}{}, issued)
	}
	switch agent, err := agentIn(args[0]); {
	case err != nil:
		return err
	case opts.list:
		return show(ctx, s, api.ListTokens, api.ScopedList{Scoped: agent}, listed)
	case opts.revoke != "":
		return show(ctx, s, api.RevokeToken, api.AgentTokenInput{Scoped: agent, TokenInput: api.TokenInput{ID: opts.revoke}}, revoked)
	case opts.role != api.Agent.String() && opts.role != api.Owner.String():
		return usagef("--role is agent or owner, not %.40q", opts.role)
	default:
		return show(ctx, s, api.IssueToken, api.IssueInput{Scoped: agent, Body: api.TokenRole{Role: opts.role}}, issued)
	}
}
