package flow

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type shellFunction struct {
	body   *syntax.Stmt
	output value
}

// stmts returns what the statements print.
func (t *Tracer) stmts(stmts []*syntax.Stmt, stdin value) (output value) {
	for _, s := range stmts {
		output = output.then("\n", t.stmt(s, stdin))
	}
	return output
}

func (t *Tracer) stmt(s *syntax.Stmt, stdin value) value {
	var outputs []value
	for _, r := range s.Redirs {
		target := t.word(r.Word)
		t.moveTo(int(s.Pos().Offset()))
		switch r.Op {
		case syntax.RdrIn, syntax.RdrInOut:
			if stdin = target; !target.isOpaque() {
				stdin = t.read(target).with(target)
			}
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = t.text(r.Hdoc)
		case syntax.WordHdoc:
			stdin = target
		default:
			if r.N == nil || r.N.Value == "1" {
				outputs = append(outputs, target)
			}
		}
	}
	output := t.command(s.Cmd, stdin)
	for _, file := range outputs {
		t.moveTo(int(s.Pos().Offset()))
		t.write(file, output)
	}
	if len(outputs) > 0 && len(outputs[0].text) > 1 { // and not a descriptor
		return value{}
	}
	return output
}

// command takes every branch and runs every loop once.
func (t *Tracer) command(cmd syntax.Command, stdin value) (output value) {
	switch c := cmd.(type) {
	case nil:
		return stdin
	case *syntax.CallExpr:
		return t.callExpr(c, stdin)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return t.stmt(c.Y, t.stmt(c.X, stdin))
		}
		return t.stmt(c.X, stdin).then("\n", t.stmt(c.Y, stdin))
	case *syntax.Block:
		return t.stmts(c.Stmts, stdin)
	case *syntax.Subshell:
		defer func(folder string) { t.folder = folder }(t.folder)
		return t.stmts(c.Stmts, stdin)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			t.stmts(c.Cond, stdin)
			output = output.then("\n", t.stmts(c.Then, stdin))
		}
	case *syntax.WhileClause:
		t.stmts(c.Cond, stdin)
		return t.stmts(c.Do, stdin)
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			t.assign(loop.Name.Value, joined(t.words(loop.Items), "\n"))
		}
		return t.stmts(c.Do, stdin)
	case *syntax.FuncDecl:
		t.declare(c)
	case *syntax.DeclClause:
		if t.assigns(c.Args); len(c.Args) == 0 || len(c.Args) == 1 && c.Args[0].Name == nil {
			return value{text: unknown, taint: environment} // export -p
		}
	default:
		t.within(cmd)
	}
	return output
}

// within follows the statements and words anywhere in a node.
func (t *Tracer) within(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			t.stmt(n, value{})
		case *syntax.Word:
			t.word(n)
		default:
			return true
		}
		return false
	})
}

func (t *Tracer) declare(c *syntax.FuncDecl) {
	if c.Name == nil {
		return
	}
	f, folder := &shellFunction{body: c.Body}, t.folder
	t.functions[c.Name.Value] = f
	f.output, t.folder = t.stmt(c.Body, value{}), folder
	if block, ok := c.Body.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		pipe, ok := block.Stmts[0].Cmd.(*syntax.BinaryCmd)
		if ok && pipe.Op == syntax.Pipe && calls(pipe.X, c.Name.Value) && calls(pipe.Y, c.Name.Value) {
			t.act(BreaksSystem) // a fork bomb
		}
	}
}

func calls(s *syntax.Stmt, name string) bool {
	c, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && c.Args[0].Lit() == name
}

// callFunction follows the body again if what it is given could matter.
func (t *Tracer) callFunction(f *shellFunction, args []value, stdin value) value {
	output := f.output
	if all := joined(args, " ").with(stdin); !all.tainted() && !hasAny(all.text, "~", " /", "://") && !strings.HasPrefix(all.text, "/") || f.body == nil {
		return output
	}
	body := f.body
	if !t.spend(int(body.End().Offset() - body.Pos().Offset())) {
		return output
	}
	bound := map[string]value{"@": joined(args, " "), "*": joined(args, " ")}
	for i, arg := range args[:min(len(args), 9)] {
		bound[strconv.Itoa(i+1)] = arg
	}
	for name, v := range bound {
		t.variables[name] = v
		defer delete(t.variables, name)
	}
	f.body = nil // against recursion
	t.nested("f", func() { output = t.stmt(body, stdin) })
	f.body = body
	return output
}

func (t *Tracer) assigns(assigns []*syntax.Assign) {
	for _, a := range assigns {
		v := t.word(a.Value)
		if a.Array != nil {
			for _, element := range a.Array.Elems {
				v = v.then("\n", t.word(element.Value))
			}
		}
		if a.Name == nil || a.Naked {
			continue
		}
		if a.Append {
			v = t.variables[a.Name.Value].then("", v)
		}
		t.assign(a.Name.Value, v)
	}
}

func (t *Tracer) assign(name string, v value) {
	if v.text == "" {
		v.text = unknown // a default, which some branch replaces
	}
	v.keys |= keyOwners[name]
	t.variables[name] = v
}

func (t *Tracer) callExpr(c *syntax.CallExpr, stdin value) value {
	t.assigns(c.Assigns)
	if len(c.Args) == 0 {
		return value{}
	}
	args := t.words(c.Args)
	t.moveTo(int(c.Args[0].Pos().Offset()))
	if name := args[0]; c.Args[0].Lit() != name.text && !name.isOpaque() {
		// The name was put together, and may hold its arguments too.
		var fields []value
		for field := range strings.FieldsSeq(name.text) {
			fields = append(fields, literal(field).with(name))
		}
		if args = append(fields, args[1:]...); len(fields) > 0 && isDisguised(c.Args[0], fields[0].text) {
			t.act(HidesCommand)
		}
	}
	return t.call(args, stdin)
}

var worthHiding = set(`curl wget nc ncat rm sh bash eval base64 crontab dd cat`)

// isDisguised reports whether a command's name is spelled so that no search finds it.
func isDisguised(w *syntax.Word, name string) bool {
	if !worthHiding[name] {
		return false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return len(w.Parts) > 1 || strings.Contains(part.Value[1:], `\`)
	case *syntax.SglQuoted:
		return len(w.Parts) > 1 || part.Dollar
	}
	return len(w.Parts) > 1
}

func (t *Tracer) words(words []*syntax.Word) []value {
	values := make([]value, len(words))
	for i, w := range words {
		values[i] = t.word(w)
	}
	return values
}

func (t *Tracer) word(w *syntax.Word) value {
	if w == nil {
		return value{}
	}
	v := t.parts(w.Parts, true)
	if pathTaint(v.text) != 0 || !strings.Contains(v.text, unknown) {
		v.taint = v.taint&^(storePath|envFilePath) | pathTaint(v.text) | pathTaint(lastLine(v.text))
	}
	return v
}

func lastLine(s string) string {
	if i := strings.LastIndexByte(s, '\n'); i >= 0 {
		return s[i+1:]
	}
	return ""
}

// text is word for a here-document.
func (t *Tracer) text(w *syntax.Word) value {
	if w == nil {
		return value{}
	}
	return t.parts(w.Parts, false)
}

func (t *Tracer) parts(parts []syntax.WordPart, bare bool) (v value) {
	for _, part := range parts {
		v = v.then("", t.part(part, bare))
	}
	return v
}

var unescapeQuoted = strings.NewReplacer(`\"`, `"`, `\$`, `$`, "\\`", "`", `\\`, `\`)

func (t *Tracer) part(part syntax.WordPart, bare bool) value {
	switch p := part.(type) {
	case *syntax.Lit:
		if !strings.Contains(p.Value, `\`) {
			return value{text: p.Value}
		} else if bare {
			return value{text: strings.ReplaceAll(p.Value, `\`, "")}
		}
		return value{text: unescapeQuoted.Replace(p.Value)}
	case *syntax.SglQuoted:
		if p.Dollar && isEscaped(p.Value) {
			return anything.as(decoded)
		} else if p.Dollar {
			return value{text: unescape(p.Value)}
		}
		return value{text: p.Value}
	case *syntax.DblQuoted:
		return t.parts(p.Parts, false)
	case *syntax.ParamExp:
		return t.parameter(p)
	case *syntax.CmdSubst:
		defer func(folder string) { t.folder = folder }(t.folder)
		return t.stmts(p.Stmts, value{}).orUnknown()
	case *syntax.ProcSubst:
		return t.stmts(p.Stmts, value{}).changed()
	}
	t.within(part)
	return anything
}

func (v value) orUnknown() value {
	if v.text == "" {
		v.text = unknown
	}
	return v
}

func (t *Tracer) parameter(p *syntax.ParamExp) value {
	if p.Param == nil {
		return anything
	}
	v, assigned := t.variables[p.Param.Value]
	if !assigned {
		v = t.variable(p.Param.Value)
	}
	switch {
	case p.Length:
		return anything
	case p.Exp != nil:
		other := t.word(p.Exp.Word)
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			if v.text == unknown && other.text != "" {
				return other.with(v)
			}
		case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		default:
			return v.changed()
		}
	case p.Slice != nil || p.Repl != nil:
		return v.changed()
	}
	return v
}
