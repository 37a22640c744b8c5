package flow

import (
	"maps"
	"strings"
)

// maxName is the length past which a dotted name is no longer spelled in full.
const maxName = 120

// trackedRoots are the modules and globals whose members are told apart by their full names.
var trackedRoots = func() map[string]bool {
	names := wordSet(`process Deno Bun path posixpath Buffer codecs marshal pickle console vm navigator
		builtins __builtins__ globalThis global window self`)
	maps.Copy(names, networkModules)
	maps.Copy(names, spawnModules)
	return names
}()

// named returns the operand for a module, or for a member of a module given by its full name.
func named(name string) operand {
	root, _, dotted := strings.Cut(name, ".")
	v := operand{value: unknownValue, name: name, dotted: dotted, qualified: trackedRoots[root]}
	if isEnvironment(name) {
		v.taint = environment
	}
	return v
}

// lastPart returns what follows the last dot of a name, or all of a name without dots.
func lastPart(name string) string {
	return name[strings.LastIndexByte(name, '.')+1:]
}

func isEnvironment(name string) bool {
	switch name {
	case "os.environ", "os.environb", "process.env", "Deno.env", "Bun.env":
		return true
	}
	return false
}

// member returns object.name.
func (s *script) member(object operand, name string) operand {
	if isEnvironment(object.name) && !s.python && isVariableName(name) {
		return operand{value: s.getenv(name)}
	}

	// Spelling out every name in full would take most of a scan's time.
	v := operand{value: unknownValue, name: name, dotted: true}
	isTracked := object.qualified || (!object.dotted && trackedRoots[object.name])
	if isTracked && len(object.name) < maxName {
		v = named(object.name + "." + name)
	}

	v.value = v.with(object.value)
	v.destination = object.destination
	if object.isOpaque() {
		v.text = opaque
	}
	if object.has(environment) && !s.python && isVariableName(name) {
		v.taint &^= environment // one variable from a copy of the environment
	}
	return v
}

// subscript returns object[index].
func (s *script) subscript(object operand, index []operand) operand {
	key := argument(index, 0).text
	switch {
	case object.has(environment) && len(index) > 0:
		return operand{value: s.getenv(key).with(index[0].value)}

	case s.python && len(index) > 0 && index[0].text == "1" && index[0].label == ":":
		return operand{value: object.asOpaque(decoded)} // [::-1] reverses a string

	case !s.python && isCommandName(key):
		v := s.member(object, key)
		v.value = v.oneItem()
		v.label = key
		return v
	}
	return operand{value: object.oneItem(), label: key}
}
