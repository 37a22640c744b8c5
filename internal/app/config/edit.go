package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// Set writes one setting into a home's settings file, and keeps the file's other settings and its
// comments. A relative path starts at the working folder. With no values, Set removes the setting.
func Set(home, userHome, key string, values []string) error {
	setting, err := findSetting(key)
	if err != nil {
		return err
	}
	var node *yaml.Node // nil removes the setting
	if len(values) > 0 {
		node, err = setting.encode(Default(home, userHome), values)
		if err != nil {
			return err
		}
	}

	file := filepath.Join(home, FileName)
	_, doc, err := readFile(file)
	if err != nil {
		return err
	}
	if node == nil && !doc.IsMap() {
		return nil // there is nothing to remove, so no file is created
	}

	return disk.Edit(file, 0o644, func() (before, after []byte, err error) {
		before, after, err = editFile(file, setting.Key, node)
		if err != nil {
			return nil, nil, err
		}
		if strings.HasSuffix(setting.Key, "_after_days") {
			if err := checkCuratorDays(after, Default(home, userHome)); err != nil {
				return nil, nil, err
			}
		}
		return before, after, nil
	})
}

// encode checks one or more values by setting them in scratch, and returns them as YAML.
func (s Setting) encode(scratch *Config, values []string) (*yaml.Node, error) {
	field := s.field(scratch)
	_, isList := field.(listValue)
	if len(values) > 1 && !isList {
		return nil, fmt.Errorf("%s takes a single value", s.Key)
	}

	var items []*yaml.Node
	for _, given := range values {
		// In the file, a relative path would start at knack's home instead.
		if holdsPaths(field) && given != "" && !strings.HasPrefix(given, "~") {
			absolute, err := filepath.Abs(given)
			if err != nil {
				return nil, err
			}
			given = absolute
		}
		if err := field.Set(given); err != nil {
			return nil, fmt.Errorf("%s %w", s.Key, err)
		}

		item := &yaml.Node{Kind: yaml.ScalarNode, Value: given}
		if isList || holdsPaths(field) {
			item.SetString(given) // quotes what YAML would read as something else, such as ~
		}
		items = append(items, item)
	}

	if isList {
		return &yaml.Node{Kind: yaml.SequenceNode, Content: items}, nil
	}
	return items[0], nil
}

func holdsPaths(field value) bool {
	switch field.(type) {
	case pathValue, pathListValue:
		return true
	}
	return false
}

// editFile returns a file as it is, and as it would be with a key set to a node. A nil node removes the key.
func editFile(file, key string, node *yaml.Node) (before, after []byte, err error) {
	before, parsed, err := readFile(file)
	if err != nil {
		return nil, nil, err
	}
	if _, err := text.Decode(before); err != nil {
		// Writing the file again would lose the bytes that could not be decoded.
		return nil, nil, fmt.Errorf("%s was left as it is: %w", file, err)
	}

	src := cleanText(before)
	if !parsed.IsMap() {
		// The file is empty, or has only comments. A first key gives it a mapping to edit.
		src = strings.TrimRight(src, "\n") + "\nversion: " + formatVersion + "\n"
		src = strings.TrimLeft(src, "\n")
	}
	doc, err := parseNodes(src)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}

	root := doc.Content[0]
	putKey(root, key, nil) // a top-level "section.name" would override the new value
	putInSection(root, key, node)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(doc); err != nil {
		return nil, nil, err
	}
	return before, out.Bytes(), nil
}

// parseNodes parses YAML with its comments. Like Load, it accepts a file that is indented with tabs.
func parseNodes(src string) (*yaml.Node, error) {
	var doc yaml.Node
	err := yaml.Unmarshal([]byte(src), &doc)
	if err != nil {
		err = yaml.Unmarshal([]byte(yamldoc.UntabAll(src)), &doc)
	}
	return &doc, err
}

// checkCuratorDays refuses an edited file whose curator days are in the wrong order. It passes a file
// that has other mistakes, because those must not keep one setting from being corrected.
func checkCuratorDays(edited []byte, defaults *Config) error {
	doc, err := yamldoc.Parse(string(edited))
	isValid := err == nil && newDecoder(defaults, FileName).decodeMapping("", doc) == nil
	if !isValid {
		return nil
	}
	return defaults.Curator.Check()
}
