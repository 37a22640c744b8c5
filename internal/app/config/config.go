// Package config reads and edits config.yaml, the settings file in knack's home. The keys under
// "skills" and "commons" have the names that protoAgent gives them.
package config

import (
	"fmt"
	"path/filepath"

	"github.com/knack/knack/skill"
)

// The values of skills.scope, which says whether agents use the commons.
const (
	Scoped  = "scoped"  // each agent has only its own folder
	Shared  = "shared"  // the commons takes the place of each agent's own folder
	Layered = "layered" // each agent has its own folder, and the commons below it
)

// Config is every setting, with paths made absolute. [Settings] says what each one means.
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
	OIDC     OIDC     `json:"oidc"`

	home     string // where a relative path starts
	userHome string // what "~" stands for
}

// Skills holds the "skills" section.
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

// Commons holds the "commons" section.
type Commons struct {
	Path string `json:"path"`
}

// Install holds the "install" section.
type Install struct {
	Hub          string `json:"hub"`
	StallSeconds int    `json:"stall_seconds"`
	AllowPrivate bool   `json:"allow_private"`
}

// Scripts holds the "scripts" section.
type Scripts struct {
	TimeoutSeconds int      `json:"timeout_seconds"`
	OutputBytes    int64    `json:"output_bytes"`
	AllowEnv       []string `json:"allow_env"`
}

// Model holds the "model" section.
type Model struct {
	URL          string `json:"url"`
	Name         string `json:"name"`
	MaxSteps     int    `json:"max_steps"`
	StallSeconds int    `json:"stall_seconds"`
}

// Learning holds the "learning" section.
type Learning struct {
	KeepDays      int  `json:"keep_days"`
	KeepTurns     int  `json:"keep_turns"`
	DistillBudget int  `json:"distill_budget"`
	Distill       bool `json:"distill"`
}

// Curator holds the "curator" section.
type Curator struct {
	Enabled          bool `json:"enabled"`
	IntervalHours    int  `json:"interval_hours"`
	MinIdleHours     int  `json:"min_idle_hours"`
	StaleAfterDays   int  `json:"stale_after_days"`
	ArchiveAfterDays int  `json:"archive_after_days"`
	Consolidate      bool `json:"consolidate"`
}

// Check refuses settings under which a skill would be archived before it is stale.
func (c Curator) Check() error {
	if c.StaleAfterDays > c.ArchiveAfterDays {
		return fmt.Errorf(
			"curator.stale_after_days (%d) may not exceed curator.archive_after_days (%d); change the other one first",
			c.StaleAfterDays, c.ArchiveAfterDays)
	}
	return nil
}

// Sandbox holds the "sandbox" section.
type Sandbox struct {
	Dir string `json:"dir"`
}

// Limits holds the "limits" section. It can be converted to [skill.Limits].
type Limits struct {
	FileBytes   int64 `json:"file_bytes"`
	HeaderBytes int64 `json:"header_bytes"`
	SkillBytes  int64 `json:"skill_bytes"`
	Files       int   `json:"files"`
}

// Default returns the settings of a home that has no config.yaml. If home or userHome is "", so are
// the paths that would be inside it.
func Default(home, userHome string) *Config {
	c := &Config{
		Skills: Skills{
			Enabled:     true,
			ExtraDirs:   []string{},
			IndexBudget: 8000,
			Scope:       Scoped,
			Slash:       "all",
			Watch:       true,
		},
		Install:  Install{Hub: "https://hub.pepe-agent.com", StallSeconds: 30},
		Scripts:  Scripts{TimeoutSeconds: 60, OutputBytes: 16 << 10, AllowEnv: []string{}},
		Model:    Model{MaxSteps: 30, StallSeconds: 300},
		Learning: Learning{KeepDays: 30, KeepTurns: 500, DistillBudget: 32_000},
		Curator: Curator{
			Enabled:          true,
			IntervalHours:    168,
			MinIdleHours:     2,
			StaleAfterDays:   14,
			ArchiveAfterDays: 30,
		},
		Sandbox: Sandbox{Dir: ".knack/skills"},
		Limits:  Limits(skill.DefaultLimits()),
		OIDC:    OIDC{Scopes: "openid profile email", Admins: []string{}, Owners: []string{}},

		home:     home,
		userHome: userHome,
	}

	if userHome != "" {
		c.Skills.Dir = filepath.Join(userHome, ".agents", "skills")
	}
	if home != "" {
		c.Skills.DBPath = filepath.Join(home, "knack.db")
		c.Commons.Path = filepath.Join(home, "commons")
	}
	return c
}

// Get returns the value of the setting with a key, as text.
func (c *Config) Get(key string) (string, error) {
	setting, err := findSetting(key)
	if err != nil {
		return "", err
	}
	return setting.Text(c), nil
}
