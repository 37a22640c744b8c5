// Package manifest is a fleet as files: a source's skills, and the fleet.yaml beside them. It reads those into a
// [fleet.Declaration], and writes one out again.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// FileName is the name of the file at a source's top.
const FileName = "fleet.yaml"

// version is also that of a file which states none.
const version = "1"

// keepLinks is the one value of a skill's key "links".
const keepLinks = "keep"

// A file is what a fleet.yaml says. A map is nil if the file lacks its key.
type file struct {
	skills      map[string]entry // by ID
	groups      map[string][]string
	assignments map[string]fleet.DeclaredAssignments
}

// An entry says of one skill what its folder cannot. Any field may be empty.
type entry struct {
	path        string
	name        string
	description string
	metadata    json.RawMessage
	trust       catalog.Trust
	keepsLinks  bool // its folder is taken as it is
}

// A DamagedError is a fleet.yaml that cannot be understood.
type DamagedError struct {
	Line   int
	Reason string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s:%d: %s", FileName, e.Line, text.Line(e.Reason))
}

// FaultKind implements [fault.Error].
func (e *DamagedError) FaultKind() fault.Kind { return fault.Invalid }

func damaged(at yamldoc.Value, format string, args ...any) error {
	line, _ := at.Position()
	return &DamagedError{Line: max(line, 1), Reason: fmt.Sprintf(format, args...)}
}

// parse refuses whatever it does not know, since a misspelt key would otherwise be pruned as missing.
func parse(data []byte) (file, error) {
	var f file
	root, err := document(data)
	if err != nil {
		return f, err
	}
	if stated := root.Get("version"); !stated.IsNull() && stated.Text() != version {
		return f, damaged(stated, "this knack reads only version %s; upgrade knack", version)
	}

	err = eachPair(root, "the file", func(key, value yamldoc.Value) (err error) {
		switch key.Text() {
		case "version":
		case "skills":
			f.skills, err = mapOf(value, "skills", fleet.CheckID, parseEntry)
		case "groups":
			f.groups, err = mapOf(value, "groups", gate.CheckGroup, parseMembers)
		case "assignments":
			f.assignments, err = mapOf(value, "assignments", fleet.CheckID, parseAssignments)
		default:
			err = unknownKey(key, "version", "skills", "groups", "assignments")
		}
		return err
	})
	return f, err
}

func document(data []byte) (yamldoc.Value, error) {
	src, err := text.Decode(data)
	if err != nil {
		return yamldoc.Value{}, &DamagedError{Line: 1, Reason: err.Error()}
	}
	root, err := yamldoc.Parse(src)
	if syntax, ok := errors.AsType[*yamldoc.SyntaxError](err); ok {
		return root, &DamagedError{Line: syntax.Line, Reason: syntax.Reason}
	}
	if err != nil {
		return root, &DamagedError{Line: 1, Reason: err.Error()}
	}

	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(src))
	if decoder.Decode(&first) == nil && decoder.Decode(&second) == nil && second.Content[0].Tag != "!!null" {
		return root, &DamagedError{Line: second.Line, Reason: "a second document starts here; remove the ---"}
	}
	return root, nil
}

// eachPair visits a mapping. A key that is left without a value is an empty mapping.
func eachPair(mapping yamldoc.Value, what string, visit func(key, value yamldoc.Value) error) error {
	if !mapping.IsMap() && !mapping.IsNull() {
		return damaged(mapping, "%s must have the form KEY: VALUE", what)
	}

	seen := map[string]bool{}
	for _, field := range mapping.Fields() {
		if seen[field.Key.Text()] {
			return damaged(field.Key, "%s has %.80q twice", what, field.Key.Text())
		}
		seen[field.Key.Text()] = true
		if err := visit(field.Key, field.Value); err != nil {
			return err
		}
	}
	return nil
}

// mapOf reads a mapping whose keys are names. Its result is not nil.
func mapOf[V any](
	mapping yamldoc.Value, what string, checkName func(string) error, read func(yamldoc.Value) (V, error),
) (map[string]V, error) {
	result := map[string]V{}
	err := eachPair(mapping, what, func(key, value yamldoc.Value) (err error) {
		if err := checkName(key.Text()); err != nil {
			return damaged(key, "%v", err)
		}
		result[key.Text()], err = read(value)
		return err
	})
	return result, err
}

func unknownKey(key yamldoc.Value, known ...string) error {
	return damaged(key, "the key %.80q is unknown here; write %s", key.Text(), text.List(known, "or"))
}

func parseEntry(mapping yamldoc.Value) (entry, error) {
	var e entry
	err := eachPair(mapping, "a skill", func(key, value yamldoc.Value) error {
		keys := []string{"path", "name", "description", "metadata", "trust", "links"}
		if !slices.Contains(keys, key.Text()) {
			return unknownKey(key, keys...)
		}
		if value.Text() == "" || value.IsNull() {
			return damaged(key, "%s takes text", key.Text())
		}
		if reason := e.set(key.Text(), value.Text()); reason != "" {
			return damaged(key, "%s", reason)
		}
		return nil
	})
	return e, err
}

// set returns what is wrong with the value, or "".
func (e *entry) set(key, value string) (reason string) {
	switch key {
	case "name":
		e.name = value
	case "description":
		e.description = value
	case "path":
		e.path = path.Clean(value)
		if !fs.ValidPath(e.path) {
			return "path must lead to a folder below this file"
		}
	case "metadata":
		e.metadata = json.RawMessage(value)
		if !json.Valid(e.metadata) {
			return "metadata must be JSON, in quotes"
		}
	case "links":
		e.keepsLinks = value == keepLinks
		if !e.keepsLinks {
			return "links can only be " + keepLinks + "; leave it out to have them mended"
		}
	case "trust":
		e.trust = catalog.Trust(value)
		if e.trust != catalog.Community {
			return "trust can only be community, since no file raises trust"
		}
	}
	return ""
}

func parseMembers(list yamldoc.Value) ([]string, error) {
	members := []string{}
	if list.IsNull() {
		return members, nil
	}
	for _, item := range list.Items() {
		if !item.IsScalar() {
			return nil, damaged(item, "a group is a list of agents' IDs, such as [ops, support]")
		}
		if err := catalog.CheckAgent(item.Text()); err != nil {
			return nil, damaged(item, "%v", err)
		}
		members = append(members, item.Text())
	}
	return members, nil
}

func parseAssignments(mapping yamldoc.Value) (fleet.DeclaredAssignments, error) {
	var a fleet.DeclaredAssignments
	err := eachPair(mapping, "a skill's assignments", func(key, value yamldoc.Value) (err error) {
		switch key.Text() {
		case "all":
			a.All = new(bool)
			*a.All, err = parseSwitch(value)
		case "groups":
			a.Groups, err = mapOf(value, "groups", gate.CheckGroup, parseSwitch)
		case "agents":
			a.Agents, err = mapOf(value, "agents", catalog.CheckAgent, parseSwitch)
		case "owners":
			a.Owners, err = mapOf(value, "owners", catalog.CheckAgent, parseSwitch)
		default:
			err = unknownKey(key, "all", "groups", "agents", "owners")
		}
		return err
	})
	return a, err
}

func parseSwitch(value yamldoc.Value) (bool, error) {
	isOn, ok := value.Bool()
	if !ok {
		return false, damaged(value, "an assignment is on or off")
	}
	return isOn, nil
}
