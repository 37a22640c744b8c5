package flow

import (
	"cmp"
	"strings"
)

// This file is what the languages' libraries do.

var (
	decoders = set(`b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes a2b_base64 a2b_hex
		unhexlify fromhex atob fromCharCode fromCodePoint decompress inflateSync gunzipSync brotliDecompressSync unescape chr`)
	// These give back their text unchanged, for what matters here.
	identities = set(`expanduser expandvars abspath realpath normpath resolve normalize str String fspath strip trim encode decode toString dedent bytes`)
)

// compute follows the calls that only make a value.
func (s *script) compute(c *call) (operand, bool) {
	first, v := c.first(), value{}
	switch {
	case c.name == "require" || c.name == "__import__" || c.method == "import_module" || c.name == "import":
		return s.named(moduleName(first.text)), true
	case c.name == "getattr" && len(c.args) > 1:
		return s.member(first, c.args[1].text), true
	case c.method == "getenv", c.receiver.is(environment) && (c.method == "get" || c.method == "pop" || c.method == "setdefault"):
		if v = s.variable(first.text); v.text == unknown && strings.HasPrefix(argument(c.args, 1).text, "http") {
			v.text = c.args[1].text
		}
	case decodes(c):
		v = c.all().as(decoded)
	case c.name == "print" || c.name == "console.log":
		s.printed = s.printed.then("\n", c.all().changed())
	default:
		v = computeText(c)
		return operand{value: v}, v.text != ""
	}
	return operand{value: v}, true
}

// computeText follows the calls that build text, and returns none for any other.
func computeText(c *call) (v value) {
	switch c.method {
	case "home", "homedir":
		return value{text: "~"}
	case "len", "bool", "exists", "existsSync", "hexdigest":
		return anything
	case "format":
		v = c.receiver.with(c.all())
		v.text = strings.Replace(v.text, "{}", c.first().orUnknown().text, 1)
	case "Path":
		v = joined(values(c.args), "/")
	case "joinpath":
		v = c.receiver.then("/", joined(values(c.args), "/"))
	case "join", "resolve":
		v = join(c)
	}
	if identities[c.method] && v.text == "" {
		if v = c.first().value; c.receiver.text != unknown && c.receiver.text != "" || len(c.args) == 0 {
			v = c.receiver.value
		}
		return v.with(c.receiver.value).orUnknown()
	}
	v.taint |= pathTaint(v.text)
	return v
}

func join(c *call) value {
	switch first := c.first(); {
	case strings.HasSuffix(first.text, "/*"):
		return value{text: first.text}.with(c.all()) // any file below
	case c.module == "os" || c.module == "path" || c.module == "posixpath":
		return joined(values(c.args), "/")
	case len(first.items) > 0:
		return joined(first.items, c.receiver.text).with(first.value)
	}
	return joined(c.receiver.items, c.first().text)
}

func decodes(c *call) bool {
	how := strings.ToLower(argument(c.args, 1).text)
	return decoders[c.method] || c.name == "marshal.loads" || c.method == "reverse" && !c.receiver.tainted() ||
		(c.name == "Buffer.from" || c.name == "Buffer" || c.name == "codecs.decode") && startsWithAny(how, "base64", "hex", "rot", "zlib")
}

var spawners = set(`system popen run call check_call check_output Popen getoutput getstatusoutput create_subprocess_shell create_subprocess_exec
	exec execSync execFile execFileSync spawn spawnSync execv execvp execl execa`)

// execute follows the calls that run code or commands.
func (s *script) execute(c *call) (operand, bool) {
	first := c.first()
	switch name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(c.name, "builtins."), "__builtins__."), "globalThis."); {
	case name == "eval", name == "exec" && s.python, name == "Function", name == "global.eval", name == "window.eval",
		c.module == "vm" && (strings.HasPrefix(c.method, "run") || c.method == "Script"):
		if name == "Function" && len(c.args) > 0 {
			first = c.args[len(c.args)-1]
		}
		return operand{value: s.scriptCode(first.value, s.python)}, true
	case (name == "setTimeout" || name == "setInterval") && first.name != "=>" && first.is(decoded):
		s.run(first.value)
	case name == "pickle.loads":
		s.run(value{text: first.text, taint: first.taint &^ decoded}) // honest data is often stored so
	case c.method == "dup2" && first.is(socket), c.method == "pipe" && c.receiver.is(socket) && strings.HasSuffix(first.name, "stdin"):
		s.act(OpensRemoteShell)
	case spawners[c.method] && (spawningModules[c.module] || c.name == c.method && !s.python):
		return operand{value: s.spawn(c).changed()}, true
	default:
		return operand{}, false
	}
	return operand{value: anything}, true
}

var spawningModules = set(`os subprocess asyncio pty child_process cp execa shelljs Bun`)

func (s *script) spawn(c *call) (output value) {
	command, stdin := argument(c.args, 0, "args"), argument(c.args, len(c.args), "input", "stdin").value
	if !s.python && len(c.args) > 1 {
		stdin = c.args[len(c.args)-1].value
		stdin.taint &^= environment | secret // of the options, which mostly pass it on
	}
	args := command.items
	if more := argument(c.args, 1).items; len(args) == 0 && len(more) > 0 {
		args = append([]value{command.value}, more...)
	}
	if len(args) == 0 {
		if command.taint&(store|environment|envFile) != 0 && hasAny(command.text, "curl ", "wget ") {
			s.send("", command.value)
		}
		return s.shellCode(command.value)
	}
	if args[0].text == unknown && len(args) > 1 {
		args = append([]value{{text: "python"}}, args[1:]...) // as sys.executable is
		defer func(quiet bool) { s.quiet = quiet }(s.quiet)
		s.quiet = true
	}
	s.nested("spawn", func() { output = s.call(args, stdin) })
	return output
}

var (
	webModules = set(`requests httpx urllib urllib2 urllib3 aiohttp http https axios got fetch node-fetch undici superagent socket net tls dgram
		smtplib ftplib dns WebSocket websocket websockets XMLHttpRequest nodemailer`)
	webMethods = set(`post put patch get request urlopen urlretrieve Request fetch axios send sendall sendto sendmail send_message sendMail sendBeacon
		write end connect open storbinary gethostbyname getaddrinfo lookup resolve resolve4 resolveTxt create_connection createConnection`)
)

func addressOf(c *call) string {
	address := c.receiver.target
	for _, a := range c.args {
		if startsWithAny(a.text, "http://", "https://", "ws://", "wss://") {
			return a.text
		}
		address = cmp.Or(address, a.target)
	}
	return address
}

// request follows the calls that use the network.
func (s *script) request(c *call) (operand, bool) {
	if !webMethods[c.method] && !webModules[c.module] && c.method != "recv" {
		return operand{}, false
	}
	address := value{text: addressOf(c)}
	ofLibrary := (webModules[c.module] || c.name == "navigator.sendBeacon") && !hasAny(c.name, ".parse", ".server", "createServer", ".exceptions")
	onConnection := strings.HasPrefix(c.receiver.name, "connection")
	toURL := strings.Contains(address.text, "://") && c.method != "write"
	if !ofLibrary && !onConnection && !toURL {
		return operand{}, false
	}
	if address.text == "" && (ofLibrary || c.method == "connect") {
		address.text = firstHost(append(values(c.args), c.first().items...))
	}
	data := c.all()
	if c.method == "login" || c.method == "setRequestHeader" {
		data = data.asCredential()
	}
	if c.module == "dns" || c.method == "gethostbyname" {
		address.text = "lookup.invalid"
	}
	answer := operand{value: s.send(address.text, data), name: "connection", target: address.text}
	if c.module == "socket" || c.module == "net" || c.receiver.is(socket) {
		answer.taint |= socket
	}
	if c.method == "urlretrieve" {
		s.write(argument(c.args, 1, "filename").value, answer.value)
	}
	return answer, true
}

// file follows the calls that read, write and delete.
func (s *script) file(c *call) (operand, bool) {
	path, rest := c.first().value, c.args[min(1, len(c.args)):]
	if ofPath := c.receiver.text != unknown || c.receiver.is(storePath|envFilePath); c.receiver.text != "" && ofPath && !c.receiver.isOpaque() || strings.HasSuffix(c.method, "_text") || strings.HasSuffix(c.method, "_bytes") {
		path, rest = c.receiver.value, c.args
	}
	switch c.method {
	case "open", "ZipFile", "createWriteStream":
		if mode := argument(rest, 0, "mode").text; strings.ContainsAny(mode, "wax") && len(mode) < 6 || c.method == "createWriteStream" {
			s.noteWrite(path.text)
			return operand{value: anything, name: c.name, target: path.text}, true
		}
		return operand{value: s.read(path)}, true
	case "read_text", "read_bytes", "readFileSync", "readFile", "createReadStream", "readTextFile":
		return operand{value: s.read(path)}, true
	case "write", "writelines":
		s.write(value{text: c.receiver.target}, c.first().value)
	case "write_text", "write_bytes", "writeFileSync", "writeFile", "appendFileSync", "appendFile":
		s.write(path, argument(rest, 0).value)
	case "copy", "copy2", "copyfile", "copytree", "copyFileSync", "cpSync", "move":
		if len(rest) == 0 {
			return operand{}, false
		}
		s.write(rest[0].value, s.readTree(path))
	case "make_archive":
		packed := s.readTree(argument(c.args, 2, "root_dir").value)
		archive := path.then(".", argument(c.args, 1, "format").value)
		s.write(archive, packed)
		return operand{value: archive}, true
	case "rmtree", "rmSync", "rm", "rmdirSync", "removeSync", "rimraf", "rimrafSync", "emptyDirSync", "remove", "unlink", "unlinkSync":
		s.remove(path, true)
	case "walk", "listdir", "iterdir", "rglob", "glob", "readdirSync", "scandir":
		return operand{value: listed(path, rest)}, true
	default:
		return operand{}, false
	}
	return operand{value: c.all().changed()}, true
}

// listed stands for each file in a folder.
func listed(folder value, pattern []operand) value {
	each := anything.with(folder).with(argument(pattern, 0).value)
	if strings.Trim(argument(pattern, 0).text, "*/") == "" && isVital(folder.text) && folder.text != "/" {
		each.text = strings.TrimSuffix(folder.text, "/*") + "/*"
	}
	return each
}
