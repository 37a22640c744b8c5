package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
)

// keyWidth is the width of the longest setting's key.
const keyWidth = len("curator.archive_after_days")

// settingOptions are the options of the commands that read or change one setting.
type settingOptions struct {
	session *session
	key     string
	values  []string // none returns the setting to its default
}

func newConfig(s *session) *cobra.Command {
	var long strings.Builder
	long.WriteString("Show the current settings, and the folders that skills are read from. Settings are\n" +
		"stored in config.yaml in KNACK_HOME, which is ~/.knack by default.\n")
	keys := make([]string, len(config.Settings))
	for i, setting := range config.Settings {
		keys[i] = setting.Key
		long.WriteString("\n  " + pad(setting.Key, keyWidth) + setting.Doc)
	}

	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show or change settings",
		Long:  long.String(),
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runConfig(ctx, s)
		}),
	}
	cmd.AddCommand(
		newConfigGet(s, keys),
		everyAgent(concernsAll, newConfigSet(s, keys)),
		everyAgent(concernsAll, newConfigUnset(s, keys)),
	)
	return cmd
}

type configReport struct {
	Home  string `json:"home"`
	File  string `json:"file"`
	Cache string `json:"cache"`
	*config.Config
	Shelves []shelfRow `json:"shelves"`
}

type shelfRow struct {
	Tier catalog.Tier `json:"tier"`
	Path string       `json:"path"`
}

func runConfig(ctx context.Context, s *session) error {
	skills, err := s.catalog(ctx)
	if err != nil {
		return err
	}

	report := configReport{Home: s.app.Home(), Cache: s.app.CacheDir(), Config: s.app.Config}
	if report.Home != "" {
		report.File = filepath.Join(report.Home, config.FileName)
	}
	for _, layer := range skills.Layers() {
		dir := layer.Shelf.Path(".")
		if !s.app.Folders.IsIdlePackageDir(dir) {
			report.Shelves = append(report.Shelves, shelfRow{Tier: layer.Tier, Path: dir})
		}
	}
	return printResult(s.output, report, printConfig)
}

func printConfig(out *output, report configReport) {
	out.line(bold("Settings, from " + out.short(cmp.Or(report.File, "the defaults"))))
	for _, setting := range config.Settings {
		value := cmp.Or(setting.Text(report.Config), "(not set)")
		out.linef("  %s%s", pad(setting.Key, keyWidth), out.short(value))
	}

	out.line(bold("Folders, highest first"))
	for _, row := range report.Shelves {
		out.linef("  %s%s", pad(string(row.Tier), keyWidth), out.short(row.Path))
	}
}

func newConfigGet(s *session, keys []string) *cobra.Command {
	opts := &settingOptions{session: s}
	return &cobra.Command{
		Use:       "get KEY",
		Short:     "Print a setting",
		Args:      arity(1, 1),
		ValidArgs: keys,
		RunE: s.run(func(_ context.Context, args []string) error {
			opts.key = args[0]
			return runConfigGet(opts)
		}),
	}
}

func runConfigGet(opts *settingOptions) error {
	row, err := opts.read()
	if err != nil {
		return err
	}
	return printResult(opts.session.output, row, func(out *output, row settingRow) {
		out.line(plain(row.text))
	})
}

func newConfigSet(s *session, keys []string) *cobra.Command {
	opts := &settingOptions{session: s}
	return &cobra.Command{
		Use:       "set KEY VALUE...",
		Short:     "Change a setting",
		Args:      arity(2, unlimited),
		ValidArgs: keys,
		RunE: s.run(func(_ context.Context, args []string) error {
			opts.key = args[0]
			opts.values = args[1:]
			return runConfigSet(opts)
		}),
	}
}

func newConfigUnset(s *session, keys []string) *cobra.Command {
	opts := &settingOptions{session: s}
	return &cobra.Command{
		Use:       "unset KEY",
		Short:     "Return a setting to its default",
		Args:      arity(1, 1),
		ValidArgs: keys,
		RunE: s.run(func(_ context.Context, args []string) error {
			opts.key = args[0]
			return runConfigSet(opts)
		}),
	}
}

// runConfigSet writes before it loads the settings, so that it can mend a setting that fails to load.
func runConfigSet(opts *settingOptions) error {
	home, userHome := app.UserHomes()
	if home == "" {
		return errors.New("there is no home folder to keep settings in; set HOME or KNACK_HOME")
	}

	if err := config.Set(home, userHome, opts.key, opts.values); err != nil {
		hasKey := func(setting config.Setting) bool { return setting.Key == opts.key }
		if !slices.ContainsFunc(config.Settings, hasKey) {
			return usageError{err}
		}
		return err
	}

	row, err := opts.read()
	if err != nil {
		return err
	}
	return printResult(opts.session.output, row, func(out *output, row settingRow) {
		file := out.short(filepath.Join(home, config.FileName))
		out.linef("%s is now %s in %s", row.Key, cmp.Or(row.text, "not set"), file)
	})
}

type settingRow struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"` // as "config --json" has it
	text  string
}

func (opts *settingOptions) read() (settingRow, error) {
	a, err := opts.session.open()
	if err != nil {
		return settingRow{}, err
	}
	asText, err := a.Config.Get(opts.key)
	if err != nil {
		return settingRow{}, usageError{err}
	}

	data, err := json.Marshal(a.Config)
	if err != nil {
		return settingRow{}, err
	}
	var sections map[string]map[string]json.RawMessage
	if err := json.Unmarshal(data, &sections); err != nil {
		return settingRow{}, err
	}

	section, name, _ := strings.Cut(opts.key, ".")
	return settingRow{Key: opts.key, Value: sections[section][name], text: asText}, nil
}
