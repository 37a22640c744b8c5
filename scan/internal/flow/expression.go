package flow

import (
	"cmp"
	"strings"
)

// expression reads up to a separator or an assignment. It also returns what one would bind.
func (s *script) expression(statement bool) (result operand, names []target) {
	var previous operand
	operands, separator := 0, ""
	for !s.atClose() && !s.endsExpression(statement) {
		switch {
		case s.tok.kind == lineToken:
			s.advance()
		case s.tok.kind == nameToken && s.connective(previous, names):
			separator = "\n"
		case s.tok.kind == signToken && !s.is("(") && !s.is("[") && !s.is("{"):
			if separator = s.operator(); separator == "=>" {
				return s.callback(), nil
			}
		default:
			previous, names = s.chain()
			if operands++; operands == 1 {
				result = previous
			} else {
				result = operand{value: combine(result.value, separator, previous.value), items: result.items}
			}
			separator = ""
		}
	}
	if operands > 1 {
		result.taint |= pathTaint(result.text)
	}
	return result, names
}

func combine(left value, separator string, right value) value {
	switch {
	case separator == "?":
		return anything // a comparison says little of either side
	case separator == "\n" && left.text == unknown:
		return right.with(left)
	case right.text == unknown && (separator == "\n" || strings.HasSuffix(left.text, unknown)):
		return left.with(right)
	case separator == "%" && strings.Contains(left.text, "%s"):
		left.text = strings.Replace(left.text, "%s", right.text, 1)
		return left.with(right)
	case strings.HasSuffix(left.text, "Bearer "):
		right = right.asCredential()
	}
	return left.then(separator, right)
}

func (s *script) endsExpression(statement bool) bool {
	switch s.tok.kind {
	case lineToken:
		return statement
	case signToken:
		return s.tok.text == "," || s.tok.text == ";" || isBinder(s.tok.text)
	}
	return false
}

// operator reads a sign, and returns what stands between the texts of its operands.
func (s *script) operator() string {
	sign := s.tok.text
	if sign == "=>" {
		return sign
	}
	for s.advance(); s.tok.kind == lineToken && !s.python; {
		s.advance()
	}
	switch sign {
	case "+":
		return ""
	case "/", "%":
		return sign
	case "==", "!=", "<", ">", "<=", ">=":
		return "?"
	}
	return "\n"
}

var idleWords = set(`const let var await async new export default with if elif else while not and or is in of try except finally
	catch class lambda assert raise throw typeof case static`)

// connective reads a word that is no operand, if this is one.
func (s *script) connective(previous operand, names []target) bool {
	switch word := s.tok.text; {
	case word == "as":
		if s.advance(); s.tok.kind == nameToken && s.python {
			s.bind(s.tok.text, previous)
		}
	case word == "for" && s.python:
		s.loop()
	case word == "function":
		s.define()
	case (word == "of" || word == "in") && !s.python && s.depth < maxBrackets:
		s.advance()
		s.bindEach(names)
	case idleWords[word] || word == "for":
		s.advance()
	default:
		return false
	}
	return true
}

func (s *script) loop() {
	var names []target
	for s.advance(); s.tok.kind == nameToken && s.tok.text != "in" || s.is(","); s.advance() {
		if s.tok.kind == nameToken {
			names = append(names, target{name: s.tok.text})
		}
	}
	if s.tok.text == "in" {
		s.advance()
		s.bindEach(names)
	}
}

// bindEach gives a loop's variables what is known of the things that it goes through.
func (s *script) bindEach(names []target) {
	if s.tok.kind != nameToken && !s.is("[") && !s.is("(") {
		return
	}
	all, _ := s.chain()
	each := operand{value: all.value}
	if each.is(envFile) {
		each.value = each.narrowed()
	}
	for _, name := range names {
		s.bind(name.name, each)
	}
	s.looped = s.looped.with(value{taint: each.taint & environment})
}

// callback reads the body of an arrow function.
func (s *script) callback() operand {
	s.advance()
	f := s.current
	if s.depth < maxBrackets {
		s.depth++
		body, _ := s.expression(true)
		s.depth--
		s.current = f
		return operand{value: body.changed(), name: "=>"}
	}
	return operand{}
}

// chain reads an operand with the members, calls and subscripts that follow it.
func (s *script) chain() (v operand, names []target) {
	start := s.tok
	v, names = s.primary()
	for receiver := (operand{}); ; {
		for !s.python && s.tok.kind == lineToken && s.continuesChain() {
			s.advance()
		}
		switch {
		case s.is(".") || s.is("?."):
			if s.advance(); s.tok.kind != nameToken {
				continue
			}
			receiver, v = v, s.member(v, s.tok.text)
			if s.advance(); len(names) == 1 && (names[0] == target{name: "self"} || names[0] == target{name: "this"}) {
				names[0].name = "self." + v.name[strings.LastIndexByte(v.name, '.')+1:]
				v = s.lookUp(names[0].name)
			} else {
				names = partOf(names)
			}
		case s.is("("):
			v, receiver, names = s.callAt(start, v, receiver, partOf(names)), operand{}, nil
		case s.is("["):
			receiver, v, names = v, s.subscript(v, s.bracketed(false)), partOf(names)
		case s.is("=>") && start.kind == nameToken:
			s.enter("", namesOf(names))
			return operand{}, nil
		default:
			return v, names
		}
	}
}

func (s *script) continuesChain() bool {
	rest := s.src[s.lexer.at:]
	rest = strings.TrimLeft(rest[:min(len(rest), 80)], " \t")
	return strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "..")
}

// A target is a variable that an assignment would bind.
type target struct {
	name   string
	part   bool   // only a part of it
	picked string // the member that it takes, in a pattern
}

// one makes a list of one target. Nearly all are dropped unused, so they come in blocks.
func (s *script) one(name string) []target {
	if len(s.spare) == 0 {
		s.spare = make([]target, 64)
	}
	one := s.spare[:1:1]
	one[0], s.spare = target{name: name}, s.spare[1:]
	return one
}

func partOf(names []target) []target {
	if len(names) == 1 {
		names[0].part = true
	}
	return names
}

func (s *script) primary() (operand, []target) {
	tok := s.tok
	if tok.kind == signToken {
		return s.group()
	}
	s.advance()
	switch tok.kind {
	case nameToken:
		return s.lookUp(tok.text), s.one(tok.text)
	case templateToken:
		return operand{value: s.template(tok)}, nil
	case textToken:
		if isEscaped(tok.text) {
			return operand{value: anything.as(decoded)}, nil
		}
		return operand{value: literal(unescape(tok.text))}, nil
	}
	return operand{value: value{text: tok.text}}, nil
}

// group reads parentheses, a list, or braces, which in JavaScript may be a block.
func (s *script) group() (operand, []target) {
	open, looped := s.tok.text, s.looped
	s.looped = value{}
	items := s.bracketed(open == "{" && !s.python)
	var v operand
	var names []target
	if open == "(" && s.is(":") && !s.python && s.returnsTyped() {
		for !s.is("=>") {
			s.advance()
		}
	}
	if open == "(" && len(items) == 1 && !s.is("=>") {
		only := items[0]
		only.value, s.looped = only.with(s.looped), looped
		return only, nil
	}
	all := make([]value, len(items))
	for i := range items {
		item := &items[i]
		if all[i] = item.value; !s.python && item.name != "" {
			names = append(names, patternTarget(open, item))
		}
		if item.label == "hostname" || item.label == "host" || item.label == "url" {
			v.target = item.text
		}
	}
	v.value, s.looped = alternatives(all).with(s.looped), looped
	v.items = all
	switch {
	case open == "(" && s.is("=>"):
		s.enter("", namesOf(names))
		return operand{}, nil
	case open == "{":
		v.items = nil
	}
	return v, names
}

// template fills in the expressions of an f-string or a template literal.
func (s *script) template(tok token) (v value) {
	open := "${"
	if s.python {
		open = "{"
	}
	outer, next, base := s.lexer, s.tok, s.base
	defer func() { s.lexer, s.tok, s.base = outer, next, base }()
	for rest := tok.text; rest != ""; {
		before, after, found := strings.Cut(rest, open)
		code, following, closed := strings.Cut(after, "}")
		if v = v.then("", value{text: unescape(before)}); !found || !closed || s.depth >= maxBrackets {
			break
		}
		s.lexer, s.base, rest = lexer{src: code, python: s.python}, base+tok.offset, following
		s.depth++
		s.advance()
		inner, _ := s.expression(false)
		s.depth--
		v = combine(v, "", inner.orUnknown())
	}
	v.taint |= pathTaint(v.text)
	return v
}

// alternatives is any one of some values. Of their texts it keeps those that could matter.
func alternatives(values []value) (all value) {
	for _, v := range values {
		if v.isOpaque() || startsWithAny(v.text, "/", "~", "rm ", "curl ", "wget ", "ssh-") {
			all = all.then("\n", v)
		} else {
			all = all.with(v)
		}
	}
	return all.orUnknown()
}

func namesOf(targets []target) []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return names
}

// patternTarget reads an item as a parameter, which may have a type, or as part of a pattern.
func patternTarget(open string, item *operand) target {
	if open == "{" {
		return target{name: item.name, picked: cmp.Or(item.label, item.name)}
	}
	return target{name: cmp.Or(item.label, item.name)}
}

// returnsTyped reports whether a type and an arrow follow, as in TypeScript.
func (s *script) returnsTyped() bool {
	rest := s.src[s.lexer.at:]
	typed, _, found := strings.Cut(rest[:min(len(rest), 60)], " =>")
	return found && !strings.ContainsFunc(typed, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) && !strings.ContainsRune(" <>[]", r) })
}
