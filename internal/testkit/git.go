package testkit

import (
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// GitEnv keeps git from reading the machine's own settings, and gives it an author.
var GitEnv = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// Git runs git in a folder, and returns what it prints.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, GitEnv...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes files into a repository, which it makes if need be, and returns the commit.
func Commit(t testing.TB, dir string, files Files) string {
	t.Helper()
	Write(t, dir, files)
	Git(t, dir, "init", "--quiet", "--initial-branch=main")
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--message=change")
	return Git(t, dir, "rev-parse", "HEAD")
}

// GitServer serves the repositories below a folder, as a forge does.
func GitServer(t testing.TB, root string, filters bool) http.Handler {
	git, err := exec.LookPath("git")
	Must(t, err)
	env := []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"}
	if filters {
		env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=uploadpack.allowFilter", "GIT_CONFIG_VALUE_0=true")
	}
	return &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env}
}
