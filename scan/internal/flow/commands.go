package flow

import (
	"path"
	"slices"
	"strings"
)

// An invocation is one command with its arguments.
type invocation struct {
	name  string // the program, without its folder
	args  []value
	stdin value
}

// hasShortFlag reports whether an option such as -rf holds any of letters.
func (c invocation) hasShortFlag(letters string) bool {
	const mostLetters = 6

	for _, arg := range c.args {
		short, ok := strings.CutPrefix(arg.text, "-")
		if ok && !strings.HasPrefix(short, "-") && len(short) <= mostLetters && strings.ContainsAny(short, letters) {
			return true
		}
	}
	return false
}

// hasArg reports whether any argument is exactly one of texts.
func (c invocation) hasArg(texts ...string) bool {
	return slices.ContainsFunc(c.args, func(arg value) bool { return slices.Contains(texts, arg.text) })
}

// optionValue returns the argument that follows the first of options to be given.
func (c invocation) optionValue(options ...string) (value, bool) {
	for i := 0; i+1 < len(c.args); i++ {
		if slices.Contains(options, c.args[i].text) {
			return c.args[i+1], true
		}
	}
	return value{}, false
}

// operands returns the arguments that are neither options nor the values of optionsWithValue.
func (c invocation) operands(optionsWithValue ...string) []value {
	var operands []value
	for i := 0; i < len(c.args); i++ {
		arg := c.args[i]
		if slices.Contains(optionsWithValue, arg.text) {
			i++
		} else if !strings.HasPrefix(arg.text, "-") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// joinedArgs returns all arguments as one value, with spaces between them.
func (c invocation) joinedArgs() value {
	return join(c.args, " ")
}

// withoutFirst returns all but the first element of a list, which may be empty.
func withoutFirst[T any](list []T) []T {
	return list[min(1, len(list)):]
}

var (
	// wrappers run the command that follows them. Shell prompts and a Dockerfile's RUN count too.
	wrappers = wordSet(`sudo doas env nohup command exec time nice setsid timeout xargs busybox builtin stdbuf
		$ % RUN`)
	// builtins are part of the shell, and are not listed as commands that a skill uses.
	builtins = wordSet(`: . [ alias break cd continue echo eval exit false getopts popd printf pushd pwd read
		return set shift shopt source test trap true type ulimit umask unset wait`)
)

// unwrap drops the wrappers before a command, with their options. It returns nil if nothing is run.
func unwrap(args []value) []value {
	for len(args) > 1 && wrappers[path.Base(args[0].text)] {
		rest := args[1:]
		if args[0].text == "command" && strings.HasPrefix(rest[0].text, "-") {
			return nil // command -v only asks whether a program exists
		}

		for len(rest) > 0 && isWrapperOption(rest[0].text) {
			if rest[0].text == "-u" && len(rest) > 1 {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		if len(rest) == 0 {
			return args[:1]
		}
		args = rest
	}
	return args
}

// isWrapperOption reports whether an argument of a wrapper is an option, an
// assignment or a number, and so not the command that the wrapper runs.
func isWrapperOption(arg string) bool {
	return hasAnyPrefix(arg, "-", "{}") || strings.Contains(arg, "=") || (arg != "" && isDigit(arg[0]))
}

// invoke follows one command, given as its name and arguments, and returns what it prints.
func (t *Tracer) invoke(args []value, stdin value) value {
	if len(args) > 1 && args[0].text == "sudo" {
		t.uses(Command, "sudo")
	}

	isXargs := len(args) > 0 && args[0].text == "xargs"
	args = unwrap(args)
	if len(args) == 0 {
		return unknownValue
	}
	if isXargs {
		args = append(slices.Clip(args), stdin)
	}

	program := args[0]
	if f := t.functions[program.text]; f != nil {
		return t.callFunction(f, args[1:], stdin)
	}

	t.run(program)
	if strings.Contains(program.text, "/") {
		t.runFile(program, t.shellCode)
	}

	name := strings.TrimSuffix(path.Base(program.text), ".exe")
	if !builtins[name] && isCommandName(name) {
		t.uses(Command, name)
	}
	return t.followProgram(invocation{name: name, args: args[1:], stdin: stdin})
}

// followProgram models what a program does, and returns what it prints.
func (t *Tracer) followProgram(c invocation) value {
	// Each family reports whether the program is one of its own.
	families := [...]func(*Tracer, invocation) (value, bool){
		(*Tracer).interpreterCommand,
		(*Tracer).networkCommand,
		(*Tracer).textCommand,
		(*Tracer).secretsCommand,
		(*Tracer).fileCommand,
		(*Tracer).systemCommand,
	}
	for _, follow := range families {
		if output, known := follow(t, c); known {
			return output
		}
	}

	// An unknown program may print the secrets that it was given, but its output is not their code.
	output := unknownValue.with(c.stdin)
	output.taint &^= fetched | anonymous | decoded
	return output
}

// isCommandName reports whether name is spelled as the names of programs are.
func isCommandName(name string) bool {
	return name != "" && len(name) <= 60 && name[0] >= 'a' && onlyWordBytesOr(name, "-.+")
}
