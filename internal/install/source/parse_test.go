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
		{"o/r.git/skills/a#v1", Spec{Kind: Git, Location: github, Ref: "v1", Path: "skills/a", Series: "a:skills"}},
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
		{"github:o/r/a#v1.0.0-x_y", Spec{Kind: Git, Location: github, Ref: "v1.0.0-x_y", Path: "a"}},
		{"o/r@pdf#refs/heads/a", Spec{Kind: Git, Location: github, Ref: "refs/heads/a", Only: "pdf"}},
		{"github:o/r@pdf#^1.2", Spec{Kind: Git, Location: github, Ref: "^1.2", Only: "pdf", Series: "pdf"}},
		{"o/r/p/a#semver:>=1 <2", Spec{Kind: Git, Location: github, Ref: ">=1 <2", Path: "p/a", Series: "a:p"}},
		{"gitlab:g/sub/r@a#b", Spec{Kind: Git, Location: "https://gitlab.com/g/sub/r", Ref: "b", Only: "a"}},
		{github + "#>=1 <2 || 3.x", Spec{Kind: Git, Location: github, Ref: ">=1 <2 || 3.x"}},
		{"bitbucket.org/w/r/src/main/a/", Spec{Kind: Git, Location: "https://bitbucket.org/w/r", refPath: "main/a"}},
		{
			"https://bitbucket.org/w/r/src/0123abcd/a/SKILL.md?at=feature%2Fx#lines-3",
			Spec{Kind: Git, Location: "https://bitbucket.org/w/r", Ref: "feature/x", Path: "a/SKILL.md"},
		},
		{
			"https://host.invalid/projects/K/repos/r/browse/a?at=refs%2Ftags%2Fx",
			Spec{Kind: Git, Location: "https://host.invalid/scm/K/r.git", Ref: "refs/tags/x", Path: "a"},
		},
		{
			"https://codeberg.org/o/r/src/branch/main/a/SKILL.md",
			Spec{Kind: Git, Location: "https://codeberg.org/o/r", refPath: "refs/heads/main/a/SKILL.md"},
		},
		{
			"https://org@dev.azure.com/o/My%20Project/_git/r?path=/a/b&version=GBfeature/x&_a=contents",
			Spec{Kind: Git, Location: "https://dev.azure.com/o/My%20Project/_git/r", Ref: "feature/x", Path: "a/b"},
		},
		{"dev.azure.com/o/p/_git/r#x", Spec{Kind: Git, Location: "https://dev.azure.com/o/p/_git/r", Ref: "x"}},
		{"https://host.invalid/a/b/src/c/d.md", Spec{Kind: URL, Location: "https://host.invalid/a/b/src/c/d.md"}},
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
		"owner/repo#^one",
		"github:owner",
		"gitlab:group",
		"https://dev.azure.com/o/p/_git/r?path=/../x",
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
