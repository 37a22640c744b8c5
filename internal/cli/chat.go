package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/cli/chat"
	"github.com/knack/knack/internal/tools"
)

type chatOptions struct {
	modelChoice
	prompt string
	once   bool
	tools  []string
}

func newChat(s *session) *cobra.Command {
	var opts chatOptions
	cmd := opts.addFlags(&cobra.Command{
		Use:   "chat",
		Short: "Try skills with a model, in the terminal",
		Long: `Talk to a model at any OpenAI-compatible endpoint, with the agent's skills and tools.
It asks before it saves a skill, installs one or runs a script. Tab completes a slash
command, and /help lists them.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runChat(ctx, s, opts) }),
	})
	cmd.PreRun = func(*cobra.Command, []string) { opts.once = cmd.Flags().Changed("prompt") }
	cmd.Flags().StringVarP(&opts.prompt, "prompt", "p", "", "answer this one `MESSAGE`, and exit")
	cmd.Flags().StringSliceVar(&opts.tools, "tools", nil, "also turn on these `TOOLS`, for this chat")
	cmd.Flags().StringArrayVar(&s.dirs, "dir", nil, "use exactly these folders, highest first, and save no skill unless --tools says so: a `PATH`, repeatable")
	return cmd
}

func runChat(ctx context.Context, s *session, opts chatOptions) (err error) {
	if _, err := tools.CheckNames(opts.tools); err != nil {
		return usageError{err}
	}
	if strings.TrimSpace(opts.prompt) == "" && (opts.once || s.json) {
		return usagef("give the one message to answer with -p")
	}
	client, err := s.model(opts.modelChoice)
	if err != nil {
		return err
	}
	if _, exists, err := s.app.Agents.Get(ctx, s.agent); err == nil && !exists {
		s.warn("the agent " + s.agent + " was never added; 'knack agent list' shows those that were")
	}
	if s.app.Shared() {
		return errors.New("chat works on this machine's skills, and not on a shared database; unset KNACK_DATABASE_URL")
	}
	lib, err := s.library(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lib.Close()) }()
	c := &chat.Chat{Model: client, Screen: s.screen(opts.once)}
	if c.Agent, err = lib.Agent(s.agent); err != nil {
		return err
	}
	warnings, err := c.Agent.Warnings(ctx)
	if err != nil {
		return err
	}
	for _, w := range warnings[min(len(warnings), len(s.app.Warnings)):] { // the first have been told
		s.warn(w)
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if opts.once {
		return chatOnce(ctx, s, c, opts.prompt)
	}
	defer s.app.KeepSchedule(ctx, func() []string { return []string{s.agent} }, s.note)()
	if tier := s.app.Folders.TierNote(s.agent); tier != "" {
		s.note(tier)
	}
	if s.canAsk() {
		s.note("talking to " + client.Name + "; /help lists the commands, and Ctrl-D leaves")
	}
	if ok, err := c.Run(ctx); err != nil || !ok && !s.canAsk() {
		return cmp.Or(err, errReported)
	}
	return nil
}

func chatOnce(ctx context.Context, s *session, c *chat.Chat, message string) error {
	report, err := c.Answer(ctx, message)
	if s.json {
		return cmp.Or(err, printJSON(s.output, report))
	}
	if report.Offer != nil {
		s.note(report.Offer.Question + " That can be answered only in a chat without -p.")
	}
	return err
}

// library opens the same skills as the session has, through the public package.
func (s *session) library(opts chatOptions) (*knack.Library, error) {
	with := []knack.Option{knack.WithTools(opts.tools...)}
	if s.app.Home() != "" {
		with = append(with, knack.WithHome(s.app.Home()))
	}
	if !opts.once {
		with = append(with, knack.WithWatch())
	}
	sources, err := s.sources()
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		with = append(with, knack.WithScopedDir(source.Scope, source.Dir))
	}
	if len(sources) == 0 {
		if with = append(with, knack.WithDiscovery("."), knack.WithBundled()); s.app.Home() != "" {
			with = append(with, knack.WithTools(tools.SaveSkill))
		}
	}
	return knack.Open(with...)
}

// screen keeps standard output for the reply alone, if there is only one.
func (s *session) screen(once bool) *chat.Screen {
	screen := &chat.Screen{Replies: os.Stdout, Cards: os.Stdout, Notes: s.stderr, Colour: s.colour, Yes: s.yes}
	if !once {
		screen.Keys = chat.NewKeyboard(os.Stdin, os.Stdout)
		return screen
	}
	if screen.Cards, screen.Colour = s.stderr, s.colour && isTerminal(s.stderr); s.json {
		screen.Replies = io.Discard
	}
	if !s.json && isTerminal(os.Stdin) && isTerminal(s.stderr) {
		screen.Keys = chat.NewKeyboard(os.Stdin, s.stderr)
	}
	return screen
}
