package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is the module's, which the go command stamps from the tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.0.0-devel"
}

type versionReport struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersion(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print knack's version",
		Args:  arity(0, 0),
		RunE: s.run(func(context.Context, []string) error {
			v := versionReport{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if s.json {
				return printJSON(s.output, v)
			}
			s.linef("knack %s (%s, %s)", v.Version, v.Go, v.Platform)
			return nil
		}),
	}
}
