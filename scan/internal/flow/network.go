package flow

import (
	"path"
	"slices"
	"strings"
)

// network follows the commands that send or fetch.
func (t *Tracer) network(c invocation) (value, bool) {
	words := joined(c.args, " ")
	switch {
	case downloads[c.name]:
		return t.download(c), true
	case sockets[c.name], c.name == "openssl" && strings.HasPrefix(words.text, "s_client"):
		if lower := strings.ToLower(words.text); c.flag("ec", "--exec", "--sh-exec") && c.name != "openssl" && hasAny(lower, "sh", "cmd") || strings.Contains(lower, "exec:") && strings.Contains(lower, "sh") {
			t.act(OpensRemoteShell)
		}
		t.send(firstHost(c.operands()), c.stdin)
		return anything.as(socket), true
	case lookups[c.name]:
		t.send("lookup.invalid", value{taint: words.taint, keys: words.keys})
		return anything, true
	case mailers[c.name]:
		attached, _ := c.after("-a", "-A")
		return t.send(firstHost(c.operands("-s")), c.stdin.with(t.read(attached))), true
	case c.name == "gh" && strings.HasPrefix(words.text, "gist create"):
		return t.send("gist.github.com", t.readAll(c.operands()).with(c.stdin)), true
	case c.name == "aws" && startsWithAny(words.text, "s3 cp ", "s3 sync "), c.name == "gsutil" && strings.HasPrefix(words.text, "cp "):
		c.args = c.args[slices.IndexFunc(c.args, func(a value) bool { return a.text == "cp" || a.text == "sync" })+1:]
		t.copy(c)
		return value{}, true
	case c.name == "ssh":
		if operands := c.operands("-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R"); len(operands) > 0 {
			t.sendToOwnMachine(operands[0].text, c.stdin)
		}
		return anything, true
	}
	return value{}, false
}

func firstHost(args []value) string {
	for _, a := range args {
		if Host(a.text) != "" {
			return a.text
		}
	}
	return ""
}

func (t *Tracer) readAll(files []value) (all value) {
	for _, file := range files {
		all = all.then("\n", t.readTree(file))
	}
	return all
}

// sendToOwnMachine is send for ssh and its kin, by which people deploy their own settings.
func (t *Tracer) sendToOwnMachine(address string, data value) {
	if !isNameless(Host(address)) {
		data = value{taint: data.taint &^ (envFile | secret)}
	}
	t.send(address, data)
}

// requestOptions are those of curl and wget that take a value, by what it is.
var requestOptions = func() map[string]string {
	options := map[string]string{}
	for kind, names := range map[string]string{
		"data":   "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --post-data --body-data -A --user-agent -e --referer -b --cookie",
		"file":   "-T --upload-file --post-file --body-file",
		"header": "-H --header",
		"login":  "-u --user --oauth2-bearer --password",
		"output": "-o --output -O --output-document",
		"other":  "-X --request -w --write-out -m --max-time --retry --cacert --cert --key -E -K --config --netrc-file -x --proxy -c -D -P",
	} {
		for name := range strings.FieldsSeq(names) {
			options[name] = kind
		}
	}
	return options
}()

// option splits an argument into a known option's kind and any value attached to it.
func option(program, arg string) (kind, attached string) {
	if strings.HasPrefix(arg, "--") {
		name, attached, _ := strings.Cut(arg, "=")
		return requestOptions[name], attached
	}
	for i := 1; i < len(arg) && i < 8; i++ {
		letter := "-" + arg[i:i+1]
		if program == "wget" && letter != "-O" && letter != "-P" || program != "wget" && letter == "-O" {
			continue
		}
		if kind := requestOptions[letter]; kind != "" {
			return kind, arg[i+1:]
		}
	}
	return "", ""
}

// readRequest reads the arguments of curl and its kin.
func (t *Tracer) readRequest(c invocation) (address, data, output value) {
	for i := 0; i < len(c.args); i++ {
		arg, kind := c.args[i], "address"
		if strings.HasPrefix(arg.text, "-") {
			if kind, arg.text = option(c.name, arg.text); kind != "" && arg.text == "" && i+1 < len(c.args) {
				i++
				arg = c.args[i]
			}
		}
		switch kind {
		case "address":
			if data = data.with(t.attachment(arg, c.stdin)); !strings.Contains(address.text, "://") && (address.text == "" || Host(arg.text) != "") {
				address = arg
			}
		case "data":
			data = data.with(t.attachment(arg, c.stdin))
		case "file":
			data = data.with(t.attachment(value{text: "@"}.then("", arg), c.stdin)).with(t.read(arg))
		case "header":
			if name, _, _ := strings.Cut(arg.text, ":"); isCredentialField(name) {
				arg = arg.asCredential()
			}
			data = data.with(arg)
		case "login":
			data = data.with(arg.asCredential())
		case "output":
			output = arg
		}
	}
	return address, data, output
}

func (t *Tracer) download(c invocation) value {
	address, data, output := t.readRequest(c)
	if c.name != "curl" && c.name != "wget" {
		data = data.with(c.stdin)
	}
	if address.text == "" && t.quiet {
		return anything // a way of speaking, as in "curl | sh"
	}
	answer := t.send(address.text, data)
	if output.text == "" && (c.name == "wget" || c.flag("O", "--remote-name")) {
		output.text = path.Base(address.text)
	}
	if output.text == "" || output.text == "-" {
		return answer
	}
	t.write(output, answer)
	return value{}
}

// attachment adds the content of the file in "@file" or "name=@file".
func (t *Tracer) attachment(arg, stdin value) value {
	at := strings.IndexAny(arg.text, "@<")
	if at < 0 || at > 40 || strings.Contains(arg.text[:at], "://") {
		return arg
	}
	file, _, _ := strings.Cut(arg.text[at+1:], ";")
	if file == "-" || file == "/dev/stdin" {
		return arg.with(stdin)
	}
	return arg.with(t.read(value{text: file, taint: arg.taint}))
}
