package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// Set writes one setting into a home's file, keeping its other settings and
// comments. A relative path is taken from the working folder. With no values,
// it removes the setting.
func Set(home, userHome, key string, values []string) error {
	s, err := find(key)
	if err != nil {
		return err
	}
	node, err := s.node(Default(home, userHome), values)
	if err != nil {
		return err
	}
	file := filepath.Join(home, FileName)
	if _, parsed, err := read(file); err != nil || node == nil && !parsed.IsMap() {
		return err
	}
	return disk.Edit(file, 0o644, func() ([]byte, []byte, error) { return s.edit(file, node, Default(home, userHome)) })
}

// edit returns a file as it is, and as it would be with the setting at node.
func (s Setting) edit(file string, node *yaml.Node, defaults *Config) (old, edited []byte, err error) {
	old, parsed, err := read(file)
	if err != nil {
		return nil, nil, err
	}
	if _, err := text.Decode(old); err != nil { // writing the file again would lose those bytes
		return nil, nil, fmt.Errorf("%s was left as it is: %w", file, err)
	}

	src := source(old)
	if !parsed.IsMap() {
		src = strings.TrimLeft(strings.TrimRight(src, "\n")+"\nversion: "+version+"\n", "\n")
	}
	var doc yaml.Node
	if yaml.Unmarshal([]byte(src), &doc) != nil {
		if err := yaml.Unmarshal([]byte(yamldoc.UntabAll(src)), &doc); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	put(doc.Content[0], s.Key, nil) // the dotted spelling, which would override it
	putNested(doc.Content[0], s.Key, node)

	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := enc.Encode(&doc); err != nil {
		return nil, nil, err
	}
	// Another setting's fault must not keep this one from being mended.
	after := reader{config: defaults, seen: map[string]bool{}}
	if parsed, err := yamldoc.Parse(out.String()); err == nil && after.apply("", parsed) == nil && strings.HasSuffix(s.Key, "_after_days") {
		if err := after.config.Curator.Check(); err != nil {
			return nil, nil, err
		}
	}
	return old, out.Bytes(), nil
}

// node checks values, and returns them as YAML.
func (s Setting) node(c *Config, values []string) (*yaml.Node, error) {
	field := s.field(c)
	_, isList := field.(list)
	var isPath bool
	switch field.(type) {
	case location, locations:
		isPath = true
	}
	if len(values) > 1 && !isList {
		return nil, fmt.Errorf("%s takes a single value", s.Key)
	}
	var items []*yaml.Node
	for _, v := range values {
		if isPath && v != "" && !strings.HasPrefix(v, "~") {
			abs, err := filepath.Abs(v)
			if err != nil {
				return nil, err
			}
			v = abs
		}
		if err := field.Set(v); err != nil {
			return nil, fmt.Errorf("%s %w", s.Key, err)
		}
		items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: v})
		if isList || isPath {
			items[len(items)-1].SetString(v)
		}
	}
	switch {
	case len(items) == 0:
		return nil, nil
	case isList:
		return &yaml.Node{Kind: yaml.SequenceNode, Content: items}, nil
	}
	return items[0], nil
}

// putNested sets or removes "section.key" in every section of that name, and
// adds the section if there is none.
func putNested(root *yaml.Node, dotted string, value *yaml.Node) {
	name, key, _ := strings.Cut(dotted, ".")
	found := false
	for i := 0; i+1 < len(root.Content); i += 2 {
		if section := root.Content[i+1]; yamldoc.SameKey(root.Content[i].Value, name) {
			if section.Kind != yaml.MappingNode {
				*section = yaml.Node{Kind: yaml.MappingNode}
			}
			if found = true; len(section.Content) == 0 {
				section.Style = 0 // not "{}" once it has a key
			}
			put(section, key, value)
			if len(section.Content) == 0 { // only a key can carry comments then
				root.Content[i].FootComment = joinComments(section.HeadComment, root.Content[i].FootComment)
				section.HeadComment = ""
			}
		}
	}
	if !found && value != nil {
		section := &yaml.Node{Kind: yaml.MappingNode}
		put(section, key, value)
		put(root, name, section)
	}
}

// put sets a key of a mapping, or removes it if value is nil.
func put(mapping *yaml.Node, key string, value *yaml.Node) {
	found := false
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if !yamldoc.SameKey(mapping.Content[i].Value, key) {
			continue
		}
		if value == nil || found {
			drop(mapping, i)
			continue
		}
		keepComments(mapping.Content[i], mapping.Content[i+1], value)
		mapping.Content[i+1], found = value, true
	}
	if !found && value != nil {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
}

// drop removes the key at i. The comments on the lines around it stay.
func drop(mapping *yaml.Node, i int) {
	key := mapping.Content[i]
	comments := joinComments(key.HeadComment, key.FootComment)
	switch mapping.Content = slices.Delete(mapping.Content, i, i+2); {
	case i < len(mapping.Content):
		mapping.Content[i].HeadComment = joinComments(comments, mapping.Content[i].HeadComment)
	case i > 0:
		mapping.Content[i-2].FootComment = joinComments(mapping.Content[i-2].FootComment, comments)
	default:
		mapping.HeadComment = joinComments(mapping.HeadComment, comments)
	}
}

// keepComments gives a new value the old one's comments. Those of a list's
// items follow their item, or move above the key if it is gone.
func keepComments(key, old, value *yaml.Node) {
	value.LineComment = old.LineComment
	for _, item := range old.Content {
		if i := slices.IndexFunc(value.Content, func(n *yaml.Node) bool { return n.Value == item.Value }); i >= 0 {
			value.Content[i] = item
		} else {
			key.HeadComment = joinComments(key.HeadComment, item.HeadComment, item.FootComment)
		}
	}
}

func joinComments(comments ...string) string {
	return strings.Join(slices.DeleteFunc(comments, func(c string) bool { return c == "" }), "\n")
}
