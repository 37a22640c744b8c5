package yamldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Value is one node of a document. The zero Value stands for one that is
// absent, and every method works on it.
type Value struct{ node *yaml.Node }

// A Field is one key of a mapping, with its value.
type Field struct{ Key, Value Value }

func valueOf(n *yaml.Node) Value {
	if n.Alias != nil {
		return Value{n.Alias}
	}
	return Value{n}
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

// ParseBool is Bool for text.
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

// Fields returns a mapping's own fields in order, repeated keys included.
func (v Value) Fields() []Field {
	if !v.IsMap() {
		return nil
	}
	fields := make([]Field, len(v.node.Content)/2)
	for i := range fields {
		fields[i] = Field{valueOf(v.node.Content[2*i]), valueOf(v.node.Content[2*i+1])}
	}
	return fields
}

// Field finds a key. The exact spelling wins over one that SameKey accepts, a
// later field over an earlier, and either over one merged in with "<<".
func (v Value) Field(key string) Field {
	var found, merged Field
	if !v.IsMap() {
		return found
	}
	exact := false
	for i := 0; i+1 < len(v.node.Content); i += 2 {
		f := Field{valueOf(v.node.Content[i]), valueOf(v.node.Content[i+1])}
		switch name := f.Key.node.Value; {
		case name == key:
			found, exact = f, true
		case name == "<<":
			for _, parent := range f.Value.Items() {
				if !merged.Key.Exists() {
					merged = parent.Field(key)
				}
			}
		case !exact && SameKey(name, key):
			found = f
		}
	}
	if !found.Key.Exists() {
		return merged
	}
	return found
}

// Get follows a path of keys through nested mappings.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		v = v.Field(key).Value
	}
	return v
}

// SameKey compares keys, ignoring ASCII case, hyphens and underscores.
func SameKey(a, b string) bool {
	for {
		for a != "" && isJoiner(a[0]) {
			a = a[1:]
		}
		for b != "" && isJoiner(b[0]) {
			b = b[1:]
		}
		if a == "" || b == "" {
			return a == b
		}
		if lower(a[0]) != lower(b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
}

func isJoiner(c byte) bool { return c == '-' || c == '_' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// MarshalJSON writes the value with YAML 1.2's types and its keys in order.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.IsNull():
		return []byte("null"), nil
	case v.IsList():
		return json.Marshal(v.Items())
	case v.IsMap():
		return v.marshalMap()
	}
	switch v.node.ShortTag() {
	case "!!bool":
		b, _ := v.Bool()
		return json.Marshal(b)
	case "!!int", "!!float":
		if json.Valid([]byte(v.node.Value)) {
			return []byte(v.node.Value), nil
		}
		var number float64
		if v.node.Decode(&number) == nil {
			if data, err := json.Marshal(number); err == nil {
				return data, nil
			}
		}
	}
	return json.Marshal(v.node.Value)
}

func (v Value) marshalMap() ([]byte, error) {
	var members [][]byte
	for _, f := range v.Fields() {
		key, err := json.Marshal(f.Key.node.Value)
		if err != nil {
			return nil, err
		}
		value, err := f.Value.MarshalJSON()
		if err != nil {
			return nil, err
		}
		members = append(members, append(append(key, ':'), value...))
	}
	return append(append([]byte{'{'}, bytes.Join(members, []byte{','})...), '}'), nil
}
