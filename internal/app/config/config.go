// Package config reads and edits config.yaml, whose skills and commons keys
// are protoAgent's. The format's version is 1, and the file may say so.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

const (
	// FileName is the file's name in a home.
	FileName    = "config.yaml"
	version     = "1"
	maxFileSize = 1 << 20
)

// The values of skills.scope.
const (
	Scoped  = "scoped"
	Shared  = "shared"
	Layered = "layered"
)

// Config is every setting, with paths made absolute.
type Config struct {
	Skills   Skills   `json:"skills"`
	Commons  Commons  `json:"commons"`
	Install  Install  `json:"install"`
	Scripts  Scripts  `json:"scripts"`
	Model    Model    `json:"model"`
	Learning Learning `json:"learning"`
	Curator  Curator  `json:"curator"`
	Sandbox  Sandbox  `json:"sandbox"`
	Limits   Limits   `json:"limits"`

	home, userHome string
}

// Skills are the settings under skills.
type Skills struct {
	Enabled     bool     `json:"enabled"`
	Dir         string   `json:"dir"`
	ExtraDirs   []string `json:"extra_dirs"`
	DBPath      string   `json:"db_path"`
	TopK        *int     `json:"top_k"`
	IndexBudget int      `json:"index_budget"`
	Scope       string   `json:"scope"`
	Slash       string   `json:"slash"`
	Watch       bool     `json:"watch"`
}

// Commons are the settings under commons.
type Commons struct {
	Path string `json:"path"`
}

// Install are the settings under install.
type Install struct {
	Hub          string `json:"hub"`
	StallSeconds int    `json:"stall_seconds"`
	AllowPrivate bool   `json:"allow_private"`
}

// Scripts are the settings under scripts.
type Scripts struct {
	TimeoutSeconds int      `json:"timeout_seconds"`
	OutputBytes    int64    `json:"output_bytes"`
	AllowEnv       []string `json:"allow_env"`
}

// Model are the settings under model.
type Model struct {
	URL          string `json:"url"`
	Name         string `json:"name"`
	MaxSteps     int    `json:"max_steps"`
	StallSeconds int    `json:"stall_seconds"`
}

// Learning are the settings under learning.
type Learning struct {
	KeepDays      int  `json:"keep_days"`
	KeepTurns     int  `json:"keep_turns"`
	DistillBudget int  `json:"distill_budget"`
	Distill       bool `json:"distill"`
}

// Curator are the settings under curator.
type Curator struct {
	Enabled          bool `json:"enabled"`
	IntervalHours    int  `json:"interval_hours"`
	MinIdleHours     int  `json:"min_idle_hours"`
	StaleAfterDays   int  `json:"stale_after_days"`
	ArchiveAfterDays int  `json:"archive_after_days"`
	Consolidate      bool `json:"consolidate"`
}

// Check refuses days in the wrong order.
func (c Curator) Check() error {
	if c.StaleAfterDays > c.ArchiveAfterDays {
		return fmt.Errorf("curator.stale_after_days (%d) may not exceed curator.archive_after_days (%d); change the other one first", c.StaleAfterDays, c.ArchiveAfterDays)
	}
	return nil
}

// Sandbox are the settings under sandbox.
type Sandbox struct {
	Dir string `json:"dir"`
}

// Limits are the settings under limits. They convert to skill.Limits.
type Limits struct {
	FileBytes   int64 `json:"file_bytes"`
	HeaderBytes int64 `json:"header_bytes"`
	SkillBytes  int64 `json:"skill_bytes"`
	Files       int   `json:"files"`
}

// Default returns the settings of a home without a file. Either folder may be
// "", and then so are the paths that would lie in it.
func Default(home, userHome string) *Config {
	c := &Config{
		Skills:   Skills{Enabled: true, ExtraDirs: []string{}, IndexBudget: 8000, Scope: Scoped, Slash: "all", Watch: true},
		Install:  Install{Hub: "https://hub.pepe-agent.com", StallSeconds: 30},
		Scripts:  Scripts{TimeoutSeconds: 60, OutputBytes: 16 << 10, AllowEnv: []string{}},
		Model:    Model{MaxSteps: 30, StallSeconds: 300},
		Learning: Learning{KeepDays: 30, KeepTurns: 500, DistillBudget: 32_000},
		Curator:  Curator{Enabled: true, IntervalHours: 168, MinIdleHours: 2, StaleAfterDays: 14, ArchiveAfterDays: 30},
		Sandbox:  Sandbox{Dir: ".knack/skills"},
		Limits:   Limits(skill.DefaultLimits()),
		home:     home, userHome: userHome,
	}
	if userHome != "" {
		c.Skills.Dir = filepath.Join(userHome, ".agents", "skills")
	}
	if home != "" {
		c.Skills.DBPath, c.Commons.Path = filepath.Join(home, "knack.db"), filepath.Join(home, "commons")
	}
	return c
}

// Load reads a home's file over the defaults. An unknown key is a warning, and
// a value that makes no sense an error.
func Load(home, userHome string) (c *Config, warnings []string, err error) {
	c = Default(home, userHome)
	if home == "" {
		return c, nil, nil
	}
	file := filepath.Join(home, FileName)
	_, doc, err := read(file)
	if err != nil {
		return nil, nil, err
	}
	r := reader{config: c, file: file, seen: map[string]bool{}}
	if err := r.apply("", doc); err != nil {
		return nil, nil, err
	}
	return c, r.warnings, nil
}

// read returns a file's bytes and its settings. A missing file is empty.
func read(file string) ([]byte, yamldoc.Value, error) {
	data, err := disk.ReadFile(file, maxFileSize)
	if err != nil && !disk.IsAbsent(err) {
		return nil, yamldoc.Value{}, fmt.Errorf("cannot read %s: %w", file, disk.Cause(err))
	}

	doc, err := yamldoc.ParseIndented(source(data))
	if badBytes := checkEncoding(data, doc, err); badBytes != nil {
		return nil, doc, fmt.Errorf("%s: %w", file, badBytes)
	}
	if err == nil && !doc.IsMap() && !doc.IsNull() {
		err = errors.New(`it should hold "key: value" lines`)
	}
	if err != nil {
		return nil, doc, fmt.Errorf("%s: %w; correct the file, or delete it to use the defaults", file, err)
	}
	if v := doc.Get("version"); !v.IsNull() && v.Text() != version {
		return nil, doc, fmt.Errorf("%s has version %q, and this knack reads version %s; upgrade knack", file, v.Text(), version)
	}
	return data, doc, nil
}

// checkEncoding refuses a file whose bad bytes are in a setting, or may be why it did not parse.
// Those in a comment change no setting.
func checkEncoding(data []byte, doc yamldoc.Value, parseErr error) error {
	_, err := text.Decode(data)
	if err == nil || parseErr != nil {
		return err
	}

	settings, _ := doc.MarshalJSON() // whatever has parsed can be written
	if bytes.ContainsRune(settings, '\uFFFD') {
		return err
	}
	return nil
}

// source decodes a file. A space that was pasted from a page, or an end-of-file
// mark from DOS, would otherwise turn a setting into an unknown key.
func source(data []byte) string {
	src, _ := text.Decode(data)
	src, _ = text.Unfence(src)
	return strings.ReplaceAll(strings.TrimRight(text.Unix(src), "\x1a\x00"), "\u00a0", " ")
}

type reader struct {
	config   *Config
	file     string
	seen     map[string]bool
	warnings []string
}

func (r *reader) apply(prefix string, mapping yamldoc.Value) error {
	for _, f := range mapping.Fields() {
		key := prefix + f.Key.Text()
		line, _ := f.Key.Position()
		at := fmt.Sprintf("%s:%d", r.file, line)
		s, err := find(key)
		switch {
		case err == nil:
			if r.seen[s.Key] {
				r.warnings = append(r.warnings, fmt.Sprintf("%s: %s is given again, and this one counts", at, s.Key))
			}
			if r.seen[s.Key] = true; !f.Value.IsNull() {
				if err := s.set(r.config, f.Value); err != nil {
					return fmt.Errorf("%s: %w; correct it, or run: knack config unset %s", at, err, s.Key)
				}
			}
		case !isSection(key):
			if !yamldoc.SameKey(key, "version") {
				r.warnings = append(r.warnings, fmt.Sprintf("%s: %v", at, err))
			}
		case !f.Value.IsMap() && !f.Value.IsNull():
			return fmt.Errorf(`%s: %s should hold indented "key: value" lines`, at, key)
		default:
			if err := r.apply(key+".", f.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSection(key string) bool {
	return slices.ContainsFunc(Settings, func(s Setting) bool {
		section, _, _ := strings.Cut(s.Key, ".")
		return yamldoc.SameKey(section, key)
	})
}
