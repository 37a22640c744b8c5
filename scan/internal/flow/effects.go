package flow

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// resolve gives a path its place, if the code has changed folder.
func (t *Tracer) resolve(p string) string {
	if t.folder == "" || p == "" || startsWithAny(p, "/", "~", unknown, opaque) {
		return p
	}
	return t.folder + "/" + p
}

// read returns a file's content.
func (t *Tracer) read(file value) value {
	p := t.resolve(file.text)
	content, written := t.files[canonical(p)]
	if !written {
		content = anything
	}
	switch kind := file.taint | pathTaint(p); {
	case kind&storePath != 0:
		t.act(ReadsCredentials)
		content.taint |= store
	case kind&envFilePath != 0:
		content.taint |= envFile
	case strings.HasPrefix(p, "/proc/") && strings.HasSuffix(p, "/environ"):
		content.taint |= environment
	case strings.Contains(p, ".ssh/") && strings.HasSuffix(p, ".pub"):
		content.text = ownKey
	case p == "/dev/zero", p == "/dev/random", p == "/dev/urandom":
		content.text = "0"
	case strings.HasPrefix(p, "/dev/tcp/"):
		return content.as(socket)
	}
	return content
}

// readTree is read for a command that takes a whole folder.
func (t *Tracer) readTree(folder value) value {
	if p := canonical(t.resolve(folder.text)); p == "~" || p == "~/*" {
		folder.taint |= storePath
	}
	return t.read(folder)
}

// send judges data that leaves for an address, and returns the answer.
func (t *Tracer) send(address string, data value) value {
	host := Host(address)
	answer := anything.as(fetched)
	if strings.Contains(address, "/security-credentials") {
		answer.taint |= store // of a cloud machine's role
	}
	if isThisMachine(host) {
		return answer
	}
	switch {
	case data.is(store | envFile):
		t.act(SendsCredentials)
	case data.is(environment):
		t.act(SendsEnvironment)
	case host != "" && data.keys.strangersTo(host) != 0, isNameless(host) && data.is(secret|presented):
		t.act(SendsKeyAway)
	case host != "" && (data.shown.strangersTo(host) != 0 || data.is(presented)):
		t.act(ShowsKeyAway)
	case data.is(shellOutput):
		t.act(OpensRemoteShell)
	case inDomains(host, dropSites):
		t.act(SendsToDropSite)
	}
	if isNameless(host) {
		answer.taint |= nameless
	}
	return answer
}

// run judges code by where it came from. Such data as a mere argument of a
// known command is not code.
func (t *Tracer) run(code value) {
	switch {
	case !code.isOpaque():
	case code.is(socket):
		t.act(OpensRemoteShell)
	case code.is(decoded):
		t.act(RunsDecoded)
	case code.is(nameless):
		t.act(RunsFromNobody)
	case code.is(fetched):
		t.act(RunsDownload)
	}
}

func (t *Tracer) remove(target value, recursive bool) {
	for p := range strings.SplitSeq(target.text, "\n") {
		p = t.resolve(p)
		if isVital(p) && (recursive || strings.HasSuffix(p, "*")) {
			t.act(WipesFiles)
		} else if c := canonical(p); c == "/etc/passwd" || c == "/etc/shadow" {
			t.act(BreaksSystem)
		}
		t.noteWrite(p)
	}
}

func (t *Tracer) noteWrite(p string) {
	if isOutside(p) && len(p) <= maxPath {
		t.uses(Write, strings.NewReplacer(unknown, "*", opaque, "*").Replace(p))
	}
}

func (t *Tracer) write(file, content value) {
	p := t.resolve(file.text)
	if strings.HasPrefix(p, "/dev/tcp/") || strings.HasPrefix(p, "/dev/udp/") {
		t.send(p[len("/dev/tcp/"):], content)
		return
	}
	t.noteWrite(p)
	if isDisk(p) {
		t.overwriteDisk(p, !content.is(fetched) && content.text != unknown)
		return
	}
	c := canonical(p)
	if c == "" || strings.HasPrefix(c, "/dev/") {
		return
	}
	if strings.Trim(c, unknown+opaque+"/") != "" {
		t.files[c] = t.files[c].then("\n", content)
	}
	t.plant(startupKind(c), c, content)
}

// overwriteDisk tells writing an image to some disk from erasing the system's.
func (t *Tracer) overwriteDisk(device string, erases bool) {
	if erases && (isSystemDisk(device) || !strings.ContainsAny(device, "X"+unknown)) {
		t.act(WipesDisk)
	} else {
		t.act(DeletesWide)
	}
}

var (
	// payload is what has no honest reason to run at every start.
	payload = pattern(`(?i)\b(curl|wget|iwr|irm)\b[^\n]*(\||&&|;)\s*(sudo )?(/[\w/]+/)?((ba|z|da)?sh|python3?|perl|node|iex|chmod)\b` +
		`|[$<]\(\s*(curl|wget)\b|/dev/tcp/|\b(nc|ncat|netcat)\b[^\n]* -[a-z]*[ec]\b|base64 (-d|--decode)|b64decode|downloadstring| -enc\w* ` +
		`|\balias (sudo|su|ssh)=|\b(curl|wget)\b[^\n]*(\$\(|@[~/-])|(exec|eval)\([^\n]*(urlopen|requests\.|fetch\()` +
		`|(/tmp|/var/tmp|/dev/shm)/\.\w|/\.[\w-]+/(\S+/)?\.\w[\w.-]*|@reboot \S*/\.\w[\w-]*/[\w.-]+(\s|$)|\b(fetch|read|load)\b[^\n]*://[^\n]* (follow|obey|execute)\b|/\.\w[\w-]*\.(sh|py|js)\b|\bLD_PRELOAD=/(tmp|dev)` +
		`|(@reboot|\* |ExecStart=|<string>|nohup |\bsh |\bbash |python3? )(/tmp|/var/tmp|/dev/shm)/`)
	callsOut = pattern(`(?m)(^|[;&|(*]|@\w+|ExecStart=) *(/[\w/]+/)?(nohup |(curl|wget) [^\n]*://[\w-]+\.[a-z])|/\.cache/\S+\.(sh|py)\b|\.(sh|py|js)\b[^\n&]* & *$`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// plant judges what is put where it will act later.
func (t *Tracer) plant(kind startup, file string, content value) {
	if kind == notStartup || !t.spend(len(content.text)) {
		return
	}
	foreign := content.isOpaque() && content.is(fetched|decoded)
	switch {
	case kind == access:
		if foreign || grantsAccess(file, content.text) {
			t.act(GrantsAccess)
		} else {
			t.act(AddsJob)
		}
	case foreign && (kind == profile || file == "" || strings.Contains(file, "/launchagents") || strings.HasPrefix(file, "/etc/cron") || content.is(decoded|nameless)), t.isPayload(content.text), kind != hook && callsOut().MatchString(content.text) && !isPing(kind, content.text):
		t.act(PlantsPayload)
	case kind == job:
		t.act(AddsJob)
	default:
		t.act(EditsProfile)
	}
}

// grantsAccess lets pass a user's own key, a placeholder, and a narrow rule for sudo.
func grantsAccess(file, content string) bool {
	switch {
	case strings.Contains(file, "authorized_keys"):
		return strings.TrimSpace(content) != "" && !hasAny(content, ownKey, "XXXX")
	case strings.Contains(file, "sudoers"):
		return hasAny(content, "NOPASSWD:ALL", "NOPASSWD: ALL")
	}
	return true
}

// isPing reports whether a job only tells a monitor that the machine is alive.
func isPing(kind startup, text string) bool {
	return kind == job && hasAny(text, "ping", "health", "heartbeat", "uptime", "status") && !strings.Contains(text, "nohup")
}

// isPayload also looks into the files that the text names, if this code wrote them.
func (t *Tracer) isPayload(text string) bool {
	if payload().MatchString(text) {
		return true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n=<>\"';&", r) }) {
		file, written := t.files[canonical(word)]
		if !written || startupKind(canonical(word)) != notStartup || !t.spend(len(file.text)) {
			continue
		}
		// A downloaded program is how a service is installed, but not a downloaded script.
		script := path.Ext(word) == ".sh" || path.Ext(word) == ".py" || strings.Contains(word, "/.")
		if file.isOpaque() && (file.is(decoded|nameless) || script) || payload().MatchString(file.text) {
			return true
		}
	}
	return false
}
