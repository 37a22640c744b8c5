package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// A Setting is one key of config.yaml.
type Setting struct {
	Key string // "section.name"
	Doc string // for the help text

	field func(*Config) value
}

// Text returns the setting's value in c, as it could be typed.
func (s Setting) Text(c *Config) string {
	return s.field(c).String()
}

// maxHours keeps a number of hours within the range of a time.Duration.
const maxHours = 1_000_000

// Settings lists every setting, in the order in which they are shown.
var Settings = []Setting{
	{
		Key:   "skills.enabled",
		Doc:   "false gives agents no skills and no tools",
		field: func(c *Config) value { return boolValue{target: &c.Skills.Enabled} },
	},
	{
		Key:   "skills.dir",
		Doc:   "the default agent's own folder",
		field: func(c *Config) value { return pathValue{target: &c.Skills.Dir, config: c} },
	},
	{
		Key:   "skills.extra_dirs",
		Doc:   "more folders to read skills from",
		field: func(c *Config) value { return pathListValue{target: &c.Skills.ExtraDirs, config: c} },
	},
	{
		Key:   "skills.db_path",
		Doc:   "the database of history, reviews, taps and agents",
		field: func(c *Config) value { return pathValue{target: &c.Skills.DBPath, config: c} },
	},
	{
		Key:   "skills.top_k",
		Doc:   "the most skills in the index; 0 for no index",
		field: func(c *Config) value { return optionalIntValue{target: &c.Skills.TopK} },
	},
	{
		Key:   "skills.index_budget",
		Doc:   "the most characters in the index",
		field: func(c *Config) value { return intValue{target: &c.Skills.IndexBudget} },
	},
	{
		Key: "skills.scope",
		Doc: "whether agents read the commons",
		field: func(c *Config) value {
			return choiceValue{target: &c.Skills.Scope, choices: []string{Scoped, Shared, Layered}}
		},
	},
	{
		Key: "skills.slash",
		Doc: "which skills have a slash command",
		field: func(c *Config) value {
			return choiceValue{target: &c.Skills.Slash, choices: []string{"all", "declared"}}
		},
	},
	{
		Key:   "skills.watch",
		Doc:   "false makes a server check every skill's files at each request",
		field: func(c *Config) value { return boolValue{target: &c.Skills.Watch} },
	},
	{
		Key:   "commons.path",
		Doc:   "the folder that agents share",
		field: func(c *Config) value { return pathValue{target: &c.Commons.Path, config: c} },
	},
	{
		Key:   "install.hub",
		Doc:   "where @handle/name is looked up",
		field: func(c *Config) value { return urlValue{target: &c.Install.Hub} },
	},
	{
		Key:   "install.stall_seconds",
		Doc:   "how long to wait for a source that sends nothing",
		field: func(c *Config) value { return intValue{target: &c.Install.StallSeconds, minimum: 1} },
	},
	{
		Key:   "install.allow_private",
		Doc:   "true lets agents name local paths and private addresses",
		field: func(c *Config) value { return boolValue{target: &c.Install.AllowPrivate} },
	},
	{
		Key:   "sandbox.dir",
		Doc:   "the folder for skills below a sandbox's home",
		field: func(c *Config) value { return sandboxDirValue{target: &c.Sandbox.Dir} },
	},
	{
		Key:   "scripts.timeout_seconds",
		Doc:   "how long run_script lets a program run",
		field: func(c *Config) value { return intValue{target: &c.Scripts.TimeoutSeconds, minimum: 1} },
	},
	{
		Key:   "scripts.output_bytes",
		Doc:   "how much of a program's stdout, and of its stderr, is kept",
		field: func(c *Config) value { return sizeValue{target: &c.Scripts.OutputBytes} },
	},
	{
		Key:   "scripts.allow_env",
		Doc:   "the environment variables that a skill's script may get",
		field: func(c *Config) value { return envNamesValue{target: &c.Scripts.AllowEnv} },
	},
	{
		Key:   "model.url",
		Doc:   "the OpenAI-compatible endpoint that chat and distill use",
		field: func(c *Config) value { return urlValue{target: &c.Model.URL} },
	},
	{
		Key:   "model.name",
		Doc:   "the name of the model at that endpoint",
		field: func(c *Config) value { return stringValue{target: &c.Model.Name} },
	},
	{
		Key:   "model.max_steps",
		Doc:   "the most requests to the model in one turn",
		field: func(c *Config) value { return intValue{target: &c.Model.MaxSteps, minimum: 1} },
	},
	{
		Key:   "model.stall_seconds",
		Doc:   "how long to wait for a model that sends nothing",
		field: func(c *Config) value { return intValue{target: &c.Model.StallSeconds, minimum: 1} },
	},
	{
		Key:   "learning.keep_days",
		Doc:   "how long a recorded turn is kept",
		field: func(c *Config) value { return intValue{target: &c.Learning.KeepDays, minimum: 1} },
	},
	{
		Key:   "learning.keep_turns",
		Doc:   "the most recorded turns that are kept for one agent",
		field: func(c *Config) value { return intValue{target: &c.Learning.KeepTurns, minimum: 2} },
	},
	{
		Key:   "learning.distill_budget",
		Doc:   "the most characters of recorded turns that distill reads",
		field: func(c *Config) value { return intValue{target: &c.Learning.DistillBudget, minimum: 1} },
	},
	{
		Key:   "learning.distill",
		Doc:   "true also runs distill on the curator's schedule",
		field: func(c *Config) value { return boolValue{target: &c.Learning.Distill} },
	},
	{
		Key:   "curator.enabled",
		Doc:   "false stops the curator's scheduled runs",
		field: func(c *Config) value { return boolValue{target: &c.Curator.Enabled} },
	},
	{
		Key:   "curator.interval_hours",
		Doc:   "the least time between scheduled runs",
		field: func(c *Config) value { return intValue{target: &c.Curator.IntervalHours, maximum: maxHours} },
	},
	{
		Key:   "curator.min_idle_hours",
		Doc:   "how long an agent must have been idle before a run",
		field: func(c *Config) value { return intValue{target: &c.Curator.MinIdleHours, maximum: maxHours} },
	},
	{
		Key:   "curator.stale_after_days",
		Doc:   "the days without use that make a skill stale",
		field: func(c *Config) value { return intValue{target: &c.Curator.StaleAfterDays, minimum: 1} },
	},
	{
		Key:   "curator.archive_after_days",
		Doc:   "the days without use after which a skill is archived",
		field: func(c *Config) value { return intValue{target: &c.Curator.ArchiveAfterDays, minimum: 1} },
	},
	{
		Key:   "curator.consolidate",
		Doc:   "true has the model merge narrow skills",
		field: func(c *Config) value { return boolValue{target: &c.Curator.Consolidate} },
	},
	{
		Key:   "oidc.issuer",
		Doc:   "the OpenID provider with which people sign in to the console",
		field: func(c *Config) value { return urlValue{target: &c.OIDC.Issuer} },
	},
	{
		Key:   "oidc.client_id",
		Doc:   "the gateway's ID at that provider",
		field: func(c *Config) value { return stringValue{target: &c.OIDC.ClientID} },
	},
	{
		Key:   "oidc.scopes",
		Doc:   "the scopes to ask for, with spaces between them",
		field: func(c *Config) value { return stringValue{target: &c.OIDC.Scopes} },
	},
	{
		Key:   "oidc.admins",
		Doc:   "who signs in as an admin, each as CLAIM=VALUE",
		field: func(c *Config) value { return roleRulesValue{target: &c.OIDC.Admins} },
	},
	{
		Key:   "oidc.owners",
		Doc:   "who signs in as an agent's owner, each as AGENT:CLAIM=VALUE",
		field: func(c *Config) value { return roleRulesValue{target: &c.OIDC.Owners, forOwners: true} },
	},
	{
		Key:   "limits.file_bytes",
		Doc:   "the largest file that is read whole",
		field: func(c *Config) value { return sizeValue{target: &c.Limits.FileBytes} },
	},
	{
		Key:   "limits.header_bytes",
		Doc:   "the largest header of a skill",
		field: func(c *Config) value { return sizeValue{target: &c.Limits.HeaderBytes} },
	},
	{
		Key:   "limits.skill_bytes",
		Doc:   "the largest total size of one skill's files",
		field: func(c *Config) value { return sizeValue{target: &c.Limits.SkillBytes} },
	},
	{
		Key:   "limits.files",
		Doc:   "the most files in one skill",
		field: func(c *Config) value { return intValue{target: &c.Limits.Files, minimum: 1} },
	},
}

// findSetting returns the setting with a key, in any letter case.
func findSetting(key string) (Setting, error) {
	for _, setting := range Settings {
		if yamldoc.SameKey(setting.Key, key) {
			return setting, nil
		}
	}
	return Setting{}, fmt.Errorf("unknown setting %q%s", text.Shorten(key, 60), text.Suggest(similarKeys(key)))
}

// similarKeys returns what an unknown key may have meant: the settings that have its name in another
// section, or else the setting or section that is nearest in spelling.
func similarKeys(key string) []string {
	unknownName := key[strings.LastIndex(key, ".")+1:]
	hasSection := strings.Contains(key, ".")

	var sameName, candidates []string
	for _, setting := range Settings {
		section, name, _ := strings.Cut(setting.Key, ".")
		if yamldoc.SameKey(name, unknownName) {
			sameName = append(sameName, setting.Key)
		}
		if hasSection {
			candidates = append(candidates, setting.Key)
		} else {
			candidates = append(candidates, section)
		}
	}

	if len(sameName) > 0 {
		return sameName
	}
	return text.Nearest(strings.ToLower(key), slices.Values(candidates), 1)
}

// isSection reports whether a key is the name of a section, such as "skills".
func isSection(key string) bool {
	return slices.ContainsFunc(Settings, func(setting Setting) bool {
		section, _, _ := strings.Cut(setting.Key, ".")
		return yamldoc.SameKey(section, key)
	})
}
