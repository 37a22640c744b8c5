package source

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/text/fault"
)

func TestParse(t *testing.T) {
	const github = "https://github.com/o/r"
	tests := []struct {
		arg  string
		want Spec
	}{
		{"o/r", Spec{Kind: Git, Location: github}},
		{"o/r.git/skills/a#v1", Spec{Kind: Git, Location: github, Ref: "v1", Path: "skills/a"}},
		{"github.com/o/r/", Spec{Kind: Git, Location: github}},
		{"git@host.invalid:a/b.git#v1", Spec{Kind: Git, Location: "git@host.invalid:a/b.git", Ref: "v1"}},
		{"ssh://git@host.invalid/a", Spec{Kind: Git, Location: "ssh://git@host.invalid/a"}},
		{"@handle/name", Spec{Kind: Hub, Location: "@handle/name"}},
		{DefaultHub + "/packages/@handle/name", Spec{Kind: Hub, Location: "@handle/name"}},
		{"./missing", Spec{Kind: Path, Location: filepath.Join("/work-dir", "missing")}},
		{github + "/blob/main/a/SKILL.md?plain=1", Spec{Kind: Git, Location: github, refPath: "main/a/SKILL.md"}},
		{
			"https://gitlab.com/g/sub/r/-/tree/main/a",
			Spec{Kind: Git, Location: "https://gitlab.com/g/sub/r", refPath: "main/a"},
		},
		{"https://gist.github.com/me/abc123#file-a-md", Spec{Kind: Git, Location: "https://gist.github.com/abc123"}},
		{"https://me:secret@host.invalid/a.git", Spec{Kind: Git, Location: "https://host.invalid/a.git"}},
		{"https://host.invalid/a.tar.gz", Spec{Kind: URL, Location: "https://host.invalid/a.tar.gz"}},
		{"https://host.invalid/.well-known/x", Spec{Kind: WellKnown, Location: "https://host.invalid/.well-known/x"}},
		{"https://host.invalid", Spec{Kind: site, Location: "https://host.invalid"}},
	}
	for _, test := range tests {
		got, err := Parse(test.arg, "/work-dir", DefaultHub)
		got.login = nil // TestRemoteRepositories shows that the login is used
		if err != nil || got != test.want {
			t.Errorf("%s gives %#v, %v; want %#v", test.arg, got, err, test.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, arg := range []string{
		"",
		"nonsense",
		"--upload-pack=x",
		"ext::sh -c x",
		"owner/repo#--x",
		"owner/repo/../../x",
		"ssh://-oProxyCommand=x/a",
		"ftp://me:secret@host.invalid/a",
	} {
		_, err := Parse(arg, "/work-dir", DefaultHub)
		if err == nil || fault.KindOf(err) != fault.Invalid || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", arg, err)
		}
	}
}
