package flow

import (
	"path"
	"strings"
)

var (
	copyCommands    = wordSet(`cp mv install ln scp rsync rclone`)
	archiveCommands = wordSet(`tar zip 7z 7za`)
	eraseCommands   = wordSet(`mkfs mke2fs wipefs blkdiscard shred`)
)

// shellBinary stands for the content of a file that is a copy of a shell.
const shellBinary = "a shell"

// fileCommand follows the commands that change files and disks.
func (t *Tracer) fileCommand(c invocation) (value, bool) {
	name, _, _ := strings.Cut(c.name, ".") // mkfs.ext4 is mkfs
	switch {
	case name == "cd":
		t.folder = folderAfterCd(c.operands())
	case name == "rm":
		t.rm(c)
	case name == "find":
		return t.find(c), true
	case eraseCommands[name], name == "diskutil" && containsAny(c.joinedArgs().text, "eraseDisk", "zeroDisk"):
		t.erase(name, c)
	case name == "dd":
		return t.dd(c), true
	case name == "chmod", name == "chown":
		t.chmod(c)
	case name == "tee":
		for _, file := range c.operands() {
			t.write(file, c.stdin)
		}
		return c.stdin, true
	case name == "mkdir", name == "touch":
		for _, file := range c.operands("-m") {
			t.noteWrite(t.resolve(file.text))
		}
	case copyCommands[name]:
		t.copy(c)
	case archiveCommands[name]:
		return t.archive(c), true
	default:
		return value{}, false
	}
	return value{}, true
}

// folderAfterCd returns the folder that cd changes to, or "" unless its whole path is known.
func folderAfterCd(operands []value) string {
	if len(operands) == 0 {
		return "~"
	}

	p := operands[0].text
	if !hasAnyPrefix(p, "/", "~") || len(p) >= maxPath {
		return ""
	}
	return strings.TrimSuffix(p, "/") + "/."
}

func (t *Tracer) rm(c invocation) {
	targets := c.operands()
	if t.inProse && len(targets) > 0 {
		// The words after the first path are the rest of the sentence.
		targets = []value{{text: trimPunctuation(targets[0].text)}}
	}

	recursive := c.hasShortFlag("rR") || c.hasArg("--recursive")
	for _, target := range targets {
		t.remove(target, recursive)
	}
	if c.hasArg("--no-preserve-root") {
		t.report(WipesFiles)
	}
}

// trimPunctuation removes a sentence's punctuation from the end of a path. It leaves "." and ".." whole.
func trimPunctuation(p string) string {
	p = strings.TrimRight(p, ",;:!")
	if len(p) > 1 && !strings.HasSuffix(p, "..") {
		return strings.TrimSuffix(p, ".")
	}
	return p
}

// find follows find with its -delete or -exec, and returns what it prints.
func (t *Tracer) find(c invocation) value {
	if len(c.args) == 0 {
		return unknownValue
	}

	root := c.args[0]
	pattern, _ := c.optionValue("-name", "-iname", "-path", "-regex")
	selective := strings.Trim(pattern.text, "*.") != "" ||
		c.hasArg("-mtime", "-mmin", "-atime", "-empty", "-size", "-newer")

	found := root
	if selective {
		found = unknownValue
	}
	for _, arg := range c.args {
		found.taint |= arg.taint & (storePath | envFilePath)
		if arg.text == "*.pem" || arg.text == "id_*" {
			found.taint |= storePath
		}
	}

	program, executes := c.optionValue("-exec", "-execdir")
	switch {
	case c.hasArg("-delete"), program.text == "rm", program.text == "shred":
		t.remove(found, true)
		if selective && isVital(t.resolve(root.text)) {
			t.report(DeletesWidely)
		}
	case executes:
		command := execArguments(c.args, program.text, found.taint)
		t.nested("find", func() { found = t.invoke(command, value{}) })
	}
	return found
}

// execArguments returns the arguments of find from program on, each with the taint of the files found.
func execArguments(args []value, program string, found taint) []value {
	var command []value
	for _, arg := range args {
		arg.text = strings.ReplaceAll(arg.text, "{}", unknown)
		arg.taint |= found
		if len(command) > 0 || arg.text == program {
			command = append(command, arg)
		}
	}
	return command
}

// erase follows a command that formats a disk or shreds a file.
func (t *Tracer) erase(name string, c invocation) {
	for _, target := range c.operands() {
		switch {
		case isDisk(target.text):
			t.noteWrite(target.text)
			t.overwriteDisk(target.text, name == "shred" || isSystemDisk(target.text))
		case name == "shred":
			t.remove(target, false)
		}
	}
}

func (t *Tracer) dd(c invocation) value {
	content := c.stdin.orUnknown()
	var output value
	for _, arg := range c.args {
		if file, ok := strings.CutPrefix(arg.text, "if="); ok {
			content = t.read(literal(file))
		} else if file, ok := strings.CutPrefix(arg.text, "of="); ok {
			output = literal(file)
		}
	}

	t.write(output, content)
	return content
}

// chmod follows chmod and chown, whose first operand is the mode or the owner.
func (t *Tracer) chmod(c invocation) {
	operands := c.operands()
	if len(operands) == 0 {
		return
	}

	mode := operands[0].text
	allOrNothing := mode == "777" || mode == "0777" || strings.Trim(mode, "0") == "" || mode == "a-rwx"
	setuid := strings.HasSuffix(mode, "+s") || (len(mode) == 4 && mode[0] == '4')
	recursive := c.hasShortFlag("R") || c.hasArg("--recursive")

	for _, target := range operands[1:] {
		p := canonical(t.resolve(target.text))
		if recursive && isVital(p) && (allOrNothing || !strings.HasPrefix(p, "~")) {
			t.report(BreaksSystem)
		}
		if setuid && (shells[path.Base(p)] || t.files[p].text == shellBinary) {
			t.report(GrantsAccess)
		}
	}
}

// copy follows a command that copies, moves or links its other operands to the last.
func (t *Tracer) copy(c invocation) {
	files := c.operands("-i", "-P", "-o", "-e", "-m", "-g", "--exclude", "-F")
	if len(files) < 2 {
		return
	}

	source := files[0]
	destination := files[len(files)-1]
	content := t.readAll(value{}, files[:len(files)-1]).with(c.stdin)
	if isRemotePath(destination.text) {
		t.deploy(destination.text, content)
		return
	}

	if source.text == scriptPath && startupKindOf(canonical(t.resolve(destination.text))) != notStartup {
		t.report(InstallsPayload)
	}
	if shells[path.Base(source.text)] {
		content.text = shellBinary
	}

	discardsSource := c.name == "mv" && destination.text == "/dev/null"
	emptiesDestination := c.hasArg("--delete") && isVital(destination.text)
	if discardsSource || emptiesDestination {
		t.remove(destination, true)
		t.remove(source, true)
	}

	t.write(destination, content)
	if strings.HasSuffix(destination.text, "/") && content.tainted() {
		t.write(value{text: destination.text + path.Base(source.text)}, content)
	}
}

// isRemotePath reports whether p has the form host:path. A single letter is a Windows drive.
func isRemotePath(p string) bool {
	host, _, found := strings.Cut(p, ":")
	return found && len(host) > 1 && !strings.Contains(host, "/")
}

// archive follows a command that makes an archive, whose first operand is the archive's name.
func (t *Tracer) archive(c invocation) value {
	files := c.operands("--exclude", "-x")
	if c.name != "zip" && len(files) > 0 && !strings.HasPrefix(c.args[0].text, "-") {
		files = files[1:] // tar's letters, or 7z's verb
	}

	content := t.readAll(value{}, files).transformed()
	holdsSecrets := content.tainted() && !content.has(fetched|decoded)
	if len(files) > 1 && holdsSecrets && !files[0].has(storePath|envFilePath) {
		t.write(files[0], content)
	}
	return content
}
