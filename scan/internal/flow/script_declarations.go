package flow

import "strings"

// A function is what is known of a function that the script defines.
type function struct {
	parameters []string
	arguments  map[string]value // what its callers pass, by parameter
	result     value
}

// arrowFunction is the name of an operand that is an arrow function.
const arrowFunction = "=>"

// keywordStatement reads a definition, an import or a return, and reports whether there was one.
func (s *script) keywordStatement() bool {
	if s.tok.kind != nameToken {
		return false
	}

	switch s.tok.text {
	case "def":
		s.functionHeader()
	case "import", "from":
		if s.peek(0) != ' ' {
			return false // a call such as import(), or a key
		}
		s.importStatement()
	case "return", "yield":
		s.advance()
		f := s.current
		result, _ := s.expression(true)
		if f != nil && (result.tainted() || hasAnyPrefix(result.text, "~", "/", "http")) {
			f.result = s.learn(f.result, result.value)
		}
	default:
		return false
	}
	return true
}

// learn merges v into what is known of an argument or a result. It asks for another
// pass only if the news could change a verdict, which most cannot.
func (s *script) learn(known, v value) value {
	const grave = storePath | storeContent | envFilePath | envFile | environment | decoded | socket

	merged := known.with(v)
	if merged.text == "" || v.isOpaque() {
		merged.text = v.text
	}

	newOrigin := (merged.taint^known.taint)&grave != 0 || merged.keys != known.keys
	newText := known.text == "" && (isVital(v.text) || hasAnyPrefix(v.text, "rm -", "curl "))
	if newOrigin || newText {
		s.learned = true
	}
	return merged
}

// functionHeader reads the name and the parameters after def or function.
func (s *script) functionHeader() {
	name := ""
	s.advance()
	for s.tok.kind == nameToken || s.at("*") {
		name = s.tok.text
		s.advance()
	}

	if s.at("(") {
		s.enterFunction(name, s.parameterList())
	}
}

// parameterList reads parameters in parentheses, and returns their names without self and cls.
func (s *script) parameterList() []string {
	var names []string
	depth := 0
	expectsName := true
	for s.tok.kind != endToken {
		switch {
		case s.atOpen():
			depth++
		case s.atClose():
			depth--
		case s.at(","):
			expectsName = depth == 1
		case s.tok.kind == nameToken && expectsName:
			expectsName = false
			if s.tok.text != "self" && s.tok.text != "cls" {
				names = append(names, s.tok.text)
			}
		}

		s.advance()
		if depth == 0 {
			break
		}
	}
	return names
}

// enterFunction begins a function's body. A function without a name is a callback, or
// is about to be assigned to a name, and keeps the local variables around it.
func (s *script) enterFunction(name string, parameters []string) {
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
	f.parameters = parameters
	s.current = f

	for _, parameter := range parameters {
		if name == "" && s.callbackInput.tainted() {
			s.locals[parameter] = s.callbackInput
		} else {
			s.locals[parameter] = operand{value: f.arguments[parameter].orUnknown(), name: parameter}
		}
	}
}

// importStatement binds the names of an import statement to what they stand for.
func (s *script) importStatement() {
	module, names := splitImport(s.importText())
	for item := range strings.SplitSeq(names, " , ") {
		imported, alias, renamed := strings.Cut(item, " as ")
		if !renamed {
			alias = imported
		}

		switch {
		case module == "":
			s.globals[alias] = named(imported)
		case imported == "*" || imported == module:
			s.globals[alias] = named(module)
		default:
			s.globals[alias] = named(module + "." + imported)
		}
	}
}

// importText reads an import statement, and returns its tokens with spaces between
// them and without brackets.
func (s *script) importText() string {
	const maxWords = 400

	var words []string
	depth := 0
	for s.tok.kind != endToken && !s.at(";") && len(words) < maxWords {
		if s.tok.kind == newlineToken && depth <= 0 {
			break
		}

		switch {
		case s.at("(") || s.at("{"):
			depth++
		case s.atClose():
			depth--
		case s.tok.kind != newlineToken:
			words = append(words, s.tok.text)
		}
		s.advance()
	}
	return strings.ReplaceAll(strings.Join(words, " "), " . ", ".")
}

// splitImport splits "from module import names", "import names from module" or "import names".
func splitImport(statement string) (module, names string) {
	if rest, ok := strings.CutPrefix(statement, "from "); ok {
		module, names, _ = strings.Cut(rest, " import ")
		return module, names
	}

	names, module, _ = strings.Cut(strings.TrimPrefix(statement, "import "), " from ")
	return moduleName(module), names
}

// moduleName gives Node's spellings of a module one name: node:fs/promises is fs.
func moduleName(specifier string) string {
	return strings.TrimSuffix(strings.TrimPrefix(specifier, "node:"), "/promises")
}
