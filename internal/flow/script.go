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

// Python follows a script or a code block that starts at offset.
func (t *Tracer) Python(src string, offset int) {
	t.quiet, t.inProse, t.folder, t.base = false, false, "", offset
	t.script(src, true)
}

// JavaScript follows a script or a code block that starts at offset.
func (t *Tracer) JavaScript(src string, offset int) {
	t.quiet, t.inProse, t.folder, t.base = false, false, "", offset
	t.script(src, false)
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
	if start.kind == nameToken && s.keyword() {
		return operand{}
	}
	left, names := s.expression(statement)
	for label := ""; ; {
		switch {
		case s.is(":") || s.is("=") && !statement:
			label = start.text
		case s.is("=") || s.is(":=") || s.is("+=") || s.is("|="):
		default:
			if left.label = label; left.tainted() && isCredentialField(label) {
				left.value = left.asCredential()
			}
			return left
		}
		sign, first := s.tok.text, left
		for s.advance(); s.tok.kind == lineToken && (sign != ":" || !s.python || !statement); {
			s.advance()
		}
		if s.tok.kind == nameToken && s.keyword() {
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

func (s *script) assignAll(names []target, left, v operand, adds bool) {
	if s.current != nil && v.name == "=>" && len(names) == 1 {
		s.defined[names[0].name] = s.current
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
		} else if t.picked {
			bound = s.member(v, t.name)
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

// keyword reads a statement that starts with a word of its own, if this is one.
func (s *script) keyword() bool {
	switch s.tok.text {
	case "def":
		s.define()
	case "import", "from":
		if s.peek(0) != ' ' {
			return false
		}
		s.imports()
	case "return", "yield":
		s.advance()
		f := s.current
		if v, _ := s.expression(true); f != nil && (v.tainted() || startsWithAny(v.text, "~", "/", "http")) {
			s.learn(&f.result, v.value)
		}
	default:
		return false
	}
	return true
}

func (s *script) learn(known *value, v value) {
	merged := known.with(v)
	if merged.text == "" || v.isOpaque() {
		merged.text = v.text
	}
	// Most of what is learned could not change a verdict, and is not worth a pass.
	const grave = storePath | store | envFilePath | envFile | environment | decoded | socket
	s.learned = s.learned || (merged.taint^known.taint)&grave != 0 || merged.keys != known.keys || known.text == "" && (isVital(v.text) || startsWithAny(v.text, "rm -", "curl "))
	*known = merged
}

// define reads a function's name and parameters.
func (s *script) define() {
	name := ""
	for s.advance(); s.tok.kind == nameToken || s.is("*"); s.advance() {
		name = s.tok.text
	}
	if !s.is("(") {
		return
	}
	var parameters []string
	for depth, expected := 0, true; s.tok.kind != endToken; {
		switch {
		case s.is("(") || s.is("[") || s.is("{"):
			depth++
		case s.atClose():
			depth--
		case s.is(","):
			expected = depth == 1
		case s.tok.kind == nameToken && expected:
			if expected = false; s.tok.text != "self" && s.tok.text != "cls" {
				parameters = append(parameters, s.tok.text)
			}
		}
		if s.advance(); depth == 0 {
			break
		}
	}
	s.enter(name, parameters)
}

// enter begins a function. One without a name is a callback, or is about to be named.
func (s *script) enter(name string, parameters []string) {
	key := name
	if name == "" {
		key = "@" + strings.Join(parameters, ",")
	} else {
		clear(s.locals)
	}
	f := s.defined[key]
	if f == nil {
		f = &function{arguments: map[string]value{}}
		s.defined[key] = f
	}
	f.parameters, s.current = parameters, f
	for _, p := range parameters {
		v := operand{value: f.arguments[p].orUnknown(), name: p}
		if name == "" && s.given.tainted() {
			v = s.given
		}
		s.locals[p] = v
	}
}

// imports binds the names of an import statement to what they stand for.
func (s *script) imports() {
	var words []string
	for depth := 0; s.tok.kind != endToken && !s.is(";") && (s.tok.kind != lineToken || depth > 0) && len(words) < 400; s.advance() {
		switch {
		case s.is("(") || s.is("{"):
			depth++
		case s.atClose():
			depth--
		case s.tok.kind != lineToken:
			words = append(words, s.tok.text)
		}
	}
	clause := strings.ReplaceAll(strings.Join(words, " "), " . ", ".")
	module, names := "", strings.TrimPrefix(clause, "import ")
	if rest, ok := strings.CutPrefix(clause, "from "); ok {
		module, names, _ = strings.Cut(rest, " import ")
	} else if before, after, ok := strings.Cut(names, " from "); ok {
		names, module = before, moduleName(after)
	}
	for item := range strings.SplitSeq(names, " , ") {
		real, alias, renamed := strings.Cut(item, " as ")
		if !renamed {
			alias = real
		}
		if module != "" && real != "*" && real != module {
			real = module + "." + real
		} else if module != "" {
			real = module
		}
		s.globals[alias] = s.named(real)
	}
}

func moduleName(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(text, "node:"), "/promises")
}
