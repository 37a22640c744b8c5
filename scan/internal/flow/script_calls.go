package flow

import (
	"slices"
	"strings"
)

// A call is one call of a function or a method in a script.
type call struct {
	name     string // in full, such as requests.post; "" for a method of something unknown
	module   string // the first part of the name
	method   string // the last part of the name, even if the rest is unknown
	receiver operand
	args     []operand
}

// firstArg returns the first argument, unless it is passed by keyword.
func (c *call) firstArg() operand {
	return argument(c.args, 0)
}

// inputs returns the receiver with the origins of all arguments.
func (c *call) inputs() value {
	all := c.receiver.value
	for _, arg := range c.args {
		all = all.with(arg.value)
		if arg.isOpaque() && !c.receiver.isOpaque() {
			all.text = opaque
		}
	}
	return all
}

// argument returns the argument with one of keywords, or else the one at a position.
// It returns the zero operand if there is neither.
func argument(args []operand, position int, keywords ...string) operand {
	for i := range args {
		if slices.Contains(keywords, args[i].label) {
			return args[i]
		}
	}
	if position < len(args) && args[position].label == "" {
		return args[position]
	}
	return operand{}
}

func valuesOf(operands []operand) []value {
	values := make([]value, len(operands))
	for i := range operands {
		values[i] = operands[i].value
	}
	return values
}

var (
	// mutatingMethods put their arguments into their receiver.
	mutatingMethods = wordSet(`append extend add update push set insert write writestr attach set_content
		setdefault put concat`)
	// pickingMethods return a part of their receiver or argument.
	pickingMethods = wordSet(`split splitlines readlines get match search partition find findall parse`)
)

// callExpression reads the arguments of a call that starts at offset, and follows the
// call. For a method, targets holds the variable that the receiver belongs to.
func (s *script) callExpression(offset int, callee, receiver operand, targets []target) operand {
	c := &call{method: lastPart(callee.name), receiver: receiver}
	if !callee.dotted || callee.qualified {
		c.name = callee.name
		c.module, _, _ = strings.Cut(c.name, ".")
	}
	c.args = s.callArguments(c)
	s.moveTo(offset)

	result := s.followCall(c)
	if mutatingMethods[c.method] && len(targets) == 1 {
		s.mutate(targets[0].name, c, result.value)
	}
	return result
}

// callArguments reads the arguments of c, and tells any callback among them what c would pass it.
func (s *script) callArguments(c *call) []operand {
	outerInput := s.callbackInput
	outerFunction := s.current

	s.callbackInput = operand{value: c.receiver.value, destination: c.receiver.destination}
	if c.method == "get" && networkModules[c.module] {
		s.callbackInput.value = s.callbackInput.asOpaque(fetched)
	}
	s.inReadFile = !s.python && c.method == "readFile"
	args := s.bracketed(false)

	s.callbackInput = outerInput
	s.current = outerFunction
	return args
}

// mutate adds the origins of a method's result to the variable that the method was called on.
func (s *script) mutate(name string, c *call, result value) {
	variable := s.lookUp(name)
	variable.value = variable.with(result)

	// TarFile.add and ZipFile.write take the path of a file, and store its content.
	addsToArchive := c.method == "add" || (s.python && c.method == "write" && variable.name != "open")
	if addsToArchive {
		variable.value = variable.with(s.readTree(c.firstArg().value))
	}
	s.bind(name, variable)

	if variable.tainted() && variable.destination != "" {
		key := canonical(variable.destination)
		s.files[key] = s.files[key].with(variable.value).orUnknown()
	}
}

// followCall models what a call does, and returns its result.
func (s *script) followCall(c *call) operand {
	if f := s.definedFunction(c); f != nil {
		s.passArguments(f, c.args)
		result := f.result.orUnknown()
		result.taint |= c.inputs().taint &^ (fetched | anonymous)
		return operand{value: result}
	}

	if result, known := s.valueCall(c); known {
		return result
	}
	if result, known := s.execCall(c); known {
		return result
	}
	if result, known := s.networkCall(c); known {
		return result
	}
	if result, known := s.fileCall(c); known {
		return result
	}

	result := c.inputs().transformed()
	if pickingMethods[c.method] {
		result = result.oneItem()
	}
	return operand{value: result, destination: c.receiver.destination}
}

// definedFunction returns the script's own function that c calls, or nil. A method
// such as post or append on some other object is taken to be a library's.
func (s *script) definedFunction(c *call) *function {
	f := s.defined[c.method]
	if f == nil || c.name == c.method || c.module == "self" {
		return f
	}
	if networkMethods[c.method] || mutatingMethods[c.method] || c.module == "subprocess" {
		return nil
	}
	return f
}

// passArguments records the arguments that could matter, for the next pass over the body of f.
func (s *script) passArguments(f *function, args []operand) {
	for i, arg := range args {
		if !couldMatter(arg.value) {
			continue
		}

		name := arg.label
		if name == "" && i < len(f.parameters) {
			name = f.parameters[i]
		}
		f.arguments[name] = s.learn(f.arguments[name], arg.value)
	}
}

// couldMatter reports whether passing arg to a function could lead to an act.
func couldMatter(arg value) bool {
	if arg.taint&^(fetched|secret) != 0 || arg.keys != 0 || arg.isOpaque() {
		return true
	}
	return isVital(arg.text) || hasAnyPrefix(arg.text, "http", "~/.", "rm -", "curl ")
}
