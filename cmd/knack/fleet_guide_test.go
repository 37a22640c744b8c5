//go:build unix

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// The guide's commands go to one replica, and the agents load their skill from the other.
func TestTheGuideForAFleet(t *testing.T) {
	t.Parallel()
	cluster, home := startCluster(t).env(), t.TempDir()
	one, two := serve(t, t.TempDir(), cluster), serve(t, t.TempDir(), cluster)
	env := slices.Concat(cluster, []string{"KNACK_SERVER=" + one.url, "KNACK_TOKEN=" + adminToken})

	const first, improved, bad, none, revoked = "first", "improved", "bad", "none", "revoked"
	versionOf := func(agent int) string {
		token := strings.TrimSpace(read(home, fmt.Sprint("tokens/agent-", agent)))
		answer, _ := two.send(token, `POST /api/agents/~/tools/load_skill {"name":"deploy"}`)
		switch {
		case strings.HasPrefix(answer, "401"):
			return revoked
		case strings.HasPrefix(answer, "404"):
			return none
		case strings.Contains(answer, "Skip the tests"):
			return bad
		case strings.Contains(answer, "health page"):
			return improved
		case strings.HasPrefix(answer, "200"):
			return first
		}
		return answer
	}

	// After each of these commands in turn, the agents 1, 3, 4 and 50 have these versions. Agent 1 is a canary.
	type checkpoint struct {
		command string
		want    []string
	}
	checkpoints := []checkpoint{
		{"knack fleet apply", []string{first, first, first, none}},
		{"knack fleet rollout start", []string{improved, first, first, none}},
		{"knack fleet rollout finish", []string{improved, improved, improved, none}},
		{"knack fleet rollout start", []string{bad, improved, improved, none}},
		{"knack fleet rollout abort", []string{improved, improved, improved, none}},
		{"knack fleet apply", []string{bad, bad, bad, none}},
		{"knack fleet recall", []string{none, none, none, none}},
		{"knack fleet rollback", []string{improved, improved, improved, none}},
		{"knack agent remove", []string{none, revoked, none, none}},
		{"knack backup restore", []string{improved, revoked, improved, none}},
	}

	script := blocks("docs/guide-fleet.md", "sh")
	for _, c := range checkpoints {
		line := regexp.MustCompile(c.command + ".*\n").FindStringIndex(script)
		if line == nil {
			t.Fatalf("the guide does not go on to %q", c.command)
		}
		follow(t, home, ".", script[:line[1]], env...)
		script = script[line[1]:]

		testkit.Eventually(t, func() error {
			got := []string{versionOf(1), versionOf(3), versionOf(4), versionOf(50)}
			if !slices.Equal(got, c.want) {
				return fmt.Errorf("after %q the agents have %q, want %q", c.command, got, c.want)
			}
			return nil
		})
	}
	testkit.WantText(t, follow(t, home, ".", script, env...), "restore")
}
