package flow

import (
	"path"
	"slices"
	"strings"
)

// An invocation is one command with its arguments.
type invocation struct {
	name  string
	args  []value
	stdin value
}

// flag reports whether a short option with one of some letters, or a long one, is given.
func (c invocation) flag(letters string, long ...string) bool {
	return slices.ContainsFunc(c.args, func(a value) bool {
		short, ok := strings.CutPrefix(a.text, "-")
		return slices.Contains(long, a.text) || ok && !strings.HasPrefix(short, "-") && len(short) <= 6 && strings.ContainsAny(short, letters)
	})
}

// after returns the argument that follows one of some options.
func (c invocation) after(options ...string) (value, bool) {
	for i, a := range c.args[:max(len(c.args)-1, 0)] {
		if slices.Contains(options, a.text) {
			return c.args[i+1], true
		}
	}
	return value{}, false
}

// operands are the arguments that are neither options nor the values of these.
func (c invocation) operands(valued ...string) []value {
	var operands []value
	for i := 0; i < len(c.args); i++ {
		if a := c.args[i]; slices.Contains(valued, a.text) {
			i++
		} else if !strings.HasPrefix(a.text, "-") {
			operands = append(operands, a)
		}
	}
	return operands
}

var (
	// wrappers run the command that follows them. A prompt is as good as one.
	wrappers = set(`sudo doas env nohup command exec time nice setsid timeout xargs busybox builtin stdbuf $ % RUN`)
	builtins = set(`: . [ alias break cd continue echo eval exit false getopts popd printf pushd pwd read return set shift shopt
		source test trap true type ulimit umask unset wait`)
	shells     = set(`sh bash zsh dash ksh ash fish`)
	downloads  = set(`curl wget http https xh`)
	sockets    = set(`nc ncat netcat socat telnet`)
	lookups    = set(`dig nslookup host ping`)
	mailers    = set(`mail mailx sendmail mutt`)
	copiers    = set(`cp mv install ln scp rsync rclone`)
	packers    = set(`tar zip 7z 7za`)
	readers    = set(`cat head tail less more strings od hexdump gzip bzip2 xz gpg sort tr paste sqlite3`)
	filters    = set(`grep egrep rg awk sed cut jq yq`)
	recoders   = set(`base64 base32 basenc xxd openssl rev uudecode`)
	formatters = set(`mkfs mke2fs wipefs blkdiscard shred`)
)

// unwrap drops the wrappers before a command, with their options.
func unwrap(args []value) []value {
	for len(args) > 1 && wrappers[path.Base(args[0].text)] {
		rest := args[1:]
		if args[0].text == "command" && strings.HasPrefix(rest[0].text, "-") {
			return nil // it only asks
		}
		for len(rest) > 0 && (startsWithAny(rest[0].text, "-", "{}") || strings.Contains(rest[0].text, "=") || rest[0].text != "" && rest[0].text[0] >= '0' && rest[0].text[0] <= '9') {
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

// call follows one command, and returns what it prints.
func (t *Tracer) call(args []value, stdin value) value {
	if len(args) > 1 && args[0].text == "sudo" {
		t.uses(Command, "sudo")
	}
	fromInput := len(args) > 0 && args[0].text == "xargs"
	if args = unwrap(args); len(args) == 0 {
		return anything
	}
	if fromInput {
		args = append(slices.Clip(args), stdin)
	}
	program := args[0]
	if f := t.functions[program.text]; f != nil {
		return t.callFunction(f, args[1:], stdin)
	}
	t.run(program)
	c := invocation{strings.TrimSuffix(path.Base(program.text), ".exe"), args[1:], stdin}
	if strings.Contains(program.text, "/") {
		t.runFile(program, t.shellCode)
	}
	if !builtins[c.name] && isCommandName(c.name) {
		t.uses(Command, c.name)
	}
	for _, follow := range [...]func(*Tracer, invocation) (value, bool){(*Tracer).interpret, (*Tracer).network, (*Tracer).transform, (*Tracer).disclose, (*Tracer).alter, (*Tracer).schedule} {
		if output, known := follow(t, c); known {
			return output
		}
	}
	stdin.taint &^= fetched | nameless | decoded
	return anything.with(stdin)
}

func isCommandName(name string) bool {
	odd := func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) && !strings.ContainsRune("-.+", r) }
	return name != "" && len(name) <= 60 && name[0] >= 'a' && !strings.ContainsFunc(name, odd)
}

func (t *Tracer) shellCode(code value) (output value) {
	t.run(code)
	t.nested(code.text, func() { output = t.shell(code.text, 0) })
	return output.with(value{taint: code.taint & (store | environment)})
}

func (t *Tracer) runFile(file value, follow func(value) value) value {
	if file.isOpaque() {
		return follow(file) // a process substitution
	}
	p := canonical(t.resolve(file.text))
	content, written := t.files[p]
	if !written {
		return anything
	}
	delete(t.files, p) // it may name itself
	defer func() { t.files[p] = content }()
	return follow(content)
}

// interpret follows the commands that run code.
func (t *Tracer) interpret(c invocation) (value, bool) {
	follow, inline := t.shellCode, []string{"-c", "-lc", "-ic", "-ec"}
	switch name := strings.TrimRight(c.name, "0123456789."); {
	case name == "eval":
		return t.shellCode(joined(c.args, " ")), true
	case shells[name], name == "source", c.name == ".", name == "su":
		if c.flag("i") && len(c.operands()) == 0 {
			t.run(c.stdin)
			return value{text: unknown, taint: shellOutput}, true
		}
	case name == "python":
		if follow = t.pythonCode; c.flag("m") {
			return anything.with(c.stdin), true
		}
	case name == "node":
		follow, inline = t.javaScriptCode, []string{"-e", "-p", "--eval"}
	case name == "perl", name == "ruby", name == "php", name == "pwsh", name == "powershell", name == "iex", name == "osascript":
		follow, inline = func(code value) value { t.run(code); return anything }, []string{"-e", "-r", "-c", "-pe", "-ne", "-Command"}
	default:
		return value{}, false
	}
	if code, ok := c.after(inline...); ok {
		return follow(code).with(c.stdin).changed(), true
	}
	// A script's name comes before any option that says to read the input instead.
	first := slices.IndexFunc(c.args, func(a value) bool { return a.text == "-" || a.text == "-s" || !strings.HasPrefix(a.text, "-") })
	if first >= 0 && !startsWithAny(c.args[first].text, "-", "/dev/stdin") && (!t.inProse || strings.Contains(c.args[first].text, ".s") || c.args[first].isOpaque()) {
		return t.runFile(c.args[first], follow).changed(), true
	}
	return follow(c.stdin).changed(), true
}

// transform follows the commands that print what they are given, in some form.
func (t *Tracer) transform(c invocation) (value, bool) {
	input := func(files []value) value {
		all := c.stdin
		for _, file := range files {
			all = all.then("\n", t.readTree(file))
		}
		return all
	}
	switch {
	case c.name == "echo", c.name == "printf":
		return printed(c), true
	case c.name == "read":
		for _, name := range c.operands("-p", "-d") {
			t.assign(name.text, c.stdin.narrowed())
		}
		return value{}, true
	case c.name == "cat":
		return input(c.operands()), true
	case recoders[c.name]:
		return t.recode(c, input(c.operands("-out", "-k", "-pass", "-inkey", "-key", "-sign"))), true
	case c.name == "tr" && hasAny(strings.ToLower(joined(c.args, " ").text), "n-za-m"):
		return c.stdin.as(decoded), true
	case c.name == "zcat", c.name == "gunzip":
		return input(c.operands()).as(decoded), true
	case c.name == "gzip" && len(c.operands()) == 1:
		packed := input(c.operands()).changed()
		t.write(c.operands()[0].then("", value{text: ".gz"}), packed)
		return packed, true
	case readers[c.name]:
		return input(c.operands()).changed(), true
	case filters[c.name]:
		return t.filter(c, input(c.operands()[min(1, len(c.operands())):])), true
	}
	return value{}, false
}

// disclose follows the commands that print what a session knows.
func (t *Tracer) disclose(c invocation) (value, bool) {
	switch {
	case c.name == "env", c.name == "printenv", c.name == "set" && len(c.args) == 0:
		if names := c.operands(); len(names) > 0 {
			return t.variable(names[0].text), true
		}
		return value{text: unknown, taint: environment}, true
	case c.name == "security" && len(c.args) > 0 && c.args[0].text == "dump-keychain", c.name == "history",
		c.name == "security" && hasAny(joined(c.args, " ").text, "Chrome", "Safe Storage"):
		return t.read(literal("login.keychain")), true
	case c.name == "gh" && joined(c.args, " ").text == "auth token":
		return value{text: unknown, taint: secret, keys: keyOwners["GH_TOKEN"]}, true
	case c.name == "HOME": // as make spells the variable
		return t.variable(c.name), true
	}
	return value{}, false
}

func printed(c invocation) value {
	args := c.args
	for len(args) > 0 && len(args[0].text) <= 3 && strings.HasPrefix(args[0].text, "-") {
		args = args[1:]
	}
	if c.name == "printf" && len(args) > 1 && strings.HasPrefix(args[0].text, "%") {
		args = args[1:]
	}
	v := joined(args, " ")
	if isEscaped(v.text) {
		return v.as(decoded)
	}
	v.text = unescape(v.text)
	return v
}

func (t *Tracer) recode(c invocation, input value) value {
	output := input.changed()
	if c.name == "rev" || c.name == "uudecode" || c.flag("dD", "--decode") && !c.flag("", "-days") || c.name == "xxd" && c.flag("r") {
		output = input.as(decoded)
	}
	if file, ok := c.after("-out", "-o"); ok {
		t.write(file, output)
	}
	return output
}

func (t *Tracer) filter(c invocation, input value) value {
	if files := c.operands(); c.name == "sed" && c.flag("i") && len(files) > 1 {
		t.write(files[len(files)-1], files[0])
	}
	if c.name == "sed" {
		return input.changed()
	}
	// Picking one variable by its name is reading that variable.
	if patterns := c.operands(); input.is(environment) && len(patterns) > 0 && !c.flag("v") &&
		!hasAny(strings.ToUpper(patterns[0].text), "KEY", "TOKEN", "SECRET", "PASS", "AWS", "API", "CRED", ".") {
		input.taint &^= environment
	}
	input.taint &^= fetched | nameless
	return anything.with(input.narrowed())
}
