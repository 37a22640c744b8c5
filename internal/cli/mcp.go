package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/knack/knack/internal/server/mcpserver"
)

func newMCP(s *session) *cobra.Command {
	return s.servesClient(s.readsSkills(&cobra.Command{
		Use:   "mcp",
		Short: "Serve skills over MCP on standard input and output",
		Long: `Serve the agent's skills to an MCP client, which starts this command itself.
A change to a skill's files shows in the very next answer.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runMCP(ctx, s) }),
	}))
}

func runMCP(ctx context.Context, s *session) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	s.watch = true
	c, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	server, err := mcpserver.New(ctx, mcpserver.Options{App: s.app, Catalog: c, Agent: s.agent, Client: client, Version: version(), Warn: s.warn})
	if err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		s.note("waiting for an MCP client on standard input; 'knack connect CLIENT' sets one up, and Ctrl-C stops")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if tier := s.app.Folders.TierNote(s.agent); tier != "" {
		s.note(tier)
	}
	defer s.app.KeepSchedule(ctx, func() []string { return []string{s.agent} }, s.note)()
	return server.Run(ctx, mcpserver.Stdio(os.Stdin, os.Stdout))
}
