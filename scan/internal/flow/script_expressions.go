package flow

import (
	"cmp"
	"strings"
)

// How combine puts two operands together. Each but comparison is also the text that
// stands between theirs, as are the operators / and %.
const (
	concatenation = ""
	alternative   = "\n" // either operand may be the result
	comparison    = "?"
)

// expression reads up to a separator or a binder. Besides the value, it returns the
// variables that an assignment to the expression would bind.
func (s *script) expression(statement bool) (result operand, targets []target) {
	var previous operand
	operands := 0
	operator := concatenation
	for !s.atExpressionEnd(statement) {
		switch {
		case s.tok.kind == newlineToken:
			s.advance()
		case s.tok.kind == nameToken && s.keywordInExpression(previous, targets):
			operator = alternative
		case s.at("=>"):
			return s.arrowBody(), nil
		case s.tok.kind == symbolToken && !s.atOpen():
			operator = s.operator()
		default:
			previous, targets = s.chain()
			operands++
			if operands == 1 {
				result = previous
			} else {
				result = operand{value: combine(result.value, operator, previous.value), items: result.items}
			}
			operator = concatenation
		}
	}

	if operands > 1 {
		result.taint |= pathTaint(result.text)
	}
	return result, targets
}

func (s *script) atExpressionEnd(statement bool) bool {
	switch s.tok.kind {
	case endToken:
		return true
	case newlineToken:
		return statement
	case symbolToken:
		return s.atClose() || s.at(",") || s.at(";") || s.atBinder()
	}
	return false
}

// operator reads an operator, and returns how combine is to treat its operands.
func (s *script) operator() string {
	symbol := s.tok.text
	s.advance()
	if !s.python {
		s.skipNewlines()
	}

	switch symbol {
	case "+":
		return concatenation
	case "/", "%":
		return symbol
	case "==", "!=", "<", ">", "<=", ">=":
		return comparison
	}
	return alternative
}

// combine returns the value of two operands with an operator between them.
func combine(left value, operator string, right value) value {
	switch {
	case operator == comparison:
		return unknownValue // the result says little of either side
	case operator == alternative && left.text == unknown:
		return right.with(left)
	case right.text == unknown && (operator == alternative || strings.HasSuffix(left.text, unknown)):
		return left.with(right)
	case operator == "%" && strings.Contains(left.text, "%s"):
		left.text = strings.Replace(left.text, "%s", right.text, 1)
		return left.with(right)
	case strings.HasSuffix(left.text, "Bearer "):
		right = right.asCredential()
	}
	return left.concat(operator, right)
}

// ignoredKeywords do not change where data goes.
var ignoredKeywords = wordSet(`const let var await async new export default with if elif else while for not and or
	is in of try except finally catch class lambda assert raise throw typeof case static`)

// keywordInExpression reads a word that is no operand, and reports whether there was
// one. Previous and targets are of the operand before the word.
func (s *script) keywordInExpression(previous operand, targets []target) bool {
	word := s.tok.text
	switch {
	case word == "as":
		s.advance()
		if s.tok.kind == nameToken && s.python {
			s.bind(s.tok.text, previous)
		}
	case word == "for" && s.python:
		s.pythonLoop()
	case word == "function":
		s.functionHeader()
	case (word == "of" || word == "in") && !s.python && s.depth < maxBrackets:
		s.advance()
		s.bindLoopVariables(targets)
	case ignoredKeywords[word]:
		s.advance()
	default:
		return false
	}
	return true
}

// pythonLoop reads "for names in iterable", in a statement or a comprehension.
func (s *script) pythonLoop() {
	var targets []target
	s.advance()
	for (s.tok.kind == nameToken && s.tok.text != "in") || s.at(",") {
		if s.tok.kind == nameToken {
			targets = append(targets, target{name: s.tok.text})
		}
		s.advance()
	}

	if s.tok.text == "in" {
		s.advance()
		s.bindLoopVariables(targets)
	}
}

// bindLoopVariables reads what a loop goes through, and gives the loop's variables what is known of it.
func (s *script) bindLoopVariables(targets []target) {
	if s.tok.kind != nameToken && !s.at("[") && !s.at("(") {
		return
	}

	iterable, _ := s.chain()
	element := iterable.value
	if element.has(envFile) {
		element = element.oneItem()
	}

	for _, t := range targets {
		s.bind(t.name, operand{value: element})
	}
	s.iterated.taint |= element.taint & environment
}

// arrowBody reads an arrow function from its arrow on.
func (s *script) arrowBody() operand {
	s.advance()
	if s.depth >= maxBrackets {
		return operand{}
	}

	f := s.current
	s.depth++
	body, _ := s.expression(true)
	s.depth--
	s.current = f
	return operand{value: body.transformed(), name: arrowFunction}
}

// chain reads an operand with the members, calls and subscripts that follow it.
func (s *script) chain() (operand, []target) {
	start := s.tok
	v, targets := s.primary()

	var receiver operand // what v is a member of
	for {
		for !s.python && s.tok.kind == newlineToken && s.nextLineContinuesChain() {
			s.advance()
		}

		switch {
		case s.at(".") || s.at("?."):
			s.advance()
			if s.tok.kind != nameToken {
				continue
			}
			receiver = v
			v = s.member(receiver, s.tok.text)
			s.advance()

			if isSelf(targets) {
				// A field of self or this is kept as a variable of its own.
				targets[0].name = "self." + lastPart(v.name)
				v = s.lookUp(targets[0].name)
			} else {
				markPartial(targets)
			}

		case s.at("("):
			v = s.callExpression(start.offset, v, receiver, targets)
			receiver = operand{}
			targets = nil

		case s.at("["):
			receiver = v
			v = s.subscript(receiver, s.bracketed(false))
			markPartial(targets)

		case s.at("=>") && start.kind == nameToken:
			s.enterFunction("", targetNames(targets))
			return operand{}, nil

		default:
			return v, targets
		}
	}
}

func isSelf(targets []target) bool {
	return len(targets) == 1 && (targets[0] == target{name: "self"} || targets[0] == target{name: "this"})
}

// nextLineContinuesChain reports whether the next line starts with a member, such as .then.
func (s *script) nextLineContinuesChain() bool {
	line := strings.TrimLeft(truncate(s.src[s.pos:], 80), " \t")
	return strings.HasPrefix(line, ".") && !strings.HasPrefix(line, "..")
}

// primary reads a name, a literal, or a group in brackets.
func (s *script) primary() (operand, []target) {
	tok := s.tok
	if tok.kind == symbolToken {
		return s.group()
	}

	s.advance()
	switch tok.kind {
	case nameToken:
		return s.lookUp(tok.text), s.singleTarget(tok.text)
	case templateToken:
		return operand{value: s.template(tok)}, nil
	case stringToken:
		if hasEscapedLetters(tok.text) {
			return operand{value: unknownValue.asOpaque(decoded)}, nil
		}
		return operand{value: literal(unescape(tok.text))}, nil
	}
	return operand{value: value{text: tok.text}}, nil
}

// group reads parentheses, a list, or braces, which in JavaScript may be a block.
func (s *script) group() (operand, []target) {
	bracket := s.tok.text

	outerIterated := s.iterated
	s.iterated = value{}
	items := s.bracketed(bracket == "{" && !s.python)
	iterated := s.iterated
	s.iterated = outerIterated

	if bracket == "(" && !s.python && s.at(":") && s.returnTypeFollows() {
		for !s.at("=>") {
			s.advance()
		}
	}
	isParameterList := bracket == "(" && s.at("=>")

	if bracket == "(" && len(items) == 1 && !isParameterList {
		only := items[0]
		only.value = only.with(iterated)
		return only, nil
	}

	var result operand
	var targets []target
	for i := range items {
		item := &items[i]
		if !s.python && item.name != "" {
			targets = append(targets, patternTarget(bracket, item))
		}
		if item.label == "hostname" || item.label == "host" || item.label == "url" {
			result.destination = item.text
		}
	}
	if isParameterList {
		s.enterFunction("", targetNames(targets))
		return operand{}, nil
	}

	elements := valuesOf(items)
	result.value = anyOf(elements).with(iterated)
	if bracket != "{" {
		result.items = elements
	}
	return result, targets
}

// patternTarget reads an item as a member of a pattern in braces, or else as a
// parameter, whose name is its label if it has a type.
func patternTarget(bracket string, item *operand) target {
	if bracket == "{" {
		return target{name: item.name, member: cmp.Or(item.label, item.name)}
	}
	return target{name: cmp.Or(item.label, item.name)}
}

// returnTypeFollows reports whether a type and an arrow follow, as in TypeScript.
func (s *script) returnTypeFollows() bool {
	returnType, _, found := strings.Cut(truncate(s.src[s.pos:], 60), " =>")
	return found && onlyWordBytesOr(returnType, " <>[]")
}

// template fills in the expressions of an f-string or a template literal.
func (s *script) template(tok token) value {
	opening := "${"
	if s.python {
		opening = "{"
	}

	var v value
	for rest := tok.text; rest != ""; {
		text, after, found := strings.Cut(rest, opening)
		v = v.concat("", value{text: unescape(text)})

		code, following, closed := strings.Cut(after, "}")
		if !found || !closed || s.depth >= maxBrackets {
			break
		}
		v = combine(v, concatenation, s.embeddedExpression(code, tok.offset))
		rest = following
	}

	v.taint |= pathTaint(v.text)
	return v
}

// embeddedExpression reads the code in a template that starts at offset, and then
// returns to the source around the template.
func (s *script) embeddedExpression(code string, offset int) value {
	outerLexer := s.lexer
	outerToken := s.tok

	s.lexer = lexer{src: code, python: s.python}
	s.base += offset
	s.depth++
	s.advance()
	result, _ := s.expression(false)
	s.depth--
	s.base -= offset

	s.lexer = outerLexer
	s.tok = outerToken
	return result.orUnknown()
}
