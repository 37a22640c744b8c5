package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
)

// A pathGuard keeps a gateway from reading its own disk where a person meant this machine's.
type pathGuard struct{ onGateway bool }

func (g *pathGuard) addFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.onGateway, "on-gateway", false, "with --server, read paths from the gateway's own disk")
}

// checkSources refuses each source that is a folder, a file or a repository on this machine.
func (g *pathGuard) checkSources(client *api.Client, sources ...string) error {
	workDir, _ := os.Getwd() // without a working folder, only the spelling marks a path
	for _, given := range sources {
		spec, err := source.Parse(given, workDir, "")
		isPath := err == nil && spec.IsLocal() || strings.HasPrefix(given, "~")
		if !isPath {
			continue
		}
		if err := g.checkPath(client, given); err != nil {
			return err
		}
	}
	return nil
}

func (g *pathGuard) checkPath(client *api.Client, path string) error {
	if client.URL == "" || path == "" || g.onGateway {
		return nil
	}
	return fmt.Errorf("%s is a path on this machine, which the gateway cannot read; give a URL or a repository, "+
		"upload a skill with 'knack fleet register', or add --on-gateway for a path on the gateway's own disk", path)
}
