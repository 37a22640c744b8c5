package flow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (t *Tracer) words(words []*syntax.Word) []value {
	values := make([]value, len(words))
	for i, w := range words {
		values[i] = t.word(w)
	}
	return values
}

// word expands a shell word, which may be nil.
func (t *Tracer) word(w *syntax.Word) value {
	if w == nil {
		return value{}
	}

	v := t.wordParts(w.Parts, false)

	// A part may name a credential store while the whole word does not, as in $KEY.pub.
	// The whole word decides, unless too little is known of it.
	whole := pathTaint(v.text)
	if whole != 0 || !strings.Contains(v.text, unknown) {
		v.taint &^= storePath | envFilePath
		v.taint |= whole | pathTaint(afterLastNewline(v.text))
	}
	return v
}

// afterLastNewline returns the last line of s, or "" if s has only one line.
func afterLastNewline(s string) string {
	if i := strings.LastIndexByte(s, '\n'); i >= 0 {
		return s[i+1:]
	}
	return ""
}

// hereDocument expands the body of a here-document, which may be nil.
func (t *Tracer) hereDocument(w *syntax.Word) value {
	if w == nil {
		return value{}
	}
	return t.wordParts(w.Parts, true)
}

func (t *Tracer) wordParts(parts []syntax.WordPart, quoted bool) value {
	var v value
	for _, part := range parts {
		v = v.concat("", t.wordPart(part, quoted))
	}
	return v
}

var unescapeQuoted = strings.NewReplacer(`\"`, `"`, `\$`, `$`, "\\`", "`", `\\`, `\`)

func (t *Tracer) wordPart(part syntax.WordPart, quoted bool) value {
	switch p := part.(type) {
	case *syntax.Lit:
		if !strings.Contains(p.Value, `\`) {
			return value{text: p.Value}
		}
		if quoted {
			return value{text: unescapeQuoted.Replace(p.Value)}
		}
		return value{text: strings.ReplaceAll(p.Value, `\`, "")}
	case *syntax.SglQuoted:
		if !p.Dollar {
			return value{text: p.Value}
		}
		if hasEscapedLetters(p.Value) {
			return unknownValue.asOpaque(decoded)
		}
		return value{text: unescape(p.Value)}
	case *syntax.DblQuoted:
		return t.wordParts(p.Parts, true)
	case *syntax.ParamExp:
		return t.parameter(p)
	case *syntax.CmdSubst:
		return t.subshell(p.Stmts, value{}).orUnknown()
	case *syntax.ProcSubst:
		return t.stmts(p.Stmts, value{}).transformed()
	}

	t.walk(part)
	return unknownValue
}

// parameter expands $NAME, and its forms in braces such as ${NAME:-default}.
func (t *Tracer) parameter(p *syntax.ParamExp) value {
	if p.Param == nil {
		return unknownValue
	}

	v, assigned := t.variables[p.Param.Value]
	if !assigned {
		v = t.getenv(p.Param.Value)
	}

	switch {
	case p.Length:
		return unknownValue
	case p.Exp != nil:
		return t.expansion(v, p.Exp)
	case p.Slice != nil || p.Repl != nil:
		return v.transformed()
	}
	return v
}

// expansion applies an operator such as :- or %% to the value of a parameter.
func (t *Tracer) expansion(v value, exp *syntax.Expansion) value {
	word := t.word(exp.Word)
	switch exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if v.text == unknown && word.text != "" {
			return word.with(v)
		}
		return v
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return v
	}
	return v.transformed()
}
