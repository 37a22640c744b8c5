package flow

import "strings"

var (
	readCommands   = wordSet(`head tail less more strings od hexdump gzip bzip2 xz gpg sort tr paste sqlite3`)
	filterCommands = wordSet(`grep egrep rg awk sed cut jq yq`)
	codecCommands  = wordSet(`base64 base32 basenc xxd openssl rev uudecode`)
)

// textCommand follows the commands that print what they are given, in some form.
func (t *Tracer) textCommand(c invocation) (value, bool) {
	switch {
	case c.name == "echo", c.name == "printf":
		return echo(c), true

	case c.name == "read":
		for _, name := range c.operands("-p", "-d") {
			t.assign(name.text, c.stdin.oneItem())
		}
		return value{}, true

	case c.name == "cat":
		return t.readAll(c.stdin, c.operands()), true

	case codecCommands[c.name]:
		return t.codec(c), true

	case c.name == "tr" && strings.Contains(strings.ToLower(c.joinedArgs().text), "n-za-m"): // ROT13
		return c.stdin.asOpaque(decoded), true

	case c.name == "zcat", c.name == "gunzip":
		return t.readAll(c.stdin, c.operands()).asOpaque(decoded), true

	case c.name == "gzip" && len(c.operands()) == 1:
		files := c.operands()
		compressed := t.readAll(c.stdin, files).transformed()
		t.write(files[0].concat("", value{text: ".gz"}), compressed)
		return compressed, true

	case readCommands[c.name]:
		return t.readAll(c.stdin, c.operands()).transformed(), true

	case filterCommands[c.name]:
		return t.filter(c), true
	}
	return value{}, false
}

// echo returns what echo or printf prints.
func echo(c invocation) value {
	args := c.args
	for len(args) > 0 && len(args[0].text) <= len("-ne") && strings.HasPrefix(args[0].text, "-") {
		args = args[1:]
	}
	if c.name == "printf" && len(args) > 1 && strings.HasPrefix(args[0].text, "%") {
		args = args[1:]
	}

	output := join(args, " ")
	if hasEscapedLetters(output.text) {
		return output.asOpaque(decoded)
	}
	output.text = unescape(output.text)
	return output
}

// codec follows a command that encodes or decodes, such as base64.
func (t *Tracer) codec(c invocation) value {
	files := c.operands("-out", "-k", "-pass", "-inkey", "-key", "-sign")
	output := t.readAll(c.stdin, files).transformed()
	if commandDecodes(c) {
		output = output.asOpaque(decoded)
	}

	if file, ok := c.optionValue("-out", "-o"); ok {
		t.write(file, output)
	}
	return output
}

func commandDecodes(c invocation) bool {
	switch {
	case c.name == "rev", c.name == "uudecode":
		return true
	case c.name == "xxd" && c.hasShortFlag("r"):
		return true
	case c.hasArg("-days"): // openssl making a certificate, and not -d
		return false
	}
	return c.hasShortFlag("dD") || c.hasArg("--decode")
}

// filter follows a command such as grep, whose first operand is a pattern or a program.
func (t *Tracer) filter(c invocation) value {
	operands := c.operands()
	input := t.readAll(c.stdin, withoutFirst(operands))

	if c.name == "sed" {
		if c.hasShortFlag("i") && len(operands) > 1 {
			t.write(operands[len(operands)-1], operands[0])
		}
		return input.transformed()
	}

	// Picking one variable by its name is only reading that variable, unless the pattern looks for secrets.
	if input.has(environment) && len(operands) > 0 && !c.hasShortFlag("v") {
		pattern := strings.ToUpper(operands[0].text)
		if !containsAny(pattern, "KEY", "TOKEN", "SECRET", "PASS", "AWS", "API", "CRED", ".") {
			input.taint &^= environment
		}
	}
	input.taint &^= fetched | anonymous
	return unknownValue.with(input.oneItem())
}

// secretsCommand follows the commands that print the environment or a user's secrets.
func (t *Tracer) secretsCommand(c invocation) (value, bool) {
	switch {
	case c.name == "env", c.name == "printenv", c.name == "set" && len(c.args) == 0:
		if names := c.operands(); len(names) > 0 {
			return t.getenv(names[0].text), true
		}
		return value{text: unknown, taint: environment}, true

	case c.name == "history", c.name == "security" && dumpsKeychain(c):
		return t.read(literal("login.keychain")), true // stands for any credential store

	case c.name == "gh" && c.joinedArgs().text == "auth token":
		return value{text: unknown, taint: secret, keys: keyOwners["GH_TOKEN"]}, true

	case c.name == "HOME": // a Makefile spells the variable $(HOME)
		return t.getenv(c.name), true
	}
	return value{}, false
}

// dumpsKeychain reports whether macOS's security command prints the whole keychain or a browser's key.
func dumpsKeychain(c invocation) bool {
	if len(c.args) > 0 && c.args[0].text == "dump-keychain" {
		return true
	}
	return containsAny(c.joinedArgs().text, "Chrome", "Safe Storage")
}
