package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/yamldoc"
)

// The functions here edit YAML mappings without losing a comment. The Content of a mapping's node
// alternates between keys and values.

// putInSection sets "section.name" in every section of that name, and adds the section if there is
// none. A nil value removes the setting.
func putInSection(root *yaml.Node, key string, value *yaml.Node) {
	sectionName, name, _ := strings.Cut(key, ".")

	found := false
	for i := 0; i+1 < len(root.Content); i += 2 {
		heading, section := root.Content[i], root.Content[i+1]
		if !yamldoc.SameKey(heading.Value, sectionName) {
			continue
		}
		found = true

		if section.Kind != yaml.MappingNode {
			*section = yaml.Node{Kind: yaml.MappingNode}
		}
		if len(section.Content) == 0 {
			section.Style = 0 // "{}" becomes indented lines once it has a key
		}
		putKey(section, name, value)

		// The encoder writes no comments for an empty mapping, so they move to its key.
		if len(section.Content) == 0 {
			heading.FootComment = joinComments(section.HeadComment, heading.FootComment)
			section.HeadComment = ""
		}
	}

	if !found && value != nil {
		section := &yaml.Node{Kind: yaml.MappingNode}
		putKey(section, name, value)
		putKey(root, sectionName, section)
	}
}

// putKey sets a key of a mapping, or removes it if value is nil. If the key appears more than once,
// the last gets the value and the others are removed.
func putKey(mapping *yaml.Node, key string, value *yaml.Node) {
	replaced := false
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if !yamldoc.SameKey(mapping.Content[i].Value, key) {
			continue
		}
		if value == nil || replaced {
			removeKey(mapping, i)
			continue
		}

		keepComments(mapping.Content[i], mapping.Content[i+1], value)
		mapping.Content[i+1] = value
		replaced = true
	}

	if !replaced && value != nil {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
}

// removeKey removes the key at index i, with its value. The comments on the lines around the key move
// to the next key, or else the previous key, or else the mapping.
func removeKey(mapping *yaml.Node, i int) {
	key := mapping.Content[i]
	comments := joinComments(key.HeadComment, key.FootComment)
	mapping.Content = slices.Delete(mapping.Content, i, i+2)

	switch {
	case i < len(mapping.Content):
		next := mapping.Content[i]
		next.HeadComment = joinComments(comments, next.HeadComment)
	case i > 0:
		previous := mapping.Content[i-2]
		previous.FootComment = joinComments(previous.FootComment, comments)
	default:
		mapping.HeadComment = joinComments(mapping.HeadComment, comments)
	}
}

// keepComments gives a key's new value the comments of its old value. The comments of a list item stay
// with that item, or move above the key if the item is gone.
func keepComments(key, oldValue, newValue *yaml.Node) {
	newValue.LineComment = oldValue.LineComment

	for _, oldItem := range oldValue.Content {
		i := slices.IndexFunc(newValue.Content, func(item *yaml.Node) bool { return item.Value == oldItem.Value })
		if i >= 0 {
			newValue.Content[i] = oldItem
		} else {
			key.HeadComment = joinComments(key.HeadComment, oldItem.HeadComment, oldItem.FootComment)
		}
	}
}

func joinComments(comments ...string) string {
	comments = slices.DeleteFunc(comments, func(comment string) bool { return comment == "" })
	return strings.Join(comments, "\n")
}
