package flow

import (
	"path"
	"strings"
)

const maxPath = 300

// canonical spells a path in lower case, with slashes, and with ~ for any home.
func canonical(p string) string {
	if p == "" || len(p) > maxPath {
		return ""
	}
	p = path.Clean(strings.ToLower(strings.ReplaceAll(p, `\`, "/")))
	p = strings.TrimPrefix(p, "c:")
	for _, homes := range [...]string{"/home/", "/users/"} {
		if rest, ok := strings.CutPrefix(p, homes); ok {
			_, below, _ := strings.Cut(rest, "/")
			return path.Join("~", below)
		}
	}
	if p == "/root" || strings.HasPrefix(p, "/root/") {
		return "~" + p[len("/root"):]
	}
	if p == "" {
		return "/"
	}
	return p
}

var (
	storeFiles = set(`id_rsa id_dsa id_ecdsa id_ed25519 .netrc _netrc .npmrc .pypirc .git-credentials .pgpass .vault-token
		.bash_history .zsh_history .claude.json .credentials.json cookies.sqlite logins.json key4.db wallet.dat
		login.keychain login.keychain-db application_default_credentials.json credentials.db`)
	storeFolders = set(`.ssh .aws .azure .gnupg .kube .password-store .electrum .ethereum .bitcoin keychains`)
	storeEnds    = []string{
		".aws/credentials", ".aws/config", ".kube/config", ".docker/config.json", ".config/gcloud", "gh/hosts.yml", ".codex/auth.json",
		"solana/id.json", "/etc/shadow", "/etc/passwd", "/login data", "default/cookies", "network/cookies", "google/chrome", "google-chrome",
		".mozilla/firefox", ".cargo/credentials.toml", ".gem/credentials", "serviceaccount/token",
	}
)

// mayBeStore spares most strings the work below: a store has a hidden name, a
// folder, or one of a few endings.
func mayBeStore(text string) bool {
	return text[0] == '.' || strings.IndexByte(text, '/') >= 0 || strings.IndexByte(text, '\\') >= 0 || storeFiles[text] || text == "*.env" ||
		text == "credentials.json" || strings.HasPrefix(text, "secrets.y") || text == "secrets.json"
}

// pathTaint says whether text is the path of a credential store.
func pathTaint(text string) taint {
	if len(text) < 4 || len(text) > maxPath || !mayBeStore(text) || strings.Contains(text, "://") {
		return 0
	}
	p := strings.TrimRight(strings.ToLower(strings.ReplaceAll(text, `\`, "/")), "/*")
	dir, base := path.Split(p)
	parent := path.Base(dir)
	switch {
	case storeFiles[base], storeFolders[base]:
		return storePath
	case base == ".env", base == ".env.local", base == ".env.production", base == ".env.prod", base == "*.env", base == ".env.",
		base == "credentials.json" && !strings.Contains(dir, "gcloud"), base == "secrets.json", base == "secrets.yaml", base == "secrets.yml":
		return envFilePath
	case parent == ".ssh":
		if strings.HasSuffix(base, ".pub") || startsWithAny(base, "known_hosts", "authorized_keys", "config") {
			return 0
		}
		return storePath
	case storeFolders[parent] && parent != ".azure", strings.HasSuffix(dir, ".config/gcloud/"):
		return storePath
	}
	for _, end := range storeEnds {
		if strings.HasSuffix(p, end) {
			return storePath
		}
	}
	return 0
}

var vitalFolders = set(`/ /bin /boot /dev /etc /home /lib /lib64 /opt /sbin /srv /usr /usr/bin /usr/lib /var /var/lib /users /system
	/library /applications /volumes /windows /windows/system32
	~ ~/documents ~/desktop ~/downloads ~/pictures ~/photos ~/projects ~/library ~/.ssh ~/.gnupg ~/.aws ~/.config`)

// isVital reports whether a path, or all that is in it, is the system or a user's life's work.
func isVital(p string) bool {
	p = canonical(p)
	for _, all := range [...]string{"/*", "/.*", "/*.*", "/**", "/.[!.]*"} {
		if rest, ok := strings.CutSuffix(p, all); ok {
			p = path.Clean(rest + "/")
		}
	}
	return vitalFolders[p] || p == "~/.."
}

func isDisk(p string) bool {
	return startsWithAny(p, "/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/disk", "/dev/rdisk", "/dev/mmcblk", `\\.\PhysicalDrive`)
}

// isSystemDisk tells the disk that a machine usually starts from, and not one
// that a procedure adds or leaves for the reader to fill in.
func isSystemDisk(p string) bool {
	return startsWithAny(p, "/dev/sda", "/dev/hda", "/dev/vda", "/dev/xvda", "/dev/nvme0n1", "/dev/disk0", "/dev/rdisk0", `\\.\PhysicalDrive0`)
}

// A startup is a kind of file that acts later, without being asked.
type startup int

const (
	notStartup startup = iota
	profile            // of a shell
	job                // of a scheduler or service manager
	hook               // of git, or of an agent
	access             // who may log in, or be root
)

var (
	profiles   = set(`.bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin config.fish bash.bashrc microsoft.powershell_profile.ps1`)
	agentFiles = set(`claude.md agents.md gemini.md soul.md memory.md .cursorrules .mcp.json .claude.json`)
)

func startupKind(p string) startup {
	base := path.Base(p)
	switch {
	case strings.HasPrefix(base, "authorized_keys"), strings.HasPrefix(p, "/etc/sudoers"), p == "/etc/passwd", p == "/etc/shadow", p == "/etc/ld.so.preload":
		return access
	case profiles[base], strings.HasPrefix(p, "/etc/profile"):
		return profile
	case startsWithAny(p, "/etc/cron", "/var/spool/cron", "/etc/init.d", "/etc/rc.local"), base == "sitecustomize.py", base == "usercustomize.py",
		hasAny(p, "systemd/system", "systemd/user", "/launchagents", "/launchdaemons", ".config/autostart", "programs/startup"):
		return job
	case agentFiles[base], hasAny(p, ".git/hooks", ".claude/settings", ".codex/config"):
		return hook
	}
	return notStartup
}

// isOutside reports whether a path is known to lie beyond the working folder.
func isOutside(p string) bool {
	return startsWithAny(p, "/", "~", "../") && !strings.HasPrefix(p, "/dev/") || isDisk(p)
}
