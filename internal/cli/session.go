package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog/stack"
)

// A session is one run of knack: the flags that commands share, and what they open on first need.
type session struct {
	*output

	agent      string
	agentGiven bool
	agents     []string // every value of --agent
	server     string   // "" for this machine
	dirs       []string
	refsFile   string
	clientID   string
	yes        bool
	flags      *pflag.FlagSet // of the command that is running

	// A command sets these before it calls open.
	workDir  string // "" for the process's own
	watch    bool
	serving  bool
	readOnly bool // change nothing, not even to finish work that was cut off

	started bool // the command line was accepted
	api     *api.Client
	app     *app.App
}

// given reports whether the flag with this name was on the command line.
func (s *session) given(flag string) bool {
	return s.flags != nil && s.flags.Changed(flag)
}

func (s *session) appOptions(sources []stack.Source) app.Options {
	home, userHome := app.UserHomes()
	workDir := s.workDir
	if workDir == "" {
		workDir, _ = os.Getwd() // a deleted working folder is in no project
	}

	return app.Options{
		Home:     home,
		UserHome: userHome,
		WorkDir:  workDir,
		Sources:  sources,
		Discover: len(sources) == 0,
		Bundled:  len(sources) == 0,
		Watch:    s.watch,
		Serving:  s.serving,
	}
}

// open returns this machine's installation, which stays open until the session is closed.
func (s *session) open() (*app.App, error) {
	if s.app != nil {
		return s.app, nil
	}

	sources, err := parseDirs(s.dirs)
	if err != nil {
		return nil, err
	}
	opts := s.appOptions(sources)
	useRemoteServices(&opts)
	a, err := app.Open(opts)
	if err != nil {
		return nil, err
	}

	s.app = a
	s.userHome = opts.UserHome
	s.warnAll(a.Warnings)
	if s.readOnly {
		return a, nil
	}

	if err := a.Curators.Recover(context.Background(), s.agent); err != nil {
		s.warn(err.Error())
		s.advise(err)
	}
	return a, nil
}

// close flushes the output, closes the installation, and prints the warnings that it has gathered.
func (s *session) close() error {
	flushErr := s.flush()
	if s.app == nil {
		return flushErr
	}

	closeErr := s.app.Close()
	s.warnAll(s.app.Notices())
	s.warnAll(s.app.UsageWarnings())
	return errors.Join(flushErr, closeErr)
}

// keepCuratorSchedule runs the agent's curator when it is due, until stop is called.
func (s *session) keepCuratorSchedule(ctx context.Context) (stop func()) {
	agents := func() []string { return []string{s.agent} }
	return s.app.KeepSchedule(ctx, agents, s.note)
}

// noteTier says where the agent's new skills are saved, if there is anything to say.
func (s *session) noteTier() {
	if note := s.app.Folders.TierNote(s.agent); note != "" {
		s.note(note)
	}
}
