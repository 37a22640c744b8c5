package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// parseJSON returns a syntax tree, since these files may have comments and their
// owners care about order and layout. Nothing, or comments alone, is a blank file.
func parseJSON(src string) (doc hujson.Value, root object, blank bool, err error) {
	if doc, err = hujson.Parse([]byte(src)); err != nil {
		var again error
		if doc, again = hujson.Parse([]byte(src + "{}\n")); again != nil {
			return doc, root, false, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
		}
		blank = true
	}
	top, ok := doc.Value.(*hujson.Object)
	if !ok {
		return doc, root, false, errors.New("it is not a JSON object")
	}
	root = object{Object: top, depth: 1, unit: "  "}
	if len(top.Members) > 0 {
		root.unit = cmp.Or(indentOf(top.Members[0].Name.BeforeExtra), root.unit)
	}
	return doc, root, blank, nil
}

func editJSON(src, serversKey string, server *Server) (string, error) {
	doc, root, blank, err := parseJSON(src)
	if err != nil || blank && server == nil {
		return src, err
	}
	var old entry
	if found := doc.Find("/" + serversKey + "/" + ServerName); found != nil {
		_ = json.Unmarshal(compact(found.Value), &old) // a field of another type is replaced
	}
	if err := old.check(); err != nil {
		return "", err
	}
	if server == nil {
		root.removeServer(serversKey)
		return string(doc.Pack()), nil
	}
	server.Args = old.argsWith(server.Args)
	err = root.putServer(serversKey, server)
	return string(doc.Pack()), err
}

// An object is a JSON object, and how its members are indented.
type object struct {
	*hujson.Object
	depth int
	unit  string
}

func (o object) putServer(serversKey string, server *Server) error {
	entry, err := o.descend(serversKey, ServerName)
	if err != nil {
		return err
	}
	entry.set("type", literal("stdio"))
	entry.set("command", literal(server.Command))
	args := &hujson.Array{}
	for i, arg := range server.Args {
		args.Elements = append(args.Elements, hujson.Value{BeforeExtra: hujson.Extra(" ")[:min(i, 1)], Value: literal(arg)})
	}
	entry.set("args", args)
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env, err := entry.descend("env")
		if err != nil {
			return err
		}
		env.set(name, literal(server.Env[name]))
	}
	return nil
}

func (o object) removeServer(serversKey string) {
	i := o.index(serversKey)
	if i < 0 {
		return
	}
	if servers, ok := o.Members[i].Value.Value.(*hujson.Object); ok {
		object{Object: servers}.remove(ServerName)
	}
}

func (o object) remove(name string) {
	i := o.index(name)
	if i < 0 {
		return
	}
	// A comment before the entry may be about the one above it.
	kept := bytes.TrimRight(o.Members[i].Name.BeforeExtra, " \t\n")
	following := &o.AfterExtra
	if i+1 < len(o.Members) {
		following = &o.Members[i+1].Name.BeforeExtra
	} else if i > 0 && o.Members[i].Value.AfterExtra != nil && o.Members[i-1].Value.AfterExtra == nil {
		o.Members[i-1].Value.AfterExtra = hujson.Extra{} // the trailing comma
	}
	if len(kept) > 0 && !bytes.HasPrefix(*following, []byte("\n")) {
		kept = append(kept[:len(kept):len(kept)], '\n')
	}
	*following = slices.Concat(kept, *following)
	o.Members = slices.Delete(o.Members, i, i+1)
}

// index finds the last member of a name, which is the one that counts.
func (o object) index(name string) int {
	for i, m := range slices.Backward(o.Members) {
		if key, ok := m.Name.Value.(hujson.Literal); ok && key.String() == name {
			return i
		}
	}
	return -1
}

// descend returns the object at a path of names, adding those that are missing.
func (o object) descend(names ...string) (object, error) {
	for _, name := range names {
		if i := o.index(name); i < 0 || o.Members[i].Value.Value.Kind() == 'n' {
			o.set(name, &hujson.Object{})
		}
		inner, ok := o.Members[o.index(name)].Value.Value.(*hujson.Object)
		if !ok {
			return o, fmt.Errorf("its %q is not a JSON object", name)
		}
		o = object{inner, o.depth + 1, o.unit}
	}
	return o, nil
}

// set replaces a member's value unless it means the same, or adds the member.
func (o object) set(name string, value hujson.ValueTrimmed) {
	if i := o.index(name); i >= 0 {
		if old := &o.Members[i].Value; !bytes.Equal(compact(old.Value), compact(value)) {
			old.Value = value
		}
		return
	}
	indent := "\n" + strings.Repeat(o.unit, o.depth)
	// Comments that closed the object stay where they were, before the new member.
	comments := bytes.TrimRight(o.AfterExtra, " \t\n")
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, []byte(indent)), Value: literal(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if n := len(o.Members); n > 0 && o.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // the trailing comma
	}
	o.Members, o.AfterExtra = append(o.Members, member), hujson.Extra(strings.TrimSuffix(indent, o.unit))
}

func compact(v hujson.ValueTrimmed) []byte {
	copied := hujson.Value{Value: v}.Clone()
	copied.Minimize()
	return copied.Pack()
}

func literal(s string) hujson.Literal { return hujson.Literal(quote(s)) }

// quote writes a string in the form that JSON and TOML share.
func quote(s string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string into memory
	return strings.TrimSuffix(b.String(), "\n")
}

func indentOf(extra hujson.Extra) string {
	_, last, _ := strings.Cut(string(extra[max(0, bytes.LastIndexByte(extra, '\n')):]), "\n")
	return last[:len(last)-len(strings.TrimLeft(last, " \t"))]
}
