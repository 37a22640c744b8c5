package cli

import (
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
	session *session
	choice  modelChoice
	prompt  string
	once    bool // --prompt was given
	tools   []string
}

func newChat(s *session) *cobra.Command {
	opts := &chatOptions{session: s}
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Try skills with a model, in the terminal",
		Long: `Talk to a model at any OpenAI-compatible endpoint, with the agent's skills and tools.
knack asks you before the model saves a skill, installs a skill or runs a script.
Tab completes a slash command, and /help lists the commands.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			opts.once = s.given("prompt")
			return runChat(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVarP(&opts.prompt, "prompt", "p", "", "answer this one `MESSAGE`, and exit")
	flags.StringSliceVar(&opts.tools, "tools", nil, "also turn on these `TOOLS`, for this chat only")
	flags.StringArrayVar(&s.dirs, "dir", nil,
		"use only the skills in this `PATH`, and turn save_skill off unless --tools names it; repeatable")
	return opts.choice.addFlags(cmd)
}

func runChat(ctx context.Context, opts *chatOptions) (err error) {
	s := opts.session
	if _, err := tools.CheckNames(opts.tools); err != nil {
		return usageError{err}
	}
	if strings.TrimSpace(opts.prompt) == "" && (opts.once || s.json) {
		return usagef("give the one message to answer with -p")
	}

	chosen, err := s.model(opts.choice)
	if err != nil {
		return err
	}
	if _, exists, err := s.app.Agents.Get(ctx, s.agent); err == nil && !exists {
		s.warn("the agent " + s.agent + " was never added; 'knack agent list' shows those that were")
	}
	if s.app.Shared() {
		return errors.New("chat works on this machine's skills, and not on a shared database; unset KNACK_DATABASE_URL")
	}

	library, err := opts.openLibrary()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, library.Close()) }()

	agent, err := library.Agent(s.agent)
	if err != nil {
		return err
	}
	warnings, err := agent.Warnings(ctx)
	if err != nil {
		return err
	}
	// The first warnings are the session's own, which were printed when it opened.
	alreadyPrinted := min(len(warnings), len(s.app.Warnings))
	s.warnAll(warnings[alreadyPrinted:])

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	conversation := &chat.Chat{Agent: agent, Model: chosen, Screen: opts.screen()}
	if opts.once {
		return chatOnce(ctx, s.output, conversation, opts.prompt)
	}
	return chatUntilEnd(ctx, s, conversation)
}

func chatOnce(ctx context.Context, out *output, conversation *chat.Chat, message string) error {
	report, err := conversation.Answer(ctx, message)
	if out.json {
		return errors.Join(err, printJSON(out, report))
	}
	if report.Offer != nil {
		out.note(report.Offer.Question + " That can be answered only in a chat without -p.")
	}
	return err
}

func chatUntilEnd(ctx context.Context, s *session, conversation *chat.Chat) error {
	stopCurator := s.keepCuratorSchedule(ctx)
	defer stopCurator()

	s.noteTier()
	if s.canAsk() {
		s.note("talking to " + conversation.Model.Name + "; /help lists the commands, and Ctrl-D leaves")
	}

	allAnswered, err := conversation.Run(ctx)
	if err != nil {
		return err
	}
	// A person has seen each failure, but a script needs the exit code.
	if !allAnswered && !s.canAsk() {
		return errReported
	}
	return nil
}

// openLibrary opens the same skills as the session has, through the public package.
func (opts *chatOptions) openLibrary() (*knack.Library, error) {
	sources, err := parseDirs(opts.session.dirs)
	if err != nil {
		return nil, err
	}
	home := opts.session.app.Home()

	with := []knack.Option{knack.WithTools(opts.tools...)}
	if home != "" {
		with = append(with, knack.WithHome(home))
	}
	if !opts.once {
		with = append(with, knack.WithWatch())
	}
	for _, dir := range sources {
		with = append(with, knack.WithScopedDir(dir.Scope, dir.Dir))
	}
	if len(sources) == 0 {
		with = append(with, knack.WithDiscovery("."), knack.WithBundled())
	}
	if len(sources) == 0 && home != "" {
		with = append(with, knack.WithTools(tools.SaveSkill))
	}
	return knack.Open(with...)
}

// screen lays out the chat. With --prompt, standard output holds the reply and nothing else.
func (opts *chatOptions) screen() *chat.Screen {
	s := opts.session
	screen := &chat.Screen{Replies: os.Stdout, Cards: os.Stdout, Notes: s.stderr, Colour: s.colour, Yes: s.yes}
	if !opts.once {
		screen.Keys = chat.NewKeyboard(os.Stdin, os.Stdout)
		return screen
	}

	screen.Cards = s.stderr
	screen.Colour = s.colour && isTerminal(s.stderr)
	if s.json {
		screen.Replies = io.Discard
	} else if isTerminal(os.Stdin) && isTerminal(s.stderr) {
		screen.Keys = chat.NewKeyboard(os.Stdin, s.stderr)
	}
	return screen
}
