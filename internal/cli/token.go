package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
)

type tokenOptions struct {
	backend
	agent       string
	role        string
	label       api.TokenLabel
	revoke      string
	list, admin bool
}

func newToken(s *session) *cobra.Command {
	opts := &tokenOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "token ID|--admin",
		Short: "Create, list or revoke tokens for the gateway",
		Long: `Create a token for the agent with this ID, and print it. It is shown only once.

A token with the role "agent" is for the program that runs the agent, and allows only
what a model may do. The role "owner" is for the person who looks after that agent.`,
		Args: arityUnless(&opts.admin, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.agent = optionalArg(args)
			return runToken(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVar(&opts.role, "role", api.Agent.String(), "the new token's `ROLE`: agent or owner")
	flags.StringVar(&opts.label.Label, "label", "", "a `TEXT` that says what the new token is for")
	flags.StringVar(&opts.label.Expires, "expires", "", "end the new token after this `TIME`, such as 90d, 12h or 30s")
	flags.BoolVar(&opts.admin, "admin", false, "work on admin tokens, which belong to no agent")
	flags.BoolVar(&opts.list, "list", false, "list the tokens instead")
	flags.StringVar(&opts.revoke, "revoke", "", "revoke the token with this `TOKEN-ID` instead")
	cmd.MarkFlagsMutuallyExclusive("role", "list", "revoke")
	cmd.MarkFlagsMutuallyExclusive("label", "list", "revoke")
	cmd.MarkFlagsMutuallyExclusive("expires", "list", "revoke")
	cmd.MarkFlagsMutuallyExclusive("role", "admin")
	return cmd
}

func runToken(ctx context.Context, opts *tokenOptions) error {
	// An empty --revoke must fail as an unknown token, and not create a new one.
	if opts.given("revoke") && opts.revoke == "" {
		opts.revoke = " "
	}
	// An unset variable in --expires "$DAYS" must not make a token that works for ever.
	if opts.given("expires") && opts.label.Expires == "" {
		return usagef("--expires needs a time, such as 90d, 12h or 30s")
	}
	if _, err := api.ParseLifetime(opts.label.Expires); err != nil {
		return usagef("--expires: %v", err)
	}
	if opts.admin {
		return runAdminToken(ctx, opts)
	}

	agent, err := parseAgent(opts.agent)
	if err != nil {
		return err
	}
	switch {
	case opts.list:
		return show(ctx, opts.backend, api.ListTokens, api.ScopedList{Scoped: agent}, printTokens)
	case opts.revoke != "":
		in := api.AgentTokenInput{Scoped: agent, TokenInput: api.TokenInput{ID: opts.revoke}}
		return show(ctx, opts.backend, api.RevokeToken, in, opts.printRevoked)
	case opts.role != api.Agent.String() && opts.role != api.Owner.String():
		return usagef("--role is agent or owner, not %.40q", opts.role)
	default:
		in := api.IssueInput{Scoped: agent, Body: api.TokenRole{Role: opts.role, TokenLabel: opts.label}}
		return show(ctx, opts.backend, api.IssueToken, in, printSecret)
	}
}

func runAdminToken(ctx context.Context, opts *tokenOptions) error {
	switch {
	case opts.list:
		return show(ctx, opts.backend, api.ListAdminTokens, api.Paging{}, printTokens)
	case opts.revoke != "":
		return show(ctx, opts.backend, api.RevokeAdminToken, api.TokenInput{ID: opts.revoke}, opts.printRevoked)
	default:
		return show(ctx, opts.backend, api.IssueAdminToken, api.IssueAdminInput{Body: &opts.label}, printSecret)
	}
}

func (opts *tokenOptions) printRevoked(out *output, _ api.OK) {
	out.linef("Revoked %s.", opts.revoke)
}

func printSecret(out *output, token api.Issued) {
	out.line(plain(token.Secret))
}

func printTokens(out *output, tokens []store.Token) {
	for _, token := range tokens {
		label := ""
		if token.Label != "" {
			label = "  " + token.Label
		}
		role := pad(token.Role, len("owner"))
		out.line(bold(pad(token.ID, 10)), plain(role), dim(localMinute(token.Created)), plain(label),
			dim("  "+describeTokenLife(token)))
	}
}

func describeTokenLife(token store.Token) string {
	use := "never used"
	if !token.LastUsed.IsZero() {
		use = "last used " + localMinute(token.LastUsed)
	}

	switch {
	case token.Expires.IsZero():
		return use
	case token.HasExpired():
		return use + ", expired " + localMinute(token.Expires)
	default:
		return use + ", expires " + localMinute(token.Expires)
	}
}
