package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A jsonDocument is the syntax tree of a settings file. A tree is used because these files may have
// comments, and their owners care about order and layout.
type jsonDocument struct {
	value hujson.Value
	root  jsonObject
	blank bool // the file was empty, or had only comments
}

// parseJSON parses a file that holds an object. A blank file is given an empty object.
func parseJSON(src string) (*jsonDocument, error) {
	value, err := hujson.Parse([]byte(src))
	blank := false
	if err != nil {
		withObject, retryErr := hujson.Parse([]byte(src + "{}\n"))
		if retryErr != nil {
			return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
		}
		value = withObject
		blank = true
	}

	top, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	root := jsonObject{Object: top, depth: 1, indentUnit: indentUnitOf(top)}
	return &jsonDocument{value: value, root: root, blank: blank}, nil
}

// String returns the document's text, with the changes that were made to root.
func (d *jsonDocument) String() string {
	return string(d.value.Pack())
}

// indentUnitOf returns the indentation of a top-level object's first member, or else two spaces.
func indentUnitOf(top *hujson.Object) string {
	const fallback = "  "
	if len(top.Members) == 0 {
		return fallback
	}

	before := string(top.Members[0].Name.BeforeExtra)
	newline := strings.LastIndexByte(before, '\n')
	if newline < 0 {
		return fallback
	}

	line := before[newline+1:]
	indent := strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
	if indent == "" {
		return fallback
	}
	return indent
}

// A jsonObject is an object in a document, with what is needed to indent new members.
type jsonObject struct {
	*hujson.Object
	depth      int // of its members; 1 for the top-level object
	indentUnit string
}

// newline returns a line break, and the indentation of something at a depth.
func (o jsonObject) newline(depth int) hujson.Extra {
	return hujson.Extra("\n" + strings.Repeat(o.indentUnit, depth))
}

// index returns the position of a member, or -1. Of two members with one name, the last counts.
func (o jsonObject) index(name string) int {
	for i, member := range slices.Backward(o.Members) {
		if key, ok := member.Name.Value.(hujson.Literal); ok && key.String() == name {
			return i
		}
	}
	return -1
}

// get returns a member's value, or nil if there is no such member.
func (o jsonObject) get(name string) hujson.ValueTrimmed {
	i := o.index(name)
	if i < 0 {
		return nil
	}
	return o.Members[i].Value.Value
}

// child returns the object that a member holds. It creates the object if the member is missing or null.
func (o jsonObject) child(name string) (jsonObject, error) {
	const null = 'n'
	if value := o.get(name); value == nil || value.Kind() == null {
		o.set(name, &hujson.Object{})
	}

	inner, ok := o.get(name).(*hujson.Object)
	if !ok {
		return jsonObject{}, fmt.Errorf("its %q is not a JSON object", name)
	}
	return jsonObject{Object: inner, depth: o.depth + 1, indentUnit: o.indentUnit}, nil
}

// set adds a member, or replaces its value. A value that differs only in layout is left alone.
func (o jsonObject) set(name string, value hujson.ValueTrimmed) {
	i := o.index(name)
	if i < 0 {
		o.add(name, value)
		return
	}

	existing := &o.Members[i].Value
	if !bytes.Equal(compact(existing.Value), compact(value)) {
		existing.Value = value
	}
}

// add appends a member on a line of its own.
func (o jsonObject) add(name string, value hujson.ValueTrimmed) {
	// Comments that ended the object stay where they were, before the new member.
	comments := bytes.TrimRight(o.AfterExtra, " \t\n")
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, o.newline(o.depth)), Value: jsonString(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if o.hasTrailingComma() {
		setTrailingComma(&member)
	}

	o.Members = append(o.Members, member)
	o.AfterExtra = o.newline(o.depth - 1)
}

// remove deletes a member. A comment before the member is kept, since it may be about the line above.
func (o jsonObject) remove(name string) {
	i := o.index(name)
	if i < 0 {
		return
	}
	comments := slices.Clone(bytes.TrimRight(o.Members[i].Name.BeforeExtra, " \t\n"))

	following := &o.AfterExtra
	if i+1 < len(o.Members) {
		following = &o.Members[i+1].Name.BeforeExtra
	} else if i > 0 && o.hasTrailingComma() {
		setTrailingComma(&o.Members[i-1])
	}

	// Without a line break, a line comment would swallow what follows.
	if len(comments) > 0 && !bytes.HasPrefix(*following, []byte("\n")) {
		comments = append(comments, '\n')
	}
	*following = slices.Concat(comments, *following)
	o.Members = slices.Delete(o.Members, i, i+1)
}

// hasTrailingComma reports whether a comma follows the last member. hujson records that comma as a
// non-nil AfterExtra on the last value.
func (o jsonObject) hasTrailingComma() bool {
	return len(o.Members) > 0 && o.Members[len(o.Members)-1].Value.AfterExtra != nil
}

// setTrailingComma makes a comma follow a member even when it is the last.
func setTrailingComma(member *hujson.ObjectMember) {
	if member.Value.AfterExtra == nil {
		member.Value.AfterExtra = hujson.Extra{}
	}
}

// compact returns a value as standard JSON, without comments or spaces.
func compact(value hujson.ValueTrimmed) []byte {
	copied := hujson.Value{Value: value}.Clone()
	copied.Minimize()
	return copied.Pack()
}

func jsonString(s string) hujson.Literal {
	return hujson.Literal(quote(s))
}

// jsonStrings returns an array of strings on one line.
func jsonStrings(values []string) *hujson.Array {
	array := &hujson.Array{}
	for i, value := range values {
		element := hujson.Value{Value: jsonString(value)}
		if i > 0 {
			element.BeforeExtra = hujson.Extra(" ")
		}
		array.Elements = append(array.Elements, element)
	}
	return array
}

// quote writes a string in the form that JSON and TOML share.
func quote(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // encoding a string into memory cannot fail
	return strings.TrimSuffix(quoted.String(), "\n")
}
