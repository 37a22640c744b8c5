package origin

import "go.yaml.in/yaml/v3"

// A Purpose says why knack changed a skill's files. Locks store its value, and nothing is decided by it
// when a skill is restored.
type Purpose string

// The purposes.
const (
	ForPaths  Purpose = "paths"     // so that paths which left the skill's folder still work
	ForName   Purpose = "name"      // to install the skill under another name
	ForHiding Purpose = "user-only" // so that every client keeps the skill from its model
)

// An Adaptation is one change that knack made to a source's files. It is spelled out to the byte, so that
// any version of knack makes the same files from it.
type Adaptation struct {
	For Purpose `json:"for" yaml:"for"`
	// Copies gives, for each file that was brought into the skill, its path from the source's root.
	Copies map[string]string `json:"copies,omitempty" yaml:"copies,omitempty"`
	// Edits are made after the copies, and all at once, so they must not overlap.
	Edits []Edit `json:"edits,omitempty" yaml:"edits,omitempty"`
}

// An Edit replaces some text at each of some places in a file. A file that is not there counts as empty.
type Edit struct {
	File string `json:"file" yaml:"file"`
	At   []int  `json:"at" yaml:"at,flow"` // in bytes
	Old  string `json:"old" yaml:"old"`
	New  string `json:"new" yaml:"new"`
}

// MarshalYAML quotes the texts, whose leading and trailing white space a block of YAML can lose.
func (e Edit) MarshalYAML() (any, error) {
	type spelled struct {
		File string    `yaml:"file"`
		At   []int     `yaml:"at,flow"`
		Old  yaml.Node `yaml:"old"`
		New  yaml.Node `yaml:"new"`
	}
	quoted := func(s string) yaml.Node {
		return yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s}
	}
	return spelled{File: e.File, At: e.At, Old: quoted(e.Old), New: quoted(e.New)}, nil
}
