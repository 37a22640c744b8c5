package origin

import "github.com/knack/knack/skill"

// A Membership says that a skill was installed with a plugin. An update asks the plugin's marketplace where
// the skill is now. A restore needs only the skill's own record.
type Membership struct {
	// Plugin is the name of the plugin that was asked for.
	Plugin string `json:"name" yaml:"name"`
	// Via is the plugin that has the skill, if that is a dependency of Plugin.
	Via string `json:"via,omitempty" yaml:"via,omitempty"`

	// Source, Kind, Ref and Path are those of the source that declares the plugin, as in a [Record].
	Source string `json:"source" yaml:"source"`
	Kind   string `json:"kind" yaml:"kind"`
	Ref    string `json:"ref,omitempty" yaml:"ref,omitempty"`
	Path   string `json:"path,omitempty" yaml:"path,omitempty"`

	// Alone says that only this skill was asked for, and not the plugin's skills as a set.
	Alone bool `json:"alone,omitempty" yaml:"alone,omitempty"`
	// Named says that the skill was installed by its name before the set, and so stays when the set goes.
	Named bool `json:"named,omitempty" yaml:"named,omitempty"`
	// Without names the skills that were removed from the set, so that an update does not add them again.
	// It holds for the whole set, whichever member's record has it.
	Without []string `json:"without,omitempty" yaml:"without,omitempty,flow"`
}

// WithPlugins returns a copy of a record, which may be nil, with other plugins.
func (r *Record) WithPlugins(plugins []Membership) *Record {
	if r == nil {
		return nil
	}
	changed := *r
	changed.Plugins = plugins
	return &changed
}

// SamePlugin reports whether two memberships are of one plugin, from one source.
func (m Membership) SamePlugin(other Membership) bool {
	return m.Plugin == other.Plugin && m.Source == other.Source
}

func (m Membership) isValid() bool {
	return m.Plugin != "" && skill.Slug(m.Plugin) == m.Plugin && m.Source != ""
}
