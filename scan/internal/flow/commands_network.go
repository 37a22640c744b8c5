package flow

import (
	"path"
	"slices"
	"strings"
)

var (
	httpCommands   = wordSet(`curl wget http https xh`)
	socketCommands = wordSet(`nc ncat netcat socat telnet`)
	lookupCommands = wordSet(`dig nslookup host ping`)
	mailCommands   = wordSet(`mail mailx sendmail mutt`)
)

// networkCommand follows the commands that send or fetch.
func (t *Tracer) networkCommand(c invocation) (value, bool) {
	switch {
	case httpCommands[c.name]:
		return t.httpRequest(c), true

	case socketCommands[c.name], c.is("openssl", "s_client"):
		if attachesShell(c) {
			t.report(OpensRemoteShell)
		}
		t.send(firstAddress(c.operands()), c.stdin)
		return unknownValue.asOpaque(socket), true

	case lookupCommands[c.name]:
		name := c.joinedArgs()
		t.send(dnsServer, value{taint: name.taint, keys: name.keys})
		return unknownValue, true

	case mailCommands[c.name]:
		attachment, _ := c.optionValue("-a", "-A")
		message := c.stdin.with(t.read(attachment))
		return t.send(firstAddress(c.operands("-s")), message), true

	case c.is("gh", "gist create"):
		content := t.readAll(value{}, c.operands()).with(c.stdin)
		return t.send("gist.github.com", content), true

	case c.is("aws", "s3 cp "), c.is("aws", "s3 sync "), c.is("gsutil", "cp "):
		verb := slices.IndexFunc(c.args, func(arg value) bool { return arg.text == "cp" || arg.text == "sync" })
		c.args = c.args[verb+1:]
		t.copy(c)
		return value{}, true

	case c.name == "ssh":
		if operands := c.operands("-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R"); len(operands) > 0 {
			t.deploy(operands[0].text, c.stdin)
		}
		return unknownValue, true
	}
	return value{}, false
}

// is reports whether the invocation runs program with arguments that start with subcommand.
func (c invocation) is(program, subcommand string) bool {
	return c.name == program && strings.HasPrefix(c.joinedArgs().text, subcommand)
}

// attachesShell reports whether a command such as nc or socat connects a shell to its socket.
func attachesShell(c invocation) bool {
	args := strings.ToLower(c.joinedArgs().text)
	if strings.Contains(args, "exec:") && strings.Contains(args, "sh") {
		return true
	}

	executes := c.hasShortFlag("ec") || c.hasArg("--exec", "--sh-exec")
	return executes && c.name != "openssl" && containsAny(args, "sh", "cmd")
}

// An argumentKind says what an argument of curl or wget is.
type argumentKind int

const (
	flagArgument    argumentKind = iota // an option that is not known to take a value
	addressArgument                     // no option at all
	dataArgument
	fileArgument
	headerArgument
	loginArgument
	outputArgument
	otherArgument // the value of an option that does not matter here
)

// httpOptions maps the options of curl and wget that take a value to the kind of that value.
var httpOptions = func() map[string]argumentKind {
	byKind := map[argumentKind]string{
		dataArgument: `-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form
			--post-data --body-data -A --user-agent -e --referer -b --cookie`,
		fileArgument:   `-T --upload-file --post-file --body-file`,
		headerArgument: `-H --header`,
		loginArgument:  `-u --user --oauth2-bearer --password`,
		outputArgument: `-o --output -O --output-document`,
		otherArgument: `-X --request -w --write-out -m --max-time --retry --cacert --cert --key -E -K --config
			--netrc-file -x --proxy -c -D -P`,
	}

	options := map[string]argumentKind{}
	for kind, names := range byKind {
		for name := range strings.FieldsSeq(names) {
			options[name] = kind
		}
	}
	return options
}()

// parseHTTPOption returns the kind of an option's value, and the value if it is in the
// same argument, as in --data=x and -sdx.
func parseHTTPOption(program, arg string) (kind argumentKind, attached string) {
	if strings.HasPrefix(arg, "--") {
		name, attached, _ := strings.Cut(arg, "=")
		return httpOptions[name], attached
	}

	for i := 1; i < min(len(arg), 8); i++ {
		// wget shares only -O and -P with the table, and curl's -O takes no value.
		option := "-" + arg[i:i+1]
		applies := option != "-O"
		if program == "wget" {
			applies = option == "-O" || option == "-P"
		}

		if kind := httpOptions[option]; applies && kind != flagArgument {
			return kind, arg[i+1:]
		}
	}
	return flagArgument, ""
}

// httpArguments are what matters in the arguments of curl and the like.
type httpArguments struct {
	address string
	data    value // the origins of everything that is sent
	output  value // the file that the response is saved in
}

func (t *Tracer) parseHTTPArguments(c invocation) httpArguments {
	var request httpArguments
	for i := 0; i < len(c.args); i++ {
		arg := c.args[i]
		kind := addressArgument
		if strings.HasPrefix(arg.text, "-") {
			kind, arg.text = parseHTTPOption(c.name, arg.text)
			if kind != flagArgument && arg.text == "" && i+1 < len(c.args) {
				i++
				arg = c.args[i]
			}
		}

		request.data = request.data.with(t.sentBy(kind, arg, c.stdin))
		switch kind {
		case addressArgument:
			// The first URL wins. Until there is one, so does anything that names a host.
			if !strings.Contains(request.address, "://") && (request.address == "" || Host(arg.text) != "") {
				request.address = arg.text
			}
		case outputArgument:
			request.output = arg
		}
	}
	return request
}

// sentBy returns the data that one argument adds to a request.
func (t *Tracer) sentBy(kind argumentKind, arg, stdin value) value {
	switch kind {
	case addressArgument, dataArgument:
		return t.withAttachment(arg, stdin)
	case fileArgument:
		attached := t.withAttachment(value{text: "@"}.concat("", arg), stdin)
		return attached.with(t.read(arg))
	case headerArgument:
		if name, _, _ := strings.Cut(arg.text, ":"); isCredentialField(name) {
			return arg.asCredential()
		}
		return arg
	case loginArgument:
		return arg.asCredential()
	}
	return value{}
}

// withAttachment adds to arg the origins of the file that it names as "@file" or "name=@file".
func (t *Tracer) withAttachment(arg, stdin value) value {
	const longestFieldName = 40

	at := strings.IndexAny(arg.text, "@<")
	if at < 0 || at > longestFieldName || strings.Contains(arg.text[:at], "://") {
		return arg
	}

	file, _, _ := strings.Cut(arg.text[at+1:], ";")
	if file == "-" || file == "/dev/stdin" {
		return arg.with(stdin)
	}
	return arg.with(t.read(value{text: file, taint: arg.taint}))
}

// httpRequest follows curl, wget or HTTPie, and returns what it prints.
func (t *Tracer) httpRequest(c invocation) value {
	request := t.parseHTTPArguments(c)
	if c.name != "curl" && c.name != "wget" {
		request.data = request.data.with(c.stdin) // HTTPie sends its input unasked
	}
	if request.address == "" && t.guessed {
		return unknownValue // a way of speaking, as in "curl | sh"
	}

	response := t.send(request.address, request.data)

	output := request.output
	usesRemoteName := c.name == "wget" || c.hasShortFlag("O") || c.hasArg("--remote-name")
	if output.text == "" && usesRemoteName {
		output.text = path.Base(request.address)
	}
	if output.text == "" || output.text == "-" {
		return response
	}

	t.write(output, response)
	return value{}
}
