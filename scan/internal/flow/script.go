package flow

import "strings"

// maxBrackets is how deeply brackets, callbacks and templates may nest.
const maxBrackets = 200

// An operand is a value in Python or JavaScript.
type operand struct {
	value
	// name is the name by which the value was reached. A dotted name is spelled in
	// full only if it is qualified, as os.environ is. Otherwise it is the last part.
	name      string
	dotted    bool    // it is a member of something
	qualified bool    // it starts with one of trackedRoots
	label     string  // its keyword in a call, or its key in an object
	items     []value // its elements, if it is a list
	// destination is the file that it writes to, or the address that it talks to.
	destination string
}

// A script reads Python or JavaScript as brackets, assignments and calls. It takes
// every branch, and has one scope for the file and one for the function that began last.
type script struct {
	*Tracer
	lexer
	tok          token     // the token being looked at
	depth        int       // of brackets
	stack        []operand // the items of the open brackets
	spareTargets []target  // see singleTarget

	globals map[string]operand
	locals  map[string]operand
	defined map[string]*function
	current *function // the function that began last
	learned bool      // more is known of some function, so another pass may find more

	callbackInput operand // what the call being read would give to a callback among its arguments
	inReadFile    bool    // that call gives a callback the content of the file that it names first
	iterated      value   // what a comprehension in the open brackets goes through
	printed       value
}

// Script follows a script or code block that starts at an offset in the file. The
// language is Python if python is set, and otherwise JavaScript or TypeScript.
func (t *Tracer) Script(src string, offset int, python bool) {
	t.begin(offset)
	t.script(src, python)
}

// script follows source, and returns what it prints. It reads the source again while
// it learns about functions, since a function may be defined before the call that
// gives it its arguments.
func (t *Tracer) script(src string, python bool) value {
	const maxPasses = 3

	s := &script{
		Tracer:  t,
		defined: map[string]*function{},
		globals: map[string]operand{},
		locals:  map[string]operand{},
	}
	for range maxPasses {
		s.lexer = lexer{src: src, python: python}
		s.learned = false
		s.current = nil
		clear(s.locals)

		s.advance()
		for s.tok.kind != endToken {
			s.sequence(true)
			s.advance() // past a closing bracket that has no partner
		}
		if !s.learned {
			break
		}
	}
	return s.printed
}

func (s *script) advance() {
	s.tok = s.nextToken()
}

func (s *script) skipNewlines() {
	for s.tok.kind == newlineToken {
		s.advance()
	}
}

// at reports whether the current token is the given symbol.
func (s *script) at(symbol string) bool {
	return s.tok.kind == symbolToken && s.tok.text == symbol
}

// atOpen reports whether the current token is an opening bracket.
func (s *script) atOpen() bool {
	return s.at("(") || s.at("[") || s.at("{")
}

// atClose reports whether the current token is a closing bracket, or the end of the source.
func (s *script) atClose() bool {
	return s.tok.kind == endToken || s.at(")") || s.at("]") || s.at("}")
}

// atBinder reports whether the current token assigns to what precedes it, or labels what follows.
func (s *script) atBinder() bool {
	return s.at("=") || s.at(":") || s.at(":=") || s.at("+=") || s.at("|=")
}

// sequence reads items up to a closing bracket. Statements end at a line's end, and
// in them = assigns; elsewhere = labels an argument. The result shares its memory
// with the stack, so it is valid only until the next item is read.
func (s *script) sequence(statements bool) []operand {
	const maxItems = 256

	start := len(s.stack)
	inReadFile := s.inReadFile
	s.inReadFile = false

	for !s.atClose() {
		if s.tok.kind == newlineToken || s.at(",") || s.at(";") {
			s.advance()
			continue
		}

		item := s.item(statements)
		count := len(s.stack) - start
		if !statements {
			s.callbackInput.value = s.callbackInput.with(item.value)
			if inReadFile && count == 0 {
				s.callbackInput.value = s.read(item.value)
			}
		}

		if count < maxItems {
			s.stack = append(s.stack, item)
		} else {
			last := &s.stack[len(s.stack)-1]
			last.value = last.with(item.value)
		}
	}

	items := s.stack[start:]
	s.stack = s.stack[:start]
	return items
}

// bracketed reads from an opening bracket to just past its partner, and returns the items between.
func (s *script) bracketed(statements bool) []operand {
	s.advance()
	if s.depth == maxBrackets {
		s.observer.GaveUp("its code nests brackets more than 200 deep")
		s.pos = len(s.src)
		return nil
	}

	s.depth++
	items := s.sequence(statements)
	s.depth--
	s.advance()
	return items
}

// item reads one statement, argument or element.
func (s *script) item(statement bool) operand {
	firstWord := s.tok.text
	if s.keywordStatement() {
		return operand{}
	}

	label := ""
	result, targets := s.expression(statement)
	for s.atBinder() {
		binder := s.tok.text
		if binder == ":" || (binder == "=" && !statement) {
			label = firstWord
		}

		s.skipBinder(statement)
		if s.keywordStatement() {
			return operand{}
		}

		left := result
		var nextTargets []target
		result, nextTargets = s.expression(statement)

		switch {
		case binder == ":" && s.at("="):
			continue // that was a type annotation, so the targets are still to be assigned
		case binder == ":":
			if (s.python && !statement) || left.tainted() {
				result.value = result.with(left.value)
			}
		case statement || binder == ":=":
			adds := binder == "+=" || binder == "|="
			s.assignTargets(targets, left.label, result, adds)
		}
		targets = nextTargets
	}

	result.label = label
	if result.tainted() && isCredentialField(label) {
		result.value = result.asCredential()
	}
	return result
}

// skipBinder skips a binder and the line ends after it. The line end after the colon
// that opens a Python block stays, because it ends the statement.
func (s *script) skipBinder(statement bool) {
	opensBlock := s.at(":") && s.python && statement
	s.advance()
	if !opensBlock {
		s.skipNewlines()
	}
}

// A target is a variable that an assignment would bind.
type target struct {
	name    string
	partial bool   // only a member or an element of the variable is assigned
	member  string // in a pattern such as {a: b}, the member that the variable takes
}

// singleTarget returns a list of one target. Nearly all such lists are dropped
// unused, so they are allocated in blocks.
func (s *script) singleTarget(name string) []target {
	if len(s.spareTargets) == 0 {
		s.spareTargets = make([]target, 64)
	}

	list := s.spareTargets[:1:1]
	s.spareTargets = s.spareTargets[1:]
	list[0] = target{name: name}
	return list
}

// markPartial records that a member or an element of a single target is meant.
func markPartial(targets []target) {
	if len(targets) == 1 {
		targets[0].partial = true
	}
}

func targetNames(targets []target) []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return names
}

// assignTargets assigns v to targets, or adds v to them as += does. Key is the
// subscript on the left side, as in headers["Authorization"] = v, or "".
func (s *script) assignTargets(targets []target, key string, v operand, adds bool) {
	if s.current != nil && v.name == arrowFunction && len(targets) == 1 {
		v.name = targets[0].name
		s.defined[v.name] = s.current
	}

	for _, t := range targets {
		switch {
		case t.partial || adds:
			added := v.value
			if isCredentialField(key) {
				added = added.asCredential()
			}

			variable := s.lookUp(t.name)
			if adds {
				variable.value = variable.concat("", added)
			} else {
				variable.value = variable.with(added)
			}
			s.bind(t.name, variable)
		case t.member != "":
			s.bind(t.name, s.member(v, t.member))
		default:
			s.bind(t.name, v)
		}
	}
}

// bind sets a variable. In a Python function every plain name that is assigned is local.
func (s *script) bind(name string, v operand) {
	v.label = ""

	_, isLocal := s.locals[name]
	if isLocal || (s.python && s.current != nil && !strings.Contains(name, ".")) {
		s.locals[name] = v
	} else {
		s.globals[name] = v
	}
}

func (s *script) lookUp(name string) operand {
	if v, ok := s.locals[name]; ok {
		return v
	}
	if v, ok := s.globals[name]; ok {
		return v
	}

	isField := strings.HasPrefix(name, "self.")
	return operand{value: unknownValue, name: name, dotted: isField, qualified: isField}
}
