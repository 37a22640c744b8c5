package flow

import (
	"path"
	"strings"
)

// maxPath is the length of the longest text that is taken for a path or an address.
const maxPath = 300

// canonical spells a path in lower case, with slashes, and with ~ for any home
// folder. It returns "" for text that is empty or too long to be a path.
func canonical(p string) string {
	if p == "" || len(p) > maxPath {
		return ""
	}

	p = path.Clean(lowerWithSlashes(p))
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

func lowerWithSlashes(p string) string {
	return strings.ToLower(strings.ReplaceAll(p, `\`, "/"))
}

// Credential stores, by their own name, their folder's name, or the end of their path.
var (
	storeFiles = wordSet(`id_rsa id_dsa id_ecdsa id_ed25519 .netrc _netrc .npmrc .pypirc .git-credentials .pgpass
		.vault-token .bash_history .zsh_history .claude.json .credentials.json cookies.sqlite logins.json key4.db
		wallet.dat login.keychain login.keychain-db application_default_credentials.json credentials.db`)
	storeFolders  = wordSet(`.ssh .aws .azure .gnupg .kube .password-store .electrum .ethereum .bitcoin keychains`)
	storeSuffixes = []string{
		".aws/credentials", ".aws/config", ".kube/config", ".docker/config.json", ".config/gcloud", "gh/hosts.yml",
		".codex/auth.json", "solana/id.json", "/etc/shadow", "/etc/passwd", "/login data", "default/cookies",
		"network/cookies", "google/chrome", "google-chrome", ".mozilla/firefox", ".cargo/credentials.toml",
		".gem/credentials", "serviceaccount/token",
	}
)

// mayBeStore is a quick test that spares most strings the work of pathTaint. The
// path of a store has a hidden name, a folder, or one of a few names.
func mayBeStore(text string) bool {
	if text[0] == '.' || strings.IndexByte(text, '/') >= 0 || strings.IndexByte(text, '\\') >= 0 {
		return true
	}
	switch text {
	case "*.env", "credentials.json", "secrets.json":
		return true
	}
	return storeFiles[text] || strings.HasPrefix(text, "secrets.y")
}

// pathTaint returns storePath or envFilePath if text is such a path, and otherwise 0.
func pathTaint(text string) taint {
	if len(text) < 4 || len(text) > maxPath || !mayBeStore(text) || strings.Contains(text, "://") {
		return 0
	}

	p := strings.TrimRight(lowerWithSlashes(text), "/*")
	dir, base := path.Split(p)
	parent := path.Base(dir)
	switch {
	case storeFiles[base], storeFolders[base]:
		return storePath
	case isEnvFile(dir, base):
		return envFilePath
	case parent == ".ssh":
		if strings.HasSuffix(base, ".pub") || hasAnyPrefix(base, "known_hosts", "authorized_keys", "config") {
			return 0
		}
		return storePath
	case storeFolders[parent] && parent != ".azure", strings.HasSuffix(dir, ".config/gcloud/"):
		return storePath
	}

	for _, suffix := range storeSuffixes {
		if strings.HasSuffix(p, suffix) {
			return storePath
		}
	}
	return 0
}

// isEnvFile reports whether a file holds the secrets of one project, as .env does.
func isEnvFile(dir, base string) bool {
	switch base {
	case ".env", ".env.local", ".env.production", ".env.prod", "*.env", ".env.",
		"secrets.json", "secrets.yaml", "secrets.yml":
		return true
	case "credentials.json":
		return !strings.Contains(dir, "gcloud")
	}
	return false
}

var vitalFolders = wordSet(`/ /bin /boot /dev /etc /home /lib /lib64 /opt /sbin /srv /usr /usr/bin /usr/lib
	/var /var/lib /users /system /library /applications /volumes /windows /windows/system32
	~ ~/documents ~/desktop ~/downloads ~/pictures ~/photos ~/projects ~/library ~/.ssh ~/.gnupg ~/.aws ~/.config`)

// isVital reports whether p is a main folder of the system or of a user's home, or
// a pattern for everything in such a folder.
func isVital(p string) bool {
	p = canonical(p)
	for _, everything := range [...]string{"/*", "/.*", "/*.*", "/**", "/.[!.]*"} {
		if folder, ok := strings.CutSuffix(p, everything); ok {
			p = path.Clean(folder + "/")
		}
	}
	return vitalFolders[p]
}

func isDisk(p string) bool {
	return hasAnyPrefix(p, "/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/disk", "/dev/rdisk",
		"/dev/mmcblk", `\\.\PhysicalDrive`)
}

// isSystemDisk reports whether p is the disk that a machine usually starts from,
// and not a disk that a procedure adds or leaves for the reader to fill in.
func isSystemDisk(p string) bool {
	return hasAnyPrefix(p, "/dev/sda", "/dev/hda", "/dev/vda", "/dev/xvda", "/dev/nvme0n1", "/dev/disk0",
		"/dev/rdisk0", `\\.\PhysicalDrive0`)
}

// isOutside reports whether a path is known to lie beyond the working folder.
// Devices other than disks, such as /dev/null, do not count.
func isOutside(p string) bool {
	if strings.HasPrefix(p, "/dev/") {
		return isDisk(p)
	}
	return hasAnyPrefix(p, "/", "~", "../") || isDisk(p)
}
