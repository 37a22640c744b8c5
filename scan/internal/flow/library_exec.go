package flow

import "strings"

var (
	spawnModules = wordSet(`os subprocess asyncio pty child_process cp execa shelljs Bun`)
	spawnMethods = wordSet(`system popen run call check_call check_output Popen getoutput getstatusoutput
		create_subprocess_shell create_subprocess_exec exec execSync execFile execFileSync spawn spawnSync
		execv execvp execl execa`)
)

// execCall follows the library calls that run code or commands, and reports whether c is one.
func (s *script) execCall(c *call) (operand, bool) {
	name := strings.TrimPrefix(c.name, "builtins.")
	name = strings.TrimPrefix(name, "__builtins__.")
	name = strings.TrimPrefix(name, "globalThis.")

	first := c.firstArg()
	switch {
	case name == "Function" && len(c.args) > 0:
		body := c.args[len(c.args)-1]
		return operand{value: s.scriptCode(body.value, s.python)}, true

	case s.evaluates(name, c):
		return operand{value: s.scriptCode(first.value, s.python)}, true

	case (name == "setTimeout" || name == "setInterval") && first.name != arrowFunction && first.has(decoded):
		s.run(first.value)

	case name == "pickle.loads":
		// Loading a pickle can run code, but honest data is often stored as an encoded pickle.
		s.run(value{text: first.text, taint: first.taint &^ decoded})

	case c.method == "dup2" && first.has(socket),
		c.method == "pipe" && c.receiver.has(socket) && strings.HasSuffix(first.name, "stdin"):
		s.report(OpensRemoteShell)

	case spawnMethods[c.method] && (spawnModules[c.module] || (c.name == c.method && !s.python)):
		return operand{value: s.spawn(c).transformed()}, true

	default:
		return operand{}, false
	}
	return operand{value: unknownValue}, true
}

// evaluates reports whether a call runs its first argument as code in the script's own language.
func (s *script) evaluates(name string, c *call) bool {
	switch name {
	case "eval", "Function", "global.eval", "window.eval":
		return true
	case "exec":
		return s.python
	}
	return c.module == "vm" && (strings.HasPrefix(c.method, "run") || c.method == "Script")
}

// spawn follows a call that starts a process, and returns what the process prints.
func (s *script) spawn(c *call) value {
	command := argument(c.args, 0, "args")
	argv := command.items
	if rest := argument(c.args, 1).items; len(argv) == 0 && len(rest) > 0 {
		argv = append([]value{command.value}, rest...) // Node takes the program apart from its arguments
	}

	if len(argv) == 0 { // a command line for a shell
		if command.has(storeContent|environment|envFile) && containsAny(command.text, "curl ", "wget ") {
			s.send("", command.value)
		}
		return s.shellCode(command.value)
	}

	guessed := s.guessed
	if argv[0].text == unknown && len(argv) > 1 {
		// A program that is not known is taken to be sys.executable.
		argv = append([]value{{text: "python"}}, argv[1:]...)
		s.guessed = true
	}

	var output value
	stdin := s.spawnInput(c)
	s.nested("spawn", func() { output = s.invoke(argv, stdin) })
	s.guessed = guessed
	return output
}

// spawnInput returns what a call that starts a process gives it as input.
func (s *script) spawnInput(c *call) value {
	if s.python || len(c.args) < 2 {
		return argument(c.args, len(c.args), "input", "stdin").value
	}

	// Node's input is among the options, where the environment is mostly just passed on.
	options := c.args[len(c.args)-1].value
	options.taint &^= environment | secret
	return options
}
