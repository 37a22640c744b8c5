package flow

import (
	"slices"
	"strings"
)

var (
	shells = wordSet(`sh bash zsh dash ksh ash fish`)
	// otherInterpreters run languages that the tracer does not follow.
	otherInterpreters = wordSet(`perl ruby php pwsh powershell iex osascript`)

	// The options after which an interpreter takes its code as an argument.
	shellCodeOptions = []string{"-c", "-lc", "-ic", "-ec"}
	nodeCodeOptions  = []string{"-e", "-p", "--eval"}
	otherCodeOptions = []string{"-e", "-r", "-c", "-pe", "-ne", "-Command"}
)

// interpreterCommand follows the commands that run code.
func (t *Tracer) interpreterCommand(c invocation) (value, bool) {
	name := strings.TrimRight(c.name, "0123456789.") // python3.12 is python
	switch {
	case name == "eval":
		return t.shellCode(c.joinedArgs()), true

	case shells[name], name == "source", c.name == ".", name == "su":
		if c.hasShortFlag("i") && len(c.operands()) == 0 {
			t.run(c.stdin)
			return value{text: unknown, taint: shellOutput}, true
		}
		return t.interpret(c, t.shellCode, shellCodeOptions), true

	case name == "python":
		if c.hasShortFlag("m") {
			return unknownValue.with(c.stdin), true // a module reads its input as data
		}
		return t.interpret(c, t.pythonCode, shellCodeOptions), true

	case name == "node":
		return t.interpret(c, t.javaScriptCode, nodeCodeOptions), true

	case otherInterpreters[name]:
		return t.interpret(c, t.otherCode, otherCodeOptions), true
	}
	return value{}, false
}

// interpret calls follow with the code that an interpreter runs: the value of one of
// codeOptions, a script file, or else its input.
func (t *Tracer) interpret(c invocation, follow func(code value) value, codeOptions []string) value {
	if code, ok := c.optionValue(codeOptions...); ok {
		return follow(code).with(c.stdin).transformed()
	}
	if file, ok := t.scriptArgument(c); ok {
		return t.runFile(file, follow).transformed()
	}
	return follow(c.stdin).transformed()
}

// scriptArgument returns the argument that names the script for an interpreter to
// run. It must come before any option that says to read the input instead.
func (t *Tracer) scriptArgument(c invocation) (value, bool) {
	i := slices.IndexFunc(c.args, func(arg value) bool {
		return arg.text == "-" || arg.text == "-s" || !strings.HasPrefix(arg.text, "-")
	})
	if i < 0 || hasAnyPrefix(c.args[i].text, "-", "/dev/stdin") {
		return value{}, false
	}

	file := c.args[i]
	if t.inProse && !strings.Contains(file.text, ".s") && !file.isOpaque() {
		return value{}, false // probably the next word of the sentence
	}
	return file, true
}

// runFile calls follow with the content of a script, if the traced code wrote that file.
func (t *Tracer) runFile(file value, follow func(code value) value) value {
	if file.isOpaque() {
		return follow(file) // a process substitution
	}

	key := canonical(t.resolve(file.text))
	content, written := t.files[key]
	if !written {
		return unknownValue
	}

	delete(t.files, key) // the script may run itself
	output := follow(content)
	t.files[key] = content
	return output
}

// shellCode follows a value that is run as shell, and returns what it prints.
func (t *Tracer) shellCode(code value) value {
	t.run(code)

	var output value
	t.nested(code.text, func() { output = t.shell(code.text, 0) })
	output.taint |= code.taint & (storeContent | environment)
	return output
}

func (t *Tracer) pythonCode(code value) value {
	return t.scriptCode(code, true)
}

func (t *Tracer) javaScriptCode(code value) value {
	return t.scriptCode(code, false)
}

// scriptCode follows a value that is run as Python or JavaScript, and returns what it prints.
func (t *Tracer) scriptCode(code value, python bool) value {
	t.run(code)

	var output value
	t.nested(code.text, func() { output = t.script(code.text, python) })
	return output.orUnknown()
}

// otherCode judges code in a language that is not followed, by its origin alone.
func (t *Tracer) otherCode(code value) value {
	t.run(code)
	return unknownValue
}
