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

const keyWidth = len("curator.archive_after_days")

func newConfig(s *session) *cobra.Command {
	long := []string{"Show the settings in force and the folders that they lead to. They are kept in", "config.yaml in KNACK_HOME (~/.knack unless set).", ""}
	keys := make([]string, len(config.Settings))
	for i, setting := range config.Settings {
		keys[i] = setting.Key
		long = append(long, "  "+pad(setting.Key, keyWidth)+setting.Doc)
	}
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show or change settings",
		Long:  strings.Join(long, "\n"),
		Args:  arity(0, 0),
		RunE:  s.run(func(ctx context.Context, _ []string) error { return runConfig(ctx, s) }),
	}
	set := s.run(func(_ context.Context, args []string) error { return runConfigSet(s, args[0], args[1:]) })
	get := s.run(func(_ context.Context, args []string) error { return runConfigGet(s, args[0]) })
	cmd.AddCommand(
		&cobra.Command{Use: "get KEY", Short: "Print one setting", Args: arity(1, 1), ValidArgs: keys, RunE: get},
		everyAgent(concernsAll, &cobra.Command{
			Use: "set KEY VALUE...", Short: "Change one setting",
			Args: arity(2, -1), ValidArgs: keys, RunE: set,
		}),
		everyAgent(concernsAll, &cobra.Command{
			Use: "unset KEY", Short: "Return one setting to its default",
			Args: arity(1, 1), ValidArgs: keys, RunE: set,
		}),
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
	c, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	report := configReport{Home: s.app.Home(), Cache: s.app.CacheDir(), Config: s.app.Config}
	if report.Home != "" {
		report.File = filepath.Join(report.Home, config.FileName)
	}
	for _, layer := range c.Layers() {
		report.Shelves = append(report.Shelves, shelfRow{layer.Tier, layer.Shelf.Path(".")})
	}
	if s.json {
		return printJSON(s.output, report)
	}
	s.line(span{bold, "Settings, from " + s.short(cmp.Or(report.File, "the defaults"))})
	for _, setting := range config.Settings {
		s.linef("  %s%s", pad(setting.Key, keyWidth), s.short(cmp.Or(setting.Text(report.Config), "(not set)")))
	}
	s.line(span{bold, "Folders, highest first"})
	for _, row := range report.Shelves {
		s.linef("  %s%s", pad(string(row.Tier), keyWidth), s.short(row.Path))
	}
	return nil
}

type settingRow struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"` // as 'config --json' has it
	text  string
}

func runConfigGet(s *session, key string) error {
	row, err := s.setting(key)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, row)
	}
	s.linef("%s", row.text)
	return nil
}

func (s *session) setting(key string) (row settingRow, err error) {
	a, err := s.open()
	if err != nil {
		return row, err
	}
	if row.text, err = a.Config.Get(key); err != nil {
		return row, usageError{err}
	}
	var sections map[string]map[string]json.RawMessage
	data, err := json.Marshal(a.Config)
	if err == nil {
		err = json.Unmarshal(data, &sections)
	}
	section, name, _ := strings.Cut(key, ".")
	row.Key, row.Value = key, sections[section][name]
	return row, err
}

// runConfigSet writes before it opens the settings, so that it can mend them.
func runConfigSet(s *session, key string, values []string) error {
	home, userHome := app.UserHomes()
	if home == "" {
		return errors.New("there is no home folder to keep settings in; set HOME or KNACK_HOME")
	}
	if err := config.Set(home, userHome, key, values); err != nil {
		if !slices.ContainsFunc(config.Settings, func(known config.Setting) bool { return known.Key == key }) {
			return usageError{err}
		}
		return err
	}
	row, err := s.setting(key)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, row)
	}
	s.linef("%s is now %s in %s", key, cmp.Or(row.text, "not set"), s.short(filepath.Join(home, config.FileName)))
	return nil
}
