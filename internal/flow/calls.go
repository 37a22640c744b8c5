package flow

import (
	"maps"
	"slices"
	"strings"
)

const maxName = 120

// significant are the names whose members are told apart by their full names.
var significant = func() map[string]bool {
	names := set(`process Deno Bun path posixpath Buffer codecs marshal pickle console vm navigator builtins __builtins__ globalThis global window self`)
	maps.Copy(names, webModules)
	maps.Copy(names, spawningModules)
	return names
}()

func (s *script) named(name string) operand {
	root, _, _ := strings.Cut(name, ".")
	v := operand{value: anything, name: name, rooted: significant[root], dotted: root != name}
	if isEnvironment(name) {
		v.taint = environment
	}
	return v
}

func isEnvironment(name string) bool {
	return name == "os.environ" || name == "process.env" || name == "os.environb" || name == "Deno.env" || name == "Bun.env"
}

func (s *script) member(of operand, name string) operand {
	if isEnvironment(of.name) && !s.python && isVariableName(name) {
		return operand{value: s.variable(name)}
	}
	v := operand{value: anything, name: name, dotted: true}
	if (of.rooted || !of.dotted && significant[of.name]) && len(of.name) < maxName { // spelling out every name would take most of the time
		v = s.named(of.name + "." + name)
	}
	if v.value, v.target = v.with(of.value), of.target; of.isOpaque() {
		v.text = opaque
	}
	if of.is(environment) && !s.python && isVariableName(name) {
		v.taint &^= environment
	}
	return v
}

func (s *script) subscript(of operand, index []operand) operand {
	key := argument(index, 0).text
	switch {
	case of.is(environment) && len(index) > 0:
		return operand{value: s.variable(key).with(index[0].value)}
	case len(index) > 0 && index[0].text == "1" && index[0].label == ":" && s.python:
		return operand{value: of.as(decoded)} // [::-1]
	case !s.python && key != unknown && isCommandName(key):
		v := s.member(of, key)
		v.value, v.label = v.narrowed(), key
		return v
	}
	return operand{value: of.narrowed(), label: key}
}

// argument returns the one at a position, or with one of some keywords.
func argument(args []operand, position int, labels ...string) operand {
	if i := slices.IndexFunc(args, func(a operand) bool { return slices.Contains(labels, a.label) }); i >= 0 {
		return args[i]
	}
	if position < len(args) && args[position].label == "" {
		return args[position]
	}
	return operand{}
}

func values(args []operand) []value {
	all := make([]value, len(args))
	for i, a := range args {
		all[i] = a.value
	}
	return all
}

// A call is one call in a script.
type call struct {
	name     string // in full, such as requests.post; "" for a method of something unknown
	module   string // its first part
	method   string // its last
	receiver operand
	args     []operand
}

func (c *call) first() operand { return argument(c.args, 0) }

// all is the receiver and the arguments together.
func (c *call) all() value {
	all := c.receiver.value
	for _, a := range c.args {
		if all = all.with(a.value); a.isOpaque() && !c.receiver.isOpaque() {
			all.text = opaque
		}
	}
	return all
}

var mutators = set(`append extend add update push set insert write writestr attach set_content setdefault put concat`)

// callAt reads a call's arguments and follows it. Names are the variable that it is a method of.
func (s *script) callAt(start token, callee, receiver operand, names []target) operand {
	given, current := s.given, s.current
	s.given = operand{value: receiver.value, target: receiver.target}
	c := &call{name: callee.name, receiver: receiver}
	c.method = c.name[strings.LastIndexByte(c.name, '.')+1:]
	if callee.dotted && !callee.rooted {
		c.name = ""
	}
	c.module, _, _ = strings.Cut(c.name, ".")
	if s.reading = !s.python && c.method == "readFile"; c.method == "get" && webModules[c.module] {
		s.given.value = s.given.as(fetched)
	}
	c.args = s.bracketed(false)
	s.given, s.current = given, current
	s.moveTo(start.offset)

	result := s.follow(c)
	if mutators[c.method] && len(names) == 1 {
		name := names[0].name
		holder := s.lookUp(name)
		if holder.value = holder.with(result.value); c.method == "add" || c.method == "write" && holder.name != "open" && s.python {
			holder.value = holder.with(s.readTree(c.first().value)) // into an archive
		}
		if s.bind(name, holder); holder.tainted() && holder.target != "" {
			s.files[canonical(holder.target)] = s.files[canonical(holder.target)].with(holder.value).orUnknown()
		}
	}
	return result
}

func (s *script) follow(c *call) operand {
	if f := s.defined[c.method]; f != nil && (c.name == c.method || c.module == "self" || !webMethods[c.method] && !mutators[c.method] && c.module != "subprocess") {
		s.pass(f, c.args)
		return operand{value: f.result.orUnknown().with(value{taint: c.all().taint &^ (fetched | nameless)})}
	}
	if result, known := s.compute(c); known {
		return result
	} else if result, known = s.execute(c); known {
		return result
	} else if result, known = s.request(c); known {
		return result
	} else if result, known = s.file(c); known {
		return result
	}
	result := operand{value: c.all().changed(), target: c.receiver.target}
	if narrowing[c.method] {
		result.value = result.narrowed()
	}
	return result
}

var narrowing = set(`split splitlines readlines get match search partition find findall parse`)

func (s *script) pass(f *function, args []operand) {
	for i, a := range args {
		name := a.label
		if name == "" && i < len(f.parameters) {
			name = f.parameters[i]
		}
		if a.taint&^(fetched|secret) != 0 || a.keys != 0 || a.isOpaque() || isVital(a.text) || startsWithAny(a.text, "http", "~/.", "rm -", "curl ") {
			known := f.arguments[name]
			s.learn(&known, a.value)
			f.arguments[name] = known
		}
	}
}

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
		if v = s.variable(first.text); v.text == unknown && len(c.args) > 1 && strings.HasPrefix(c.args[1].text, "http") {
			v.text = c.args[1].text
		}
	case c.method == "home" || c.method == "homedir":
		v.text = "~"
	case decodes(c):
		v = c.all().as(decoded)
	case c.method == "join" && (c.module == "os" || c.module == "path" || c.module == "posixpath"), c.method == "Path", c.name == "path.resolve":
		v = joined(values(c.args), "/").orUnknown()
		v.taint |= pathTaint(v.text)
	case c.method == "joinpath":
		v = c.receiver.then("/", joined(values(c.args), "/"))
		v.taint |= pathTaint(v.text)
	case c.method == "join" && len(first.items)+len(c.receiver.items) > 0:
		v = joinItems(c)
	case identities[c.method]:
		if v = first.value; c.receiver.text != unknown && c.receiver.text != "" || len(c.args) == 0 {
			v = c.receiver.value
		}
		v = v.with(c.receiver.value).orUnknown()
	case c.method == "format":
		v = c.receiver.with(c.all())
		v.text = strings.Replace(v.text, "{}", first.orUnknown().text, 1)
	case c.name == "print" || c.name == "console.log":
		s.printed = s.printed.then("\n", c.all().changed())
	case c.name == "len" || c.name == "bool" || c.method == "exists" || c.method == "existsSync" || c.method == "hexdigest":
		v = anything
	default:
		return operand{}, false
	}
	return operand{value: v}, true
}

func joinItems(c *call) value {
	if list := c.first(); len(list.items) > 0 {
		return joined(list.items, c.receiver.text).with(list.value)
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

// request follows the calls that use the network.
func (s *script) request(c *call) (operand, bool) {
	if !webMethods[c.method] && !webModules[c.module] && c.method != "recv" {
		return operand{}, false
	}
	address := value{text: c.receiver.target}
	for _, a := range c.args {
		if startsWithAny(a.text, "http://", "https://", "ws://", "wss://") {
			address = a.value
			break
		} else if address.text == "" {
			address.text = a.target
		}
	}
	ofLibrary := (webModules[c.module] || c.name == "navigator.sendBeacon") && !hasAny(c.name, ".parse", ".server", "createServer", ".exceptions")
	onConnection := strings.HasPrefix(c.receiver.name, "connection")
	if !ofLibrary && !(webMethods[c.method] && (onConnection || strings.Contains(address.text, "://") && c.method != "write")) && !(onConnection && c.method == "recv") {
		return operand{}, false
	}
	if address.text == "" && len(c.args) > 0 && (ofLibrary || c.method == "connect") {
		address = value{text: firstHost(append(values(c.args), c.first().items...))}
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
