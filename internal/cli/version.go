package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version returns the module's version, which the go command stamps from the tag or commit.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "v0.0.0-devel"
	}
	return info.Main.Version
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
			return runVersion(s.output)
		}),
	}
}

func runVersion(out *output) error {
	report := versionReport{
		Version:  version(),
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	return printResult(out, report, func(out *output, report versionReport) {
		out.linef("knack %s (%s, %s)", report.Version, report.Go, report.Platform)
	})
}
