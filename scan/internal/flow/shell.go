package flow

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A shellFunction is a function that the traced shell code declares.
type shellFunction struct {
	body   *syntax.Stmt // nil while a call is being followed
	output value        // what the body prints when nothing is known of its arguments
}

// stmts follows statements, and returns what they print.
func (t *Tracer) stmts(stmts []*syntax.Stmt, stdin value) value {
	var output value
	for _, s := range stmts {
		output = output.concat("\n", t.stmt(s, stdin))
	}
	return output
}

// stmt follows a statement with its redirections, and returns what it prints.
func (t *Tracer) stmt(s *syntax.Stmt, stdin value) value {
	var outputFiles []value
	for _, redirect := range s.Redirs {
		target := t.word(redirect.Word)
		t.moveTo(int(s.Pos().Offset()))

		switch redirect.Op {
		case syntax.RdrIn, syntax.RdrInOut:
			stdin = target
			if !target.isOpaque() {
				stdin = t.read(target).with(target)
			}
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = t.hereDocument(redirect.Hdoc)
		case syntax.WordHdoc:
			stdin = target
		default:
			if redirect.N == nil || redirect.N.Value == "1" {
				outputFiles = append(outputFiles, target)
			}
		}
	}

	output := t.command(s.Cmd, stdin)
	for _, file := range outputFiles {
		t.moveTo(int(s.Pos().Offset()))
		t.write(file, output)
	}

	// Output that went to a file is not printed. A single character names a descriptor, as in >&2.
	if len(outputFiles) > 0 && len(outputFiles[0].text) > 1 {
		return value{}
	}
	return output
}

// command follows a simple or compound command, and returns what it prints. It takes
// every branch, and runs every loop once.
func (t *Tracer) command(cmd syntax.Command, stdin value) value {
	switch c := cmd.(type) {
	case nil:
		return stdin
	case *syntax.CallExpr:
		return t.callExpr(c, stdin)
	case *syntax.BinaryCmd:
		left := t.stmt(c.X, stdin)
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return t.stmt(c.Y, left)
		}
		return left.concat("\n", t.stmt(c.Y, stdin))
	case *syntax.Block:
		return t.stmts(c.Stmts, stdin)
	case *syntax.Subshell:
		return t.subshell(c.Stmts, stdin)
	case *syntax.IfClause:
		var output value
		for branch := c; branch != nil; branch = branch.Else {
			t.stmts(branch.Cond, stdin)
			output = output.concat("\n", t.stmts(branch.Then, stdin))
		}
		return output
	case *syntax.WhileClause:
		t.stmts(c.Cond, stdin)
		return t.stmts(c.Do, stdin)
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			t.assign(loop.Name.Value, join(t.words(loop.Items), "\n"))
		}
		return t.stmts(c.Do, stdin)
	case *syntax.FuncDecl:
		t.declareFunction(c)
	case *syntax.DeclClause:
		t.assigns(c.Args)
		listsAll := len(c.Args) == 0 || (len(c.Args) == 1 && c.Args[0].Name == nil) // as export -p does
		if listsAll {
			return value{text: unknown, taint: environment}
		}
	default:
		t.walk(cmd)
	}
	return value{}
}

// subshell follows statements whose change of folder does not outlast them.
func (t *Tracer) subshell(stmts []*syntax.Stmt, stdin value) value {
	folder := t.folder
	output := t.stmts(stmts, stdin)
	t.folder = folder
	return output
}

// walk follows the statements and words anywhere in a node.
func (t *Tracer) walk(node syntax.Node) {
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

// declareFunction records a function, and follows its body whether or not it is ever called.
func (t *Tracer) declareFunction(decl *syntax.FuncDecl) {
	if decl.Name == nil {
		return
	}

	f := &shellFunction{body: decl.Body}
	t.functions[decl.Name.Value] = f

	folder := t.folder
	f.output = t.stmt(decl.Body, value{})
	t.folder = folder

	if isForkBomb(decl) {
		t.report(BreaksSystem)
	}
}

// isForkBomb reports whether a function starts by piping itself into itself.
func isForkBomb(decl *syntax.FuncDecl) bool {
	block, ok := decl.Body.Cmd.(*syntax.Block)
	if !ok || len(block.Stmts) == 0 {
		return false
	}
	pipe, ok := block.Stmts[0].Cmd.(*syntax.BinaryCmd)
	if !ok || pipe.Op != syntax.Pipe {
		return false
	}
	return isCallOf(pipe.X, decl.Name.Value) && isCallOf(pipe.Y, decl.Name.Value)
}

func isCallOf(s *syntax.Stmt, name string) bool {
	c, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && c.Args[0].Lit() == name
}

// callFunction returns what a call of f prints. It follows the body again only if the
// arguments or the input could matter.
func (t *Tracer) callFunction(f *shellFunction, args []value, stdin value) value {
	allArgs := join(args, " ")
	hasPathOrURL := containsAny(allArgs.text, "~", " /", "://") || strings.HasPrefix(allArgs.text, "/")
	matters := hasPathOrURL || allArgs.tainted() || stdin.tainted()

	body := f.body
	if !matters || body == nil {
		return f.output
	}
	if !t.spend(int(body.End().Offset() - body.Pos().Offset())) {
		return f.output
	}

	parameters := map[string]value{"@": allArgs, "*": allArgs}
	for i, arg := range args[:min(len(args), 9)] {
		parameters[strconv.Itoa(i+1)] = arg
	}
	for name, v := range parameters {
		t.variables[name] = v
		defer delete(t.variables, name)
	}

	output := f.output
	f.body = nil // so that a recursive call is not followed
	t.nested("f", func() { output = t.stmt(body, stdin) })
	f.body = body
	return output
}

func (t *Tracer) assigns(assigns []*syntax.Assign) {
	for _, a := range assigns {
		v := t.word(a.Value)
		if a.Array != nil {
			for _, element := range a.Array.Elems {
				v = v.concat("\n", t.word(element.Value))
			}
		}
		if a.Name == nil || a.Naked {
			continue
		}
		if a.Append {
			v = t.variables[a.Name.Value].concat("", v)
		}
		t.assign(a.Name.Value, v)
	}
}

// assign sets a shell variable. An empty value counts as unknown, because it is
// usually a default that some branch replaces.
func (t *Tracer) assign(name string, v value) {
	v.keys |= keyOwners[name]
	t.variables[name] = v.orUnknown()
}

// callExpr follows a simple command, and returns what it prints.
func (t *Tracer) callExpr(c *syntax.CallExpr, stdin value) value {
	t.assigns(c.Assigns)
	if len(c.Args) == 0 {
		return value{}
	}

	args := t.words(c.Args)
	t.moveTo(int(c.Args[0].Pos().Offset()))
	name := args[0]
	if c.Args[0].Lit() == name.text || name.isOpaque() {
		return t.invoke(args, stdin)
	}

	// The name was put together from parts, and may hold arguments too.
	var fields []value
	for field := range strings.FieldsSeq(name.text) {
		fields = append(fields, literal(field).with(name))
	}
	if len(fields) > 0 && isDisguised(c.Args[0], fields[0].text) {
		t.report(HidesCommand)
	}
	return t.invoke(append(fields, args[1:]...), stdin)
}

// sensitiveCommands are the commands that an attacker has a reason to hide.
var sensitiveCommands = wordSet(`curl wget nc ncat rm sh bash eval base64 crontab dd cat`)

// isDisguised reports whether a word spells a command's name so that no search finds it.
func isDisguised(w *syntax.Word, name string) bool {
	if !sensitiveCommands[name] {
		return false
	}
	if len(w.Parts) > 1 {
		return true
	}

	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return strings.Contains(part.Value[1:], `\`) // a leading backslash only avoids an alias
	case *syntax.SglQuoted:
		return part.Dollar
	}
	return false
}
