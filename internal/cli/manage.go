package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
)

// This file is what the commands that change skills share.

// A changer is what each of them is given. Its functions are called only once the flags have been parsed.
type changer struct {
	out    *output
	client func() (*api.Client, error)
	scope  func() api.Scoped
	person prompter
}

func (s *session) changer() changer {
	return changer{out: s.output, client: s.changingClient, scope: s.scope, person: s}
}

// changingClient lets an operation on this machine use the terminal. These commands print the paths
// that they change, so only a gateway is named besides.
func (s *session) changingClient() (*api.Client, error) {
	shared, err := s.api()
	if err != nil {
		return nil, err
	}
	c := *shared
	c.Warned = s.warnAll
	if c.Service == nil {
		return &c, nil
	}

	c.Changed = s.warnAll
	c.Service.Local = api.Local{Catalog: s.catalog, Attend: s.attend}
	if s.canAsk() {
		c.Service.Local.Choose = s.choose
	}
	return &c, nil
}

// A placement is the flags that choose a shelf.
type placement struct{ global, library bool }

func (p *placement) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&p.global, "global", "g", false, "use your own folder, even inside a project")
	cmd.Flags().BoolVar(&p.library, "library", false, "use the folder that only knack reads")
	cmd.MarkFlagsMutuallyExclusive("global", "library")
	return cmd
}

func (p *placement) request() api.Placement {
	return api.Placement{Global: p.global, Library: p.library}
}

// A pathGuard keeps a gateway from reading its own disk where a person meant this machine's.
type pathGuard struct{ onGateway bool }

func (g *pathGuard) addFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.onGateway, "on-gateway", false, "with --server, read a path from the gateway's own disk")
}

// checkSources refuses each source that is a folder, a file or a repository on this machine.
func (g *pathGuard) checkSources(c *api.Client, sources ...string) error {
	workDir, _ := os.Getwd() // without one, only what is spelled as a path is one
	for _, given := range sources {
		spec, err := source.Parse(given, workDir, "")
		isPath := err == nil && spec.IsLocal() || strings.HasPrefix(given, "~")
		if !isPath {
			continue
		}
		err = g.checkPath(c, given)
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *pathGuard) checkPath(c *api.Client, path string) error {
	if c.URL == "" || path == "" || g.onGateway {
		return nil
	}
	return fmt.Errorf("%s is a path on this machine, which the gateway cannot read; give a URL or a repository, "+
		"upload a skill with 'knack fleet register', or add --on-gateway for a path on the gateway's own disk", path)
}
