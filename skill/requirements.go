package skill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// Requirements are what a skill says that it needs, merged from the spellings
// of Pepe, Hermes and OpenClaw.
type Requirements struct {
	Env         []Variable `json:"env,omitempty"`
	Commands    []string   `json:"commands,omitempty"`    // all of these
	AnyCommands []string   `json:"anyCommands,omitempty"` // one of these
	Skills      []string   `json:"skills,omitempty"`
	Platforms   []string   `json:"platforms,omitempty"` // one of these, spelled as GOOS
}

// A Variable is an environment variable that a skill reads.
type Variable struct {
	Name     string `json:"name"`
	Help     string `json:"help,omitempty"` // where to get a value
	Optional bool   `json:"optional,omitempty"`
}

// IsZero reports whether nothing is required.
func (r Requirements) IsZero() bool {
	return len(r.Env)+len(r.Commands)+len(r.AnyCommands)+len(r.Skills)+len(r.Platforms) == 0
}

// readRequirements merges every spelling. The first mention of a name wins.
func readRequirements(root yamldoc.Value) Requirements {
	var r Requirements
	metadata := metadataOf(root)

	// The specification allows only strings under metadata, so this is the one spelling that is valid.
	for _, name := range words(metadata.Get("requires-skills")) {
		r.addSkill(name)
	}

	// The spellings of Pepe and Hermes.
	for _, section := range []yamldoc.Value{metadata.Get("pepe"), root, metadata} {
		r.addEnv(section.Get("required_environment_variables"), "")
		r.addCommands(section.Get("required_commands"))
	}
	r.addEnv(root.Get("setup", "collect_secrets"), root.Get("setup", "help").Text())
	r.addEnv(root.Get("prerequisites", "env_vars"), "")
	r.addCommands(root.Get("prerequisites", "commands"))
	r.addPlatforms(root.Get("platforms"))

	// OpenClaw's spelling, under each of its keys or under none.
	for _, key := range []string{"openclaw", "clawdbot", "clawdis"} {
		r.addOpenClaw(metadata.Get(key))
	}
	r.addOpenClaw(metadata)
	return r
}

func (r *Requirements) addOpenClaw(section yamldoc.Value) {
	requires := section.Get("requires")
	r.addEnv(requires.Get("env"), "")
	r.addEnv(section.Get("envVars"), "")
	r.addEnv(section.Get("primaryEnv"), "")
	r.addCommands(requires.Get("bins"))
	r.AnyCommands = appendNew(r.AnyCommands, names(requires.Get("anyBins"))...)
	r.addSkills(requires.Get("skills"))
	r.addPlatforms(section.Get("os"))
}

func (r *Requirements) addEnv(list yamldoc.Value, defaultHelp string) {
	for _, item := range list.Items() {
		help := cmp.Or(firstText(item, "help", "url", "provider_url", "description"), defaultHelp)
		for _, name := range names(item) {
			name = strings.Trim(name, "${}")
			name, _, _ = strings.Cut(name, "=") // "KEY=value" must never bring the value along
			if isVariableName(name) && !r.hasVariable(name) {
				r.Env = append(r.Env, Variable{Name: name, Help: text.Fold(help), Optional: isOptional(item)})
			}
		}
	}
}

func (r *Requirements) hasVariable(name string) bool {
	return slices.ContainsFunc(r.Env, func(v Variable) bool { return v.Name == name })
}

// isOptional reads both "optional: true" and "required: false".
func isOptional(variable yamldoc.Value) bool {
	if required, ok := variable.Get("required").Bool(); ok && !required {
		return true
	}
	optional, _ := variable.Get("optional").Bool()
	return optional
}

// isVariableName accepts ASCII letters, digits and underscores.
func isVariableName(name string) bool {
	for _, r := range name {
		isAllowed := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		if r > unicode.MaxASCII || !isAllowed {
			return false
		}
	}
	return name != ""
}

func (r *Requirements) addCommands(list yamldoc.Value) {
	r.Commands = appendNew(r.Commands, names(list)...)
}

func (r *Requirements) addSkills(list yamldoc.Value) {
	for _, item := range list.Items() {
		listed := cmp.Or(item.Text(), item.Get("name").Text())
		for name := range strings.SplitSeq(listed, ",") {
			r.addSkill(name)
		}
	}
}

func (r *Requirements) addSkill(name string) {
	if slug := Slug(name); slug != "" {
		r.Skills = appendNew(r.Skills, slug)
	}
}

// platformNames gives the GOOS for each name of an operating system.
var platformNames = map[string]string{
	"darwin": "darwin", "macos": "darwin", "mac": "darwin", "osx": "darwin",
	"windows": "windows", "win32": "windows", "win": "windows",
	"linux": "linux", "freebsd": "freebsd", "openbsd": "openbsd", "android": "android", "ios": "ios",
}

// addPlatforms keeps operating systems only: many skills use the same key for
// the agents that they suit.
func (r *Requirements) addPlatforms(list yamldoc.Value) {
	for _, name := range words(list) {
		if goos, ok := platformNames[strings.ToLower(name)]; ok {
			r.Platforms = appendNew(r.Platforms, goos)
		}
	}
}

// names reads a string of names, or a list whose items are names or mappings with a name.
// A list item such as "node >= 20" gives its first word.
func names(list yamldoc.Value) []string {
	if list.IsScalar() {
		return words(list)
	}

	var all []string
	for _, item := range list.Items() {
		written := cmp.Or(item.Text(), firstText(item, "name", "env_var", "command"))
		if parts := strings.Fields(written); len(parts) > 0 {
			all = append(all, strings.TrimRight(parts[0], ",:"))
		}
	}
	return all
}

// firstText returns the text of the first of some keys that has any.
func firstText(mapping yamldoc.Value, keys ...string) string {
	for _, key := range keys {
		if s := mapping.Get(key).Text(); s != "" {
			return s
		}
	}
	return ""
}
