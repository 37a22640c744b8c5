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
	meta := metadataOf(root)
	homes := []yamldoc.Value{meta.Get("pepe"), root, meta}
	for _, home := range homes {
		r.addEnv(home.Get("required_environment_variables"), "")
		r.Commands = appendNew(r.Commands, names(home.Get("required_commands"))...)
	}
	r.addEnv(root.Get("setup", "collect_secrets"), root.Get("setup", "help").Text())
	r.addEnv(root.Get("prerequisites", "env_vars"), "")
	r.Commands = appendNew(r.Commands, names(root.Get("prerequisites", "commands"))...)
	r.addPlatforms(root.Get("platforms"))

	for _, claw := range []yamldoc.Value{meta.Get("openclaw"), meta.Get("clawdbot"), meta.Get("clawdis"), meta} {
		requires := claw.Get("requires")
		r.addEnv(requires.Get("env"), "")
		r.addEnv(claw.Get("envVars"), "")
		r.addEnv(claw.Get("primaryEnv"), "")
		r.Commands = appendNew(r.Commands, names(requires.Get("bins"))...)
		r.AnyCommands = appendNew(r.AnyCommands, names(requires.Get("anyBins"))...)
		r.addSkills(requires.Get("skills"))
		r.addPlatforms(claw.Get("os"))
	}
	return r
}

// metadataOf also reads metadata that was written as JSON inside a string.
func metadataOf(root yamldoc.Value) yamldoc.Value {
	meta := root.Get("metadata")
	if inner := strings.TrimSpace(meta.Text()); strings.HasPrefix(inner, "{") {
		meta, _ = yamldoc.Parse(inner) // on failure, no metadata
	}
	return meta
}

func (r *Requirements) addEnv(list yamldoc.Value, help string) {
	for _, item := range list.Items() {
		v := Variable{Help: text.Fold(cmp.Or(firstText(item, "help", "url", "provider_url", "description"), help))}
		v.Optional, _ = item.Get("optional").Bool()
		if required, ok := item.Get("required").Bool(); ok && !required {
			v.Optional = true
		}
		for _, name := range names(item) {
			// "KEY=value" must never bring the value along.
			name, _, _ = strings.Cut(strings.Trim(name, "${}"), "=")
			known := slices.ContainsFunc(r.Env, func(e Variable) bool { return e.Name == name })
			if isVariableName(name) && !known {
				v.Name = name
				r.Env = append(r.Env, v)
			}
		}
	}
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	})
}

func (r *Requirements) addSkills(list yamldoc.Value) {
	for _, item := range list.Items() {
		for name := range strings.SplitSeq(cmp.Or(item.Text(), item.Get("name").Text()), ",") {
			if name = Slug(name); name != "" {
				r.Skills = appendNew(r.Skills, name)
			}
		}
	}
}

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

// names reads a string of names, or a list of names or of mappings with one.
// A list item such as "node >= 20" gives its first word.
func names(list yamldoc.Value) []string {
	if list.IsScalar() {
		return words(list)
	}
	var all []string
	for _, item := range list.Items() {
		if name := strings.Fields(cmp.Or(item.Text(), firstText(item, "name", "env_var", "command"))); len(name) > 0 {
			all = append(all, strings.TrimRight(name[0], ",:"))
		}
	}
	return all
}

func firstText(v yamldoc.Value, keys ...string) string {
	for _, key := range keys {
		if s := v.Get(key).Text(); s != "" {
			return s
		}
	}
	return ""
}
