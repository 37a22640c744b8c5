package publish

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// planJSON plans a JSON file that has the given fields, and keeps the others that its author wrote there.
func planJSON[T any](r *release, file string, fields T, dropped ...string) error {
	old, err := r.files.readJSON(file)
	if err != nil {
		return err
	}
	merged, err := overlay(old, fields, dropped...)
	if err != nil {
		return err
	}

	var indented bytes.Buffer
	if err := json.Indent(&indented, merged, "", "  "); err != nil {
		return err
	}
	return r.files.planText(file, indented.String()+"\n")
}

// overlay sets fields in a JSON object, which may be nil, and keeps the order of those that it has. The dropped
// fields are deleted unless they are set.
func overlay[T any](old []byte, fields T, dropped ...string) (json.RawMessage, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return nil, err
	}
	merged, err := hujson.Parse(encoded.Bytes())
	if err != nil {
		return nil, err
	}

	if old != nil {
		base, err := hujson.Parse(bytes.Clone(old))
		if err != nil {
			return nil, err
		}
		merged = overlayValue(base, merged, dropped)
	}
	merged.Minimize()
	return merged.Pack(), nil
}

// overlayValue merges two objects. Any other value replaces the old one.
func overlayValue(old, fresh hujson.Value, dropped []string) hujson.Value {
	base, wasObject := old.Value.(*hujson.Object)
	fields, isObject := fresh.Value.(*hujson.Object)
	if !wasObject || !isObject {
		return fresh
	}

	base.Members = slices.DeleteFunc(base.Members, func(m hujson.ObjectMember) bool {
		return slices.Contains(dropped, nameOf(m)) && indexOf(fields, nameOf(m)) < 0
	})
	for _, member := range fields.Members {
		at := indexOf(base, nameOf(member))
		switch {
		case at < 0:
			base.Members = append(base.Members, member)
		case nameOf(member) == "metadata": // it also holds settings, such as pluginRoot
			base.Members[at].Value = overlayValue(base.Members[at].Value, member.Value, nil)
		default:
			base.Members[at].Value = member.Value
		}
	}
	return old
}

func indexOf(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return nameOf(m) == name })
}

func nameOf(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal) // a name is always a string
	return name.String()
}
