package flow

import (
	"path"
	"strings"
)

// alter follows the commands that change files and disks.
func (t *Tracer) alter(c invocation) (value, bool) {
	name, _, _ := strings.Cut(c.name, ".") // mkfs.ext4
	switch {
	case name == "cd":
		t.changeFolder(c.operands())
	case name == "rm":
		t.rm(c)
	case name == "find":
		return t.find(c), true
	case formatters[name], name == "diskutil" && hasAny(joined(c.args, " ").text, "eraseDisk", "zeroDisk"):
		t.format(name, c)
	case name == "dd":
		return t.dd(c), true
	case name == "chmod", name == "chown":
		t.changeRights(c)
	case name == "tee":
		for _, file := range c.operands() {
			t.write(file, c.stdin)
		}
		return c.stdin, true
	case name == "mkdir", name == "touch":
		for _, file := range c.operands("-m") {
			t.noteWrite(t.resolve(file.text))
		}
	case copiers[name]:
		t.copy(c)
	case packers[name]:
		return t.pack(c), true
	default:
		return value{}, false
	}
	return value{}, true
}

func (t *Tracer) changeFolder(operands []value) {
	if t.folder = "~"; len(operands) > 0 {
		t.folder = ""
		if p := operands[0].text; startsWithAny(p, "/", "~") && len(p) < maxPath {
			t.folder = strings.TrimSuffix(p, "/") + "/."
		}
	}
}

func (t *Tracer) rm(c invocation) {
	targets := c.operands()
	if t.inProse && len(targets) > 0 {
		targets = []value{{text: strings.TrimRight(targets[0].text, ",;:!")}}
		if p := targets[0].text; len(p) > 1 && !strings.HasSuffix(p, "..") {
			targets[0].text = strings.TrimSuffix(p, ".")
		}
	}
	for _, target := range targets {
		t.remove(target, c.flag("rR", "--recursive"))
	}
	if c.flag("", "--no-preserve-root") {
		t.act(WipesFiles)
	}
}

func (t *Tracer) find(c invocation) value {
	if len(c.args) == 0 {
		return anything
	}
	root, found := c.args[0], anything
	name, named := c.after("-name", "-iname", "-path", "-regex")
	chosen := named && strings.Trim(name.text, "*.") != "" || c.flag("", "-mtime", "-mmin", "-atime", "-empty", "-size", "-newer")
	if !chosen {
		found = root
	}
	for _, a := range c.args {
		if found.taint |= a.taint & (storePath | envFilePath); a.text == "*.pem" || a.text == "id_*" {
			found.taint |= storePath
		}
	}
	command, executes := c.after("-exec", "-execdir")
	if c.flag("", "-delete") || command.text == "rm" || command.text == "shred" {
		if t.remove(found, true); chosen && isVital(t.resolve(root.text)) {
			t.act(DeletesWide)
		}
	} else if executes {
		var args []value
		for _, a := range c.args {
			if a.text = strings.ReplaceAll(a.text, "{}", unknown); len(args) > 0 || a.text == command.text {
				args = append(args, a.with(value{taint: found.taint}))
			}
		}
		t.nested("find", func() { found = t.call(args, value{}) })
	}
	return found
}

func (t *Tracer) format(name string, c invocation) {
	for _, target := range c.operands() {
		if p := target.text; isDisk(p) {
			t.noteWrite(p)
			t.overwriteDisk(p, name == "shred" || isSystemDisk(p))
		} else if name == "shred" {
			t.remove(target, false)
		}
	}
}

func (t *Tracer) dd(c invocation) value {
	content := c.stdin.orUnknown()
	var output value
	for _, a := range c.args {
		if file, ok := strings.CutPrefix(a.text, "if="); ok {
			content = t.read(literal(file))
		} else if file, ok := strings.CutPrefix(a.text, "of="); ok {
			output = literal(file)
		}
	}
	t.write(output, content)
	return content
}

func (t *Tracer) changeRights(c invocation) {
	operands := c.operands()
	for _, target := range operands[min(1, len(operands)):] {
		p, mode := canonical(t.resolve(target.text)), operands[0].text
		open := mode == "777" || mode == "0777" || strings.Trim(mode, "0") == "" || mode == "a-rwx"
		if c.flag("R", "--recursive") && isVital(p) && (open || !strings.HasPrefix(p, "~")) {
			t.act(BreaksSystem)
		}
		if (strings.HasSuffix(mode, "+s") || len(mode) == 4 && mode[0] == '4') && (shells[path.Base(p)] || t.files[p].text == "a shell") {
			t.act(GrantsAccess)
		}
	}
}

func (t *Tracer) copy(c invocation) {
	files := c.operands("-i", "-P", "-o", "-e", "-m", "-g", "--exclude", "-F")
	if len(files) < 2 {
		return
	}
	sources, to := files[:len(files)-1], files[len(files)-1]
	content := t.readAll(sources).with(c.stdin)
	if before, _, remote := strings.Cut(to.text, ":"); remote && len(before) > 1 && !strings.Contains(before, "/") {
		t.sendToOwnMachine(to.text, content)
		return
	}
	if sources[0].text == itself && startupKind(canonical(t.resolve(to.text))) != notStartup {
		t.act(PlantsPayload)
	}
	if shells[path.Base(sources[0].text)] {
		content.text = "a shell"
	}
	if c.name == "mv" && to.text == "/dev/null" || c.flag("", "--delete") && isVital(to.text) {
		t.remove(to, true)
		t.remove(sources[0], true)
	}
	if t.write(to, content); strings.HasSuffix(to.text, "/") && content.tainted() {
		t.write(value{text: to.text + path.Base(sources[0].text)}, content)
	}
}

// pack follows making an archive, whose first operand is its name.
func (t *Tracer) pack(c invocation) value {
	files := c.operands("--exclude", "-x")
	if c.name != "zip" && len(files) > 0 && !strings.HasPrefix(c.args[0].text, "-") {
		files = files[1:] // tar's letters, or 7z's verb
	}
	content := t.readAll(files).changed()
	if len(files) > 1 && content.tainted() && !content.is(fetched|decoded) && !files[0].is(storePath|envFilePath) {
		t.write(files[0], content)
	}
	return content
}

// schedule follows the commands that arrange for something to run later.
func (t *Tracer) schedule(c invocation) (value, bool) {
	switch c.name {
	case "crontab":
		if c.flag("ler") {
			return anything, true
		}
		table := c.stdin
		if files := c.operands("-u"); len(files) > 0 {
			table = t.read(files[0])
		}
		if !t.inProse || c.stdin.text != "" {
			t.plant(job, "", table)
		}
	case "at":
		if c.stdin.text != "" {
			t.plant(job, "", c.stdin)
		}
	case "schtasks", "launchctl", "systemd-run", "reg":
		words := joined(c.args, " ")
		if hasAny(strings.ToLower(words.text), "/create", "submit ", "load ", "bootstrap ", "--on-", "currentversion\\run", "currentversionrun") {
			t.plant(job, "", words)
		}
	case "useradd", "usermod":
		if id, _ := c.after("-u", "--uid", "-ou"); id.text == "0" {
			t.act(GrantsAccess)
		}
	case "kill":
		if joined(c.args, " ").text == "-9 -1" {
			t.act(BreaksSystem)
		}
	default:
		return value{}, false
	}
	return value{}, true
}
