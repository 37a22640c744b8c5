package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Value is one node of a document. The zero Value stands for one that is
// absent, and every method works on it.
type Value struct{ node *yaml.Node }

// valueOf wraps a node, or for an alias the node that it names.
func valueOf(n *yaml.Node) Value {
	if n.Alias != nil {
		return Value{node: n.Alias}
	}
	return Value{node: n}
}

func (v Value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// Exists reports whether the value was written, even as null.
func (v Value) Exists() bool { return v.node != nil }

// IsNull reports whether the value is absent or empty.
func (v Value) IsNull() bool {
	return v.node == nil || v.is(yaml.ScalarNode) && v.node.ShortTag() == "!!null"
}

// IsMap reports whether the value is a mapping.
func (v Value) IsMap() bool { return v.is(yaml.MappingNode) }

// IsList reports whether the value is a sequence.
func (v Value) IsList() bool { return v.is(yaml.SequenceNode) }

// IsScalar reports whether the value is a string, number, date or boolean.
func (v Value) IsScalar() bool { return v.is(yaml.ScalarNode) && !v.IsNull() }

// IsString reports whether YAML 1.2 reads the value as a string.
func (v Value) IsString() bool {
	return v.IsScalar() && (v.node.ShortTag() == "!!str" || v.node.ShortTag() == "!!timestamp")
}

// IsPlain reports whether the value is a scalar written without quotes.
func (v Value) IsPlain() bool { return v.IsScalar() && v.node.Style == 0 }

// IsFlow reports whether the value is written in brackets or braces.
func (v Value) IsFlow() bool { return v.node != nil && v.node.Style&yaml.FlowStyle != 0 }

// Position returns the value's line and column, counted from 1.
func (v Value) Position() (line, column int) {
	if v.node == nil {
		return 0, 0
	}
	return v.node.Line, v.node.Column
}

// Text returns a scalar as it was spelled, and "" for anything else.
func (v Value) Text() string {
	if !v.IsScalar() {
		return ""
	}
	return v.node.Value
}

var boolWords = map[string]bool{
	"true": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "no": false, "n": false, "off": false, "0": false,
}

// Bool reads true, yes, on and their opposites, quoted or not, in any case.
func (v Value) Bool() (value, ok bool) { return ParseBool(v.Text()) }

// ParseBool is [Value.Bool] for text.
func ParseBool(s string) (value, ok bool) {
	value, ok = boolWords[strings.ToLower(strings.TrimSpace(s))]
	return value, ok
}

// Items returns a sequence's items. Any other value is a list of one.
func (v Value) Items() []Value {
	if v.IsNull() {
		return nil
	}
	if !v.IsList() {
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = valueOf(n)
	}
	return items
}
