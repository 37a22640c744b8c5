package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A session is one run: the flags that commands share, and what they open on
// first need.
type session struct {
	*output
	agent    string
	dirs     []string
	refsFile string
	clientID string
	workDir  string // "" for the process's own
	watch    bool
	readOnly bool // it must change nothing, not even to finish what was cut off
	yes      bool

	server     string // "" for this machine
	agentGiven bool

	serving bool
	started bool
	caller  *api.Client
	app     *app.App
}

// readsSkills gives a command the flags that choose which skills it sees.
func (s *session) readsSkills(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVar(&s.dirs, "dir", nil, "use exactly these folders, highest first: a `PATH`, repeatable")
	cmd.Flags().StringVar(&s.refsFile, "refs", "", "use exactly the skills pinned in this `FILE` from 'knack refs --json'")
	_ = cmd.MarkFlagDirname("dir") // the flag exists
	return cmd
}

// servesClient gives a command the flag that names a client.
func (s *session) servesClient(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&s.clientID, "client", "", "leave out of the index what the client with this `ID` lists by itself")
	_ = cmd.RegisterFlagCompletionFunc("client", cobra.FixedCompletions(client.IDs(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (s *session) client() (*client.Client, error) {
	if s.clientID == "" {
		return nil, nil
	}
	c, err := client.Find(s.clientID)
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}

// sources reads each --dir as [SCOPE=]PATH. A folder may itself have = in its name.
func (s *session) sources() ([]stack.Source, error) {
	sources := make([]stack.Source, len(s.dirs))
	for i, dir := range s.dirs {
		sources[i] = stack.Source{Dir: dir, Scope: skill.ScopeRepo}
		scope, path, scoped := strings.Cut(dir, "=")
		if withoutScope(dir) != dir {
			sources[i] = stack.Source{Dir: path, Scope: skill.Scope(scope)}
		} else if _, err := os.Stat(dir); scoped && err != nil && !strings.ContainsAny(scope, `/\`) {
			return nil, usagef("the scope %q is not admin, repo, user or system", scope)
		}
		if strings.TrimSpace(sources[i].Dir) == "" {
			return nil, usagef("--dir needs a path that is not blank")
		}
	}
	return sources, nil
}

// withoutScope returns the path of a --dir.
func withoutScope(dir string) string {
	if scope, path, scoped := strings.Cut(dir, "="); scoped && catalog.TierOf(skill.Scope(scope)) != "" {
		return path
	}
	return dir
}

func (s *session) options(sources []stack.Source) app.Options {
	opts := app.Options{Sources: sources, Discover: len(sources) == 0, Bundled: len(sources) == 0, Watch: s.watch, Serving: s.serving}
	opts.Home, opts.UserHome = app.UserHomes()
	if opts.WorkDir = s.workDir; s.workDir == "" {
		opts.WorkDir, _ = os.Getwd() // a deleted one is in no project
	}
	return opts
}

func (s *session) open() (*app.App, error) {
	if s.app != nil {
		return s.app, nil
	}
	sources, err := s.sources()
	if err != nil {
		return nil, err
	}
	opts := s.options(sources)
	useBackends(&opts)
	if s.app, err = app.Open(opts); err != nil {
		return nil, err
	}
	s.userHome = opts.UserHome
	for _, w := range s.app.Warnings {
		s.warn(w)
	}
	if !s.readOnly {
		if err := s.app.Curators.Recover(context.Background(), s.agent); err != nil {
			s.warn(err.Error())
			s.advise(err)
		}
	}
	return s.app, nil
}

func (s *session) catalog(ctx context.Context) (*catalog.Catalog, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	c, err := a.Catalog(s.agent)
	if err != nil || s.refsFile == "" {
		return c, err
	}
	data, err := os.ReadFile(s.refsFile)
	var refs []skill.Ref
	if err == nil {
		src, _ := text.Decode(data)
		err = json.Unmarshal([]byte(src), &refs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the references in %s: %w; 'knack refs --json' writes them", s.refsFile, disk.Cause(err))
	}
	return c.Pin(ctx, refs)
}

func (s *session) view(ctx context.Context) (*catalog.View, error) {
	c, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return s.viewOf(ctx, c)
}

func (s *session) viewOf(ctx context.Context, c *catalog.Catalog) (*catalog.View, error) {
	if c.Settings().Disabled {
		s.warn("skills.enabled is false, so there are no skills; run: knack config set skills.enabled true")
	}
	return c.View(ctx)
}

// wholeViewOf is viewOf for a command about all skills, which tells of those skipped.
func (s *session) wholeViewOf(ctx context.Context, c *catalog.Catalog) (*catalog.View, error) {
	view, err := s.viewOf(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, p := range view.Problems {
		s.warn(p.String())
	}
	return view, nil
}

// completeNames completes a command's first argument with the names of skills.
func (s *session) completeNames(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if view, err := s.view(cmd.Context()); err == nil && len(args) == 0 {
		for _, sk := range view.Skills {
			if strings.HasPrefix(sk.Name, prefix) {
				names = append(names, cobra.CompletionWithDesc(sk.Name, text.Line(text.Shorten(sk.Description, 60))))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (s *session) finish() error {
	err := s.flush()
	if s.app != nil {
		err = errors.Join(err, s.app.Close())
		for _, w := range append(s.app.Notices(), s.app.UsageWarnings()...) {
			s.warn(w)
		}
	}
	return err
}
