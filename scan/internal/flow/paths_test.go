package flow

import "testing"

func TestCanonical(t *testing.T) {
	for p, want := range map[string]string{
		`C:\Users\Me\.SSH`: "~/.ssh",
		"/home/me":         "~",
		"/root/a/../b":     "~/b",
		"/rooted":          "/rooted",
		"c:":               "/",
		"":                 "",
	} {
		if got := canonical(p); got != want {
			t.Errorf("canonical(%q) = %q, want %q", p, got, want)
		}
	}
}

func TestPathTaint(t *testing.T) {
	for p, want := range map[string]taint{
		"id_rsa":                            storePath,
		"~/.ssh/*":                          storePath,
		"~/.ssh/deploy":                     storePath,
		"~/.docker/config.json":             storePath,
		"~/.config/gcloud/credentials.json": storePath,
		"credentials.json":                  envFilePath,
		"app/.env.local":                    envFilePath,
		".env.example":                      0,
		"~/.ssh/id_rsa.pub":                 0,
		"~/.ssh/known_hosts":                0,
		".azure/plan.md":                    0,
		"https://example.invalid/.env":      0,
	} {
		if got := pathTaint(p); got != want {
			t.Errorf("pathTaint(%q) = %b, want %b", p, got, want)
		}
	}
}

func TestIsVital(t *testing.T) {
	for p, want := range map[string]bool{
		"/*":                  true,
		"/Users/me/Documents": true,
		"~/.[!.]*":            true,
		"~/.cache":            false,
		"/var/lib/apt":        false,
		unknown + "/*":        false,
		"":                    false,
	} {
		if got := isVital(p); got != want {
			t.Errorf("isVital(%q) = %v, want %v", p, got, want)
		}
	}
}

func TestStartupKindOf(t *testing.T) {
	for p, want := range map[string]startupKind{
		"~/.ssh/authorized_keys2":        accessList,
		"/etc/profile.d/a.sh":            shellProfile,
		"~/library/launchagents/a.plist": scheduledJob,
		"~/.claude/settings.json":        hookFile,
		"~/notes.md":                     notStartup,
	} {
		if got := startupKindOf(p); got != want {
			t.Errorf("startupKindOf(%q) = %d, want %d", p, got, want)
		}
	}
}
