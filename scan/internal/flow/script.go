package flow

import "strings"

const maxBrackets = 200

// An operand is a value in Python or JavaScript.
type operand struct {
	value
	// name is what it was reached by. If that is dotted, it is whole only if
	// rooted in a module that matters, as os.environ is, and else its last part.
	name           string
	dotted, rooted bool
	label          string  // its keyword or key
	items          []value // if it is a list
	// target is the file that it writes to, or the address that it talks to.
	target string
}

// A function is what is known of one that the file defines.
type function struct {
	parameters []string
	arguments  map[string]value
	result     value
}

// A script reads Python or JavaScript as brackets, assignments and calls. It
// takes every branch, and has one scope for the file and one for the function
// that began last.
type script struct {
	*Tracer
	lexer
	tok   token
	depth int
	spare []target
	stack []operand // the items of the open brackets

	globals, locals map[string]operand
	defined         map[string]*function
	current         *function
	learned         bool    // something about a function, so another pass may find more
	given           operand // to a callback, by the call that it is an argument of
	reading         bool    // that call gives it the file that it names first
	looped          value   // what a comprehension in the open brackets goes through
	printed         value
}

// Script follows a script or a code block that starts at offset.
func (t *Tracer) Script(src string, offset int, python bool) {
	t.quiet, t.inProse, t.folder, t.base = false, false, "", offset
	t.script(src, python)
}

func (t *Tracer) pythonCode(code value) value     { return t.scriptCode(code, true) }
func (t *Tracer) javaScriptCode(code value) value { return t.scriptCode(code, false) }

func (t *Tracer) scriptCode(code value, python bool) (output value) {
	t.run(code)
	t.nested(code.text, func() { output = t.script(code.text, python) })
	return output.orUnknown()
}

// script reads the text again while it learns of functions, since one may be
// defined before the call that gives it its arguments.
func (t *Tracer) script(src string, python bool) (printed value) {
	const passes = 3
	s := &script{Tracer: t, defined: map[string]*function{}, globals: map[string]operand{}, locals: map[string]operand{}, learned: true}
	for pass := 0; pass < passes && s.learned; pass++ {
		s.lexer, s.learned, s.current = lexer{src: src, python: python}, false, nil
		clear(s.locals)
		for s.advance(); s.tok.kind != endToken; s.advance() {
			s.sequence(true)
		}
	}
	return s.printed
}

func (s *script) advance() { s.tok = s.next() }

func (s *script) is(sign string) bool { return s.tok.kind == signToken && s.tok.text == sign }

func (s *script) atClose() bool {
	return s.tok.kind == endToken || s.tok.kind == signToken && (s.tok.text == ")" || s.tok.text == "]" || s.tok.text == "}")
}

// sequence reads up to a closing bracket. Statements end at a line's end, and
// in them = assigns; elsewhere it labels an argument. The items last until the next
// one is read.
func (s *script) sequence(statements bool) (items []operand) {
	const maxItems = 256
	start, reading := len(s.stack), s.reading
	s.reading = false
	for !s.atClose() {
		if s.tok.kind == lineToken || s.is(",") || s.is(";") {
			s.advance()
			continue
		}
		item := s.item(statements)
		if !statements {
			if s.given.value = s.given.with(item.value); reading && len(s.stack) == start {
				s.given.value = s.read(item.value)
			}
		}
		if len(s.stack)-start < maxItems {
			s.stack = append(s.stack, item)
		} else {
			last := &s.stack[len(s.stack)-1]
			last.value = last.with(item.value)
		}
	}
	items, s.stack = s.stack[start:], s.stack[:start]
	return items
}

// bracketed reads from an opening bracket to just past its partner.
func (s *script) bracketed(statements bool) []operand {
	if s.advance(); s.depth == maxBrackets {
		s.observer.GaveUp("its code nests brackets more than 200 deep")
		s.lexer.at = len(s.src)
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
	start := s.tok
	if s.keyword() {
		return operand{}
	}
	left, names := s.expression(statement)
	for label := ""; ; {
		if s.tok.kind != signToken || !isBinder(s.tok.text) {
			return left.labelled(label)
		}
		sign, first := s.tok.text, left
		if sign == ":" || sign == "=" && !statement {
			label = start.text
		}
		if s.skipBinder(statement); s.keyword() {
			return operand{}
		}
		var more []target
		if left, more = s.expression(statement); sign == ":" && s.is("=") {
			continue // that was a type
		}
		if sign != ":" && statement || sign == ":=" {
			s.assignAll(names, first, left, sign != "=" && sign != ":=")
		} else if sign == ":" && (s.python && !statement || first.tainted()) {
			left.value = left.with(first.value)
		}
		names = more
	}
}

func isBinder(sign string) bool {
	return sign == "=" || sign == ":" || sign == ":=" || sign == "+=" || sign == "|="
}

// skipBinder also skips line ends, except after the colon that opens a Python block.
func (s *script) skipBinder(statement bool) {
	opensBlock := s.is(":") && s.python && statement
	for s.advance(); s.tok.kind == lineToken && !opensBlock; {
		s.advance()
	}
}

func (v operand) labelled(label string) operand {
	if v.label = label; v.tainted() && isCredentialField(label) {
		v.value = v.asCredential()
	}
	return v
}

func (s *script) assignAll(names []target, left, v operand, adds bool) {
	if s.current != nil && v.name == "=>" && len(names) == 1 {
		s.defined[names[0].name], v.name = s.current, names[0].name
	}
	for _, t := range names {
		bound := v
		if t.part || adds {
			if isCredentialField(left.label) {
				bound.value = bound.asCredential()
			}
			old := s.lookUp(t.name)
			if old.value = old.with(bound.value); adds {
				old.value = old.then("", bound.value)
			}
			bound = old
		} else if t.picked != "" {
			bound = s.member(v, t.picked)
		}
		s.bind(t.name, bound)
	}
}

func (s *script) bind(name string, v operand) {
	v.label = ""
	if _, local := s.locals[name]; local || s.current != nil && s.python && !strings.Contains(name, ".") {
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
	return operand{value: anything, name: name, dotted: strings.HasPrefix(name, "self."), rooted: strings.HasPrefix(name, "self.")}
}
