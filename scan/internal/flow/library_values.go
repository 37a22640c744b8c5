package flow

import "strings"

var (
	decodingMethods = wordSet(`b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode
		a85decode decodebytes a2b_base64 a2b_hex unhexlify fromhex atob fromCharCode fromCodePoint decompress
		inflateSync gunzipSync brotliDecompressSync unescape chr`)
	// identityMethods return their text unchanged, as far as the tracer cares.
	identityMethods = wordSet(`expanduser expandvars abspath realpath normpath resolve normalize str String fspath
		strip trim encode decode toString dedent bytes`)
)

// valueCall follows the library calls that only make a value, and reports whether c is one.
func (s *script) valueCall(c *call) (operand, bool) {
	switch {
	case c.name == "require", c.name == "import", c.name == "__import__", c.method == "import_module":
		return named(moduleName(c.firstArg().text)), true

	case c.name == "getattr" && len(c.args) > 1:
		return s.member(c.firstArg(), c.args[1].text), true

	case readsVariable(c):
		v := s.getenv(c.firstArg().text)
		fallback := argument(c.args, 1).text
		if v.text == unknown && strings.HasPrefix(fallback, "http") {
			v.text = fallback
		}
		return operand{value: v}, true

	case callDecodes(c):
		return operand{value: c.inputs().asOpaque(decoded)}, true

	case c.name == "print", c.name == "console.log":
		s.printed = s.printed.concat("\n", c.inputs().transformed())
		return operand{}, true
	}

	v := builtText(c)
	return operand{value: v}, v.text != ""
}

// readsVariable reports whether a call reads one environment variable.
func readsVariable(c *call) bool {
	switch c.method {
	case "getenv":
		return true
	case "get", "pop", "setdefault":
		return c.receiver.has(environment)
	}
	return false
}

func callDecodes(c *call) bool {
	if decodingMethods[c.method] || (c.method == "reverse" && !c.receiver.tainted()) {
		return true
	}

	switch c.name {
	case "marshal.loads":
		return true
	case "Buffer.from", "Buffer", "codecs.decode":
		encoding := strings.ToLower(argument(c.args, 1).text)
		return hasAnyPrefix(encoding, "base64", "hex", "rot", "zlib")
	}
	return false
}

// builtText returns the result of a call that builds a string or a path. For any
// other call it returns a value without text.
func builtText(c *call) value {
	var v value
	switch c.method {
	case "home", "homedir":
		return value{text: "~"}
	case "len", "bool", "exists", "existsSync", "hexdigest":
		return unknownValue // the result gives none of the input away
	case "format":
		v = c.receiver.with(c.inputs())
		v.text = strings.Replace(v.text, "{}", c.firstArg().orUnknown().text, 1)
	case "Path":
		v = join(valuesOf(c.args), "/")
	case "joinpath":
		v = c.receiver.concat("/", join(valuesOf(c.args), "/"))
	case "join", "resolve":
		v = joinCall(c)
	}

	if v.text == "" && identityMethods[c.method] {
		return identityCall(c)
	}
	v.taint |= pathTaint(v.text)
	return v
}

// identityCall returns the receiver of a call such as s.strip(), or the argument of a call such as str(s).
func identityCall(c *call) value {
	receiverIsKnown := c.receiver.text != unknown && c.receiver.text != ""
	if receiverIsKnown || len(c.args) == 0 {
		return c.receiver.orUnknown()
	}
	return c.firstArg().with(c.receiver.value).orUnknown()
}

// joinCall returns the result of joining the parts of a path, or the items of a list.
func joinCall(c *call) value {
	first := c.firstArg()
	switch {
	case strings.HasSuffix(first.text, "/*"): // still any file in that folder
		return value{text: first.text}.with(c.inputs())
	case c.module == "os" || c.module == "path" || c.module == "posixpath":
		return join(valuesOf(c.args), "/")
	case len(first.items) > 0: // Python's separator.join(list)
		return join(first.items, c.receiver.text).with(first.value)
	}
	return join(c.receiver.items, first.text) // JavaScript's list.join(separator)
}
