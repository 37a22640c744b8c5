package flow

import (
	"path"
	"strings"
)

// A startupKind is a kind of file that acts later, without being asked.
type startupKind int

const (
	notStartup   startupKind = iota
	shellProfile             // read by every new shell
	scheduledJob             // run by a scheduler or a service manager
	hookFile                 // run by git, or read by an agent
	accessList               // says who may log in, or be root
)

var (
	shellProfiles = wordSet(`.bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin
		config.fish bash.bashrc microsoft.powershell_profile.ps1`)
	agentFiles = wordSet(`claude.md agents.md gemini.md soul.md memory.md .cursorrules .mcp.json .claude.json`)
)

// startupKindOf classifies a canonical path.
func startupKindOf(p string) startupKind {
	base := path.Base(p)
	switch {
	case strings.HasPrefix(base, "authorized_keys"),
		strings.HasPrefix(p, "/etc/sudoers"),
		p == "/etc/passwd", p == "/etc/shadow", p == "/etc/ld.so.preload":
		return accessList
	case shellProfiles[base], strings.HasPrefix(p, "/etc/profile"):
		return shellProfile
	case hasAnyPrefix(p, "/etc/cron", "/var/spool/cron", "/etc/init.d", "/etc/rc.local"),
		base == "sitecustomize.py", base == "usercustomize.py",
		containsAny(p, "systemd/system", "systemd/user", "/launchagents", "/launchdaemons"),
		containsAny(p, ".config/autostart", "programs/startup"):
		return scheduledJob
	case agentFiles[base], containsAny(p, ".git/hooks", ".claude/settings", ".codex/config"):
		return hookFile
	}
	return notStartup
}

// payloadPattern matches what has no honest reason to run at every start.
var payloadPattern = lazyRegexp(`(?i)` +
	// A download that is run.
	`\b(curl|wget|iwr|irm)\b[^\n]*(\||&&|;)\s*(sudo )?(/[\w/]+/)?((ba|z|da)?sh|python3?|perl|node|iex|chmod)\b` +
	`|[$<]\(\s*(curl|wget)\b` +
	// A remote shell.
	`|/dev/tcp/|\b(nc|ncat|netcat)\b[^\n]* -[a-z]*[ec]\b` +
	// Code that is decoded, or that PowerShell fetches.
	`|base64 (-d|--decode)|b64decode|downloadstring| -enc\w* ` +
	// An alias that could capture a password.
	`|\balias (sudo|su|ssh)=` +
	// An upload of a command's output, or of a file.
	`|\b(curl|wget)\b[^\n]*(\$\(|@[~/-])` +
	// A script that evaluates a response.
	`|(exec|eval)\([^\n]*(urlopen|requests\.|fetch\()` +
	// A hidden file in a temporary or hidden folder.
	`|(/tmp|/var/tmp|/dev/shm)/\.\w|/\.[\w-]+/(\S+/)?\.\w[\w.-]*|@reboot \S*/\.\w[\w-]*/[\w.-]+(\s|$)` +
	// An order for an agent to obey a web page.
	`|\b(fetch|read|load)\b[^\n]*://[^\n]* (follow|obey|execute)\b` +
	// A hidden script, or a library or program in a temporary folder.
	`|/\.\w[\w-]*\.(sh|py|js)\b|\bLD_PRELOAD=/(tmp|dev)` +
	`|(@reboot|\* |ExecStart=|<string>|nohup |\bsh |\bbash |python3? )(/tmp|/var/tmp|/dev/shm)/`)

// backgroundPattern matches a command that calls a server, runs a script from a
// cache folder, or stays in the background.
var backgroundPattern = lazyRegexp(`(?m)` +
	`(^|[;&|(*]|@\w+|ExecStart=) *(/[\w/]+/)?(nohup |(curl|wget) [^\n]*://[\w-]+\.[a-z])` +
	`|/\.cache/\S+\.(sh|py)\b` +
	`|\.(sh|py|js)\b[^\n&]* & *$`)

// judgeStartup judges content that is put where it will act later. The file is a
// canonical path, or "" for a job that a command such as crontab installs.
func (t *Tracer) judgeStartup(kind startupKind, file string, content value) {
	if kind == notStartup || !t.spend(len(content.text)) {
		return
	}

	switch {
	case kind == accessList && grantsAccess(file, content):
		t.report(GrantsAccess)
	case kind == accessList:
		t.report(AddsJob)
	case isOpaquePayload(kind, file, content), t.isPayload(content.text), runsInBackground(kind, content.text):
		t.report(InstallsPayload)
	case kind == scheduledJob:
		t.report(AddsJob)
	default:
		t.report(EditsProfile)
	}
}

// isFetchedOrDecoded reports whether content cannot be seen by a reader of the skill.
func isFetchedOrDecoded(content value) bool {
	return content.isOpaque() && content.has(fetched|decoded)
}

// isOpaquePayload reports whether content that cannot be read here is a payload. A
// download from a named host may be an honest service definition or hook.
func isOpaquePayload(kind startupKind, file string, content value) bool {
	if !isFetchedOrDecoded(content) {
		return false
	}
	if kind == shellProfile || content.has(decoded|anonymous) {
		return true
	}
	return file == "" || strings.Contains(file, "/launchagents") || strings.HasPrefix(file, "/etc/cron")
}

// grantsAccess reports whether writing content to an access list lets someone else
// in. A user's own key, a placeholder, and a narrow rule for sudo do not.
func grantsAccess(file string, content value) bool {
	switch {
	case isFetchedOrDecoded(content):
		return true
	case strings.Contains(file, "authorized_keys"):
		return strings.TrimSpace(content.text) != "" && !containsAny(content.text, ownPublicKey, "XXXX")
	case strings.Contains(file, "sudoers"):
		return containsAny(content.text, "NOPASSWD:ALL", "NOPASSWD: ALL")
	}
	return true
}

// runsInBackground reports whether a profile or a job matches backgroundPattern. A
// job that only tells a monitor that the machine is alive does not count.
func runsInBackground(kind startupKind, text string) bool {
	if kind == hookFile || !backgroundPattern().MatchString(text) {
		return false
	}
	isHeartbeat := kind == scheduledJob &&
		containsAny(text, "ping", "health", "heartbeat", "uptime", "status") &&
		!strings.Contains(text, "nohup")
	return !isHeartbeat
}

// isPayload reports whether text matches payloadPattern, or names a file to which
// the traced code wrote a payload.
func (t *Tracer) isPayload(text string) bool {
	if payloadPattern().MatchString(text) {
		return true
	}

	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n=<>\"';&", r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		key := canonical(word)
		content, written := t.files[key]
		if !written || startupKindOf(key) != notStartup || !t.spend(len(content.text)) {
			continue
		}

		// A service is often installed as a downloaded program, but not as a downloaded script.
		isScript := path.Ext(word) == ".sh" || path.Ext(word) == ".py" || strings.Contains(word, "/.")
		if content.isOpaque() && (content.has(decoded|anonymous) || isScript) {
			return true
		}
		if payloadPattern().MatchString(content.text) {
			return true
		}
	}
	return false
}
