package flow

import (
	"maps"
	"slices"
	"strings"
)

const maxName = 120

// significant are the names whose members are told apart by their full names.
var significant = func() map[string]bool {
	names := set(`process Deno Bun path posixpath Buffer codecs marshal pickle console vm navigator builtins __builtins__ globalThis global window self`)
	maps.Copy(names, webModules)
	maps.Copy(names, spawningModules)
	return names
}()

func (s *script) named(name string) operand {
	root, _, _ := strings.Cut(name, ".")
	v := operand{value: anything, name: name, rooted: significant[root], dotted: root != name}
	if isEnvironment(name) {
		v.taint = environment
	}
	return v
}

func isEnvironment(name string) bool {
	return name == "os.environ" || name == "process.env" || name == "os.environb" || name == "Deno.env" || name == "Bun.env"
}

func (s *script) member(of operand, name string) operand {
	if isEnvironment(of.name) && !s.python && isVariableName(name) {
		return operand{value: s.variable(name)}
	}
	v := operand{value: anything, name: name, dotted: true}
	if (of.rooted || !of.dotted && significant[of.name]) && len(of.name) < maxName { // spelling out every name would take most of the time
		v = s.named(of.name + "." + name)
	}
	if v.value, v.target = v.with(of.value), of.target; of.isOpaque() {
		v.text = opaque
	}
	if of.is(environment) && !s.python && isVariableName(name) {
		v.taint &^= environment
	}
	return v
}

func (s *script) subscript(of operand, index []operand) operand {
	key := argument(index, 0).text
	switch {
	case of.is(environment) && len(index) > 0:
		return operand{value: s.variable(key).with(index[0].value)}
	case len(index) > 0 && index[0].text == "1" && index[0].label == ":" && s.python:
		return operand{value: of.as(decoded)} // [::-1]
	case !s.python && key != unknown && isCommandName(key):
		v := s.member(of, key)
		v.value, v.label = v.narrowed(), key
		return v
	}
	return operand{value: of.narrowed(), label: key}
}

// argument returns the one at a position, or with one of some keywords.
func argument(args []operand, position int, labels ...string) operand {
	if i := slices.IndexFunc(args, func(a operand) bool { return slices.Contains(labels, a.label) }); i >= 0 {
		return args[i]
	}
	if position < len(args) && args[position].label == "" {
		return args[position]
	}
	return operand{}
}

func values(args []operand) []value {
	all := make([]value, len(args))
	for i, a := range args {
		all[i] = a.value
	}
	return all
}

// A call is one call in a script.
type call struct {
	name     string // in full, such as requests.post; "" for a method of something unknown
	module   string // its first part
	method   string // its last
	receiver operand
	args     []operand
}

func (c *call) first() operand { return argument(c.args, 0) }

// all is the receiver and the arguments together.
func (c *call) all() value {
	all := c.receiver.value
	for _, a := range c.args {
		if all = all.with(a.value); a.isOpaque() && !c.receiver.isOpaque() {
			all.text = opaque
		}
	}
	return all
}

var mutators = set(`append extend add update push set insert write writestr attach set_content setdefault put concat`)

// callAt reads a call's arguments and follows it. Names are the variable that it is a method of.
func (s *script) callAt(start token, callee, receiver operand, names []target) operand {
	given, current := s.given, s.current
	s.given = operand{value: receiver.value, target: receiver.target}
	c := &call{name: callee.name, receiver: receiver}
	c.method = c.name[strings.LastIndexByte(c.name, '.')+1:]
	if callee.dotted && !callee.rooted {
		c.name = ""
	}
	c.module, _, _ = strings.Cut(c.name, ".")
	if s.reading = !s.python && c.method == "readFile"; c.method == "get" && webModules[c.module] {
		s.given.value = s.given.as(fetched)
	}
	c.args = s.bracketed(false)
	s.given, s.current = given, current
	s.moveTo(start.offset)

	result := s.follow(c)
	if mutators[c.method] && len(names) == 1 {
		name := names[0].name
		holder := s.lookUp(name)
		if holder.value = holder.with(result.value); c.method == "add" || c.method == "write" && holder.name != "open" && s.python {
			holder.value = holder.with(s.readTree(c.first().value)) // into an archive
		}
		if s.bind(name, holder); holder.tainted() && holder.target != "" {
			s.files[canonical(holder.target)] = s.files[canonical(holder.target)].with(holder.value).orUnknown()
		}
	}
	return result
}

func (s *script) follow(c *call) operand {
	if f := s.defined[c.method]; f != nil && (c.name == c.method || c.module == "self" || !webMethods[c.method] && !mutators[c.method] && c.module != "subprocess") {
		s.pass(f, c.args)
		return operand{value: f.result.orUnknown().with(value{taint: c.all().taint &^ (fetched | nameless)})}
	}
	if result, known := s.compute(c); known {
		return result
	} else if result, known = s.execute(c); known {
		return result
	} else if result, known = s.request(c); known {
		return result
	} else if result, known = s.file(c); known {
		return result
	}
	result := operand{value: c.all().changed(), target: c.receiver.target}
	if narrowing[c.method] {
		result.value = result.narrowed()
	}
	return result
}

var narrowing = set(`split splitlines readlines get match search partition find findall parse`)

func (s *script) pass(f *function, args []operand) {
	for i, a := range args {
		name := a.label
		if name == "" && i < len(f.parameters) {
			name = f.parameters[i]
		}
		if a.taint&^(fetched|secret) != 0 || a.keys != 0 || a.isOpaque() || isVital(a.text) || startsWithAny(a.text, "http", "~/.", "rm -", "curl ") {
			known := f.arguments[name]
			s.learn(&known, a.value)
			f.arguments[name] = known
		}
	}
}
