package flow

import "strings"

// keyword reads a statement that starts with a word of its own, if this is one.
func (s *script) keyword() bool {
	if s.tok.kind != nameToken {
		return false
	}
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
		meant, alias, renamed := strings.Cut(item, " as ")
		if !renamed {
			alias = meant
		}
		if module != "" && meant != "*" && meant != module {
			meant = module + "." + meant
		} else if module != "" {
			meant = module
		}
		s.globals[alias] = s.named(meant)
	}
}

func moduleName(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(text, "node:"), "/promises")
}
