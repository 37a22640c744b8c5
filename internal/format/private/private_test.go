package private_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/disk"
)

func TestByName(t *testing.T) {
	tests := map[private.Reason][]string{
		private.Environment: {
			".env", ".ENV", "a/.env", ".env.local", ".env.production.local", ".env-staging", ".env~", "prod.env",
			"prod.env.bak", ".envrc", ".envrc.local", ".flaskenv", ".dev.vars", ".envs/a",
		},
		private.Dependencies: {"node_modules", "scripts/node_modules/a/index.js"},
		"": {
			".env.example", ".env.local.sample", ".env.template", ".env.dist", "example.env", ".envrc.example",
			"env.py", "config.env.ts", "environment.yml", ".environment.md", "env/a.txt", "SKILL.md",
		},
	}
	for want, names := range tests {
		for _, name := range names {
			got := private.ByName(name, false)
			if got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
	}
}

// write makes files. Content that starts with "-> " makes a link.
func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		full := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(full), 0o755)
		if err != nil {
			t.Fatal(err)
		}

		target, isLink := strings.CutPrefix(content, "-> ")
		if isLink {
			err = os.Symlink(target, full)
		} else {
			err = os.WriteFile(full, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-c", "core.excludesFile=", "-c", "core.ignoreCase=false"}
	cmd := exec.CommandContext(t.Context(), "git", append(settings, args...)...)
	cmd.Dir = dir
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(output)
}

func shared(t *testing.T, dir string) []string {
	t.Helper()
	selection, err := private.Select(disk.Dir(dir), dir)
	if err != nil {
		t.Fatal(err)
	}

	var names []string
	err = fs.WalkDir(selection.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(names)
	return names
}

func TestRulesMeanWhatTheyDoToGit(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "skills", "a")
	git(t, top, "init")
	for _, name := range []string{
		"SKILL.md", "a.log", "b.log", ".hidden.log", "A.LOG", "out/x", "out/keep", "out/deep/out/y", "doc/out",
		"doc/a.log", "doc/x/y/z.txt", "#hash", "!bang", "a b", "é.txt", "[x]", "{a,b}", "+(a)", "a1", "c.d/e",
	} {
		write(t, dir, map[string]string{name: "x"})
	}

	for _, rules := range []string{
		"*.log", "*.log\n!b.log", "!b.log\n*.log", "/a.log", "out", "out/", "/out/", "out/\n!out/keep",
		"out/*\n!out/keep", "out/**", "out/**\n!out/deep/", "**/out", "**/out/y", "doc/**/z.txt", "doc/**/a.log",
		"doc/*.log", "doc/*/z.txt", "*\n!*/\n!SKILL.md\n!*.txt", "/*\n!/SKILL.md\n!/doc", "#hash", `\#hash`,
		`\!bang`, "a b  ", `a\ b`, "a.log\r\nb.log\r\n", "\ufeffa.log", "[!a].log", "[^a].log", "[a-b].log",
		"a[[:digit:]]", `\[x\]`, "[x", "?.log", "é*", "{a,b}", "+(a)", "a**g", "**.log", "*.d/", "skills/a/out",
		"/skills/*/doc/", "skills/**/*.log", "a/out", "!", "/", `a\`, " a.log", "**/",
	} {
		for _, place := range []string{".gitignore", ".git/info/exclude", "skills/.gitignore", "skills/a/.gitignore"} {
			write(t, top, map[string]string{place: rules})

			want := strings.Split(strings.Trim(git(t, dir, "ls-files", "-z", "-o", "--exclude-standard"), "\x00"), "\x00")
			slices.Sort(want)
			got := shared(t, dir)
			if slices.Contains(want, "SKILL.md") && !slices.Equal(got, want) {
				t.Errorf("with %q in %s:\n got %q\nwant %q", rules, place, got, want)
			}

			write(t, top, map[string]string{place: ""})
		}
	}
}

func TestSelect(t *testing.T) {
	tests := []struct {
		name         string
		projectRules string
		files        map[string]string
		tracked      string
		want         string
	}{
		{name: "folder ignored whole", projectRules: ".agents/skills/", want: "SKILL.md lib/x"},
		{name: "a file's rule in an ignored folder", projectRules: "lib\n.agents/", want: "SKILL.md"},
		{name: "a file's rule beside a blanket one", projectRules: "lib\n.agents/**", want: "SKILL.md"},
		{
			name: "an installed skill ignored whole", projectRules: ".agents/skills/\nlib",
			files: map[string]string{"../.knack/receipts/a.json": "{}"}, want: "SKILL.md lib/x",
		},
		{name: "passwords", files: map[string]string{".netrc": "", "env.local": ""}, want: "SKILL.md lib/x"},
		{name: "content ignored whole", projectRules: ".agents/**", want: "SKILL.md lib/x"},
		{name: "everything ignored", projectRules: "*", want: "SKILL.md lib/x"},
		{
			name: "document ignored", projectRules: "*.md",
			files: map[string]string{"notes.md": ""}, want: "SKILL.md lib/x",
		},
		{
			name: "own rules in an ignored skill", projectRules: ".agents",
			files: map[string]string{".gitignore": "lib", ".env": ""}, want: ".gitignore SKILL.md",
		},
		{name: "skill ignores itself", files: map[string]string{".gitignore": "*\nlib"}, want: ".gitignore SKILL.md"},
		{
			name: "tracked", projectRules: "lib/", tracked: "lib/x",
			files: map[string]string{"lib/y": ""}, want: "SKILL.md lib/x",
		},
		{
			name: "tracked against its own rules", tracked: "lib/x",
			files: map[string]string{".gitignore": "lib"}, want: "SKILL.md lib/x",
		},
		{name: "tracked environment", tracked: ".env", files: map[string]string{".env": ""}, want: "SKILL.md lib/x"},
		{
			name: "links", projectRules: "lib",
			files: map[string]string{".env": "", "a": "-> .env", "b": "-> ./a", "c": "-> lib/x", "d": "-> SKILL.md"},
			want:  "SKILL.md d",
		},
		{name: "environment by a link", files: map[string]string{".env": "-> lib/x"}, want: "SKILL.md"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			top := t.TempDir()
			dir := filepath.Join(top, ".agents", "skills", "a")
			git(t, top, "init")
			write(t, top, map[string]string{".gitignore": test.projectRules})
			write(t, dir, map[string]string{"SKILL.md": "Steps.", "lib/x": ""})
			write(t, dir, test.files)
			if test.tracked != "" {
				git(t, dir, "add", "--force", test.tracked)
			}

			got := strings.Join(shared(t, dir), " ")
			if got != test.want {
				t.Errorf("shared %q, want %q", got, test.want)
			}
		})
	}
}
