package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/server/mcpserver"
)

func newMCP(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve skills over MCP on standard input and output",
		Long: `Serve the agent's skills to an MCP client. The client starts this command itself, after
'knack connect'. A change to a skill's files shows in the very next answer.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runMCP(ctx, s)
		}),
	}
	s.readsSkills(cmd)
	return s.servesClient(cmd)
}

func runMCP(ctx context.Context, s *session) error {
	codingAgent, err := s.codingAgent()
	if err != nil {
		return err
	}
	s.watch = true
	skills, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	server, err := mcpserver.New(ctx, mcpserver.Options{
		App:     s.app,
		Catalog: skills,
		Agent:   s.agent,
		Client:  codingAgent,
		Version: version(),
		Warn:    s.warn,
	})
	if err != nil {
		return err
	}

	if isTerminal(os.Stdin) {
		s.note("waiting for an MCP client on standard input; 'knack connect CLIENT' sets one up, and Ctrl-C stops")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	s.noteTier()
	stopCurator := s.keepCuratorSchedule(ctx)
	defer stopCurator()
	return server.Run(ctx, mcpserver.Stdio(os.Stdin, os.Stdout))
}
