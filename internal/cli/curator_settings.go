package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
)

func newCuratorSettings(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "settings",
		Short: "Show the curator's settings",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runCuratorSettings(ctx, s.backend())
		}),
	}
}

func runCuratorSettings(ctx context.Context, b backend) error {
	return show(ctx, b, api.GetCuratorSettings, b.scope(), printCuratorSettings)
}

func printCuratorSettings(out *output, settings config.Curator) {
	all := &config.Config{Curator: settings}
	for _, setting := range config.Settings {
		key, ok := strings.CutPrefix(setting.Key, "curator.")
		if !ok {
			continue
		}
		value := pad(setting.Text(all), len("false"))
		out.line(bold(pad(key, len("archive_after_days"))), plain(value), dim(setting.Doc))
	}
}

func newCuratorSet(s *session) *cobra.Command {
	opts := &settingOptions{session: s}
	return &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a curator setting in this machine's config.yaml",
		Args:  arity(2, 2),
		RunE: s.run(func(_ context.Context, args []string) error {
			opts.key = "curator." + strings.TrimPrefix(args[0], "curator.")
			opts.values = args[1:]
			return runConfigSet(opts)
		}),
	}
}
