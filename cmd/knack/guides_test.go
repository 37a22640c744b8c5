//go:build unix

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// blocks returns the code of one language in a page of the docs.
func blocks(page, language string) (code string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read("../..", page), -1) {
		code += block[1]
	}
	return code
}

// follow runs a script in a folder of a home. What it names on GitHub is a repository in that home.
func follow(t *testing.T, home, dir, script string, env ...string) string {
	t.Helper()
	if source := filepath.Join(home, "github/anthropics/skills"); !disk.Exists(source) {
		testkit.Commit(t, source, testkit.Files{"skills/mcp-builder/SKILL.md": testkit.Skill("mcp-builder", "Build an MCP server.")})
	}
	testkit.Write(t, home, testkit.Files{"gitconfig": fmt.Sprintf("[url \"file://%s/github/\"]\ninsteadOf = https://github.com/\n", home)})
	cmd := command(home, "bash", "-euc", script)
	cmd.Dir, cmd.Env = filepath.Join(home, dir), slices.Concat(cmd.Env, testkit.GitEnv, env, []string{"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL=" + filepath.Join(home, "gitconfig")})
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// .ci/ship runs the README's commands of go, and the guide's program in Go.
func TestTheREADME(t *testing.T) {
	t.Parallel()
	script := regexp.MustCompile(`(?m)^go .*$`).ReplaceAllString(blocks("README.md", "sh"), "")
	testkit.WantText(t, follow(t, t.TempDir(), ".", script), "mcp-builder: installed", "cut-a-release")
}

func TestTheGuideForAnAgent(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3", "put it on PATH")
	const page = "docs/guide-agent.md"
	r, home := serve(t, t.TempDir(), nil), testkit.Dir(t, testkit.Files{"agent.py": blocks(page, "python")})
	testkit.WantText(t, follow(t, home, ".", blocks(page, "sh")+"python3 agent.py", "KNACK_SERVER="+r.url, "KNACK_TOKEN="+adminToken),
		`<skill name="cut-a-release">`, "'load_skill'", "# Skill: cut-a-release", "did you mean cut-a-release")
}

func TestTheDocsLinksLead(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(read(page, ""), "")
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(prose, -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			headings := strings.ReplaceAll(regexp.MustCompile(`[^\w#\n -]`).ReplaceAllString(strings.ToLower(read(target, "")), ""), " ", "-")
			if !disk.Exists(target) || link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
