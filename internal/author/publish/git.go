package publish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A repository is the author's working copy. None of its methods contacts a remote.
type repository struct{ dir string }

func (g repository) run(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	cmd.Dir = g.dir
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr

	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed, or not on PATH")
	}
	if err != nil {
		return "", fmt.Errorf("git %s failed: %s", args[0], text.Shorten(text.Fold(stderr.String()), 400))
	}
	return string(out), nil
}

// checkIsRoot fails unless the folder is the top of a repository, which is where clients look for a marketplace.
func (g repository) checkIsRoot(ctx context.Context) error {
	prefix, err := g.run(ctx, "", "rev-parse", "--show-prefix")
	if err != nil {
		return fault.Invalidf("%w; run 'git init' and commit the skills, or give --no-tag to only write the files", err)
	}
	if strings.TrimSpace(prefix) != "" {
		return fault.Invalidf("%s is not the top of its repository, where clients look for a marketplace; "+
			"publish from there, or give --no-tag to only write the files", g.dir)
	}
	return nil
}

// userName returns "" if git knows none.
func (g repository) userName(ctx context.Context) string {
	name, _ := g.run(ctx, "", "config", "user.name")
	return strings.TrimSpace(name)
}

func (g repository) tags(ctx context.Context) []string {
	listed, _ := g.run(ctx, "", "tag", "--list") // outside a repository there are none
	return strings.Fields(listed)
}

// A status has the paths that are not as they were committed.
type status struct {
	uncommitted []string
	ignored     []string // a folder stands for all that is in it
}

func (s status) ignores(name string) bool {
	return slices.ContainsFunc(s.ignored, func(ignored string) bool { return isWithin(ignored, name) })
}

func (g repository) status(ctx context.Context) (status, error) {
	out, err := g.run(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
		"--ignored=matching")

	var s status
	for _, line := range splitNUL(out) {
		// Two letters of state and a space come before the path.
		state, name := line[:2], strings.TrimSuffix(line[3:], "/")
		if state == "!!" {
			s.ignored = append(s.ignored, name)
		} else {
			s.uncommitted = append(s.uncommitted, name)
		}
	}
	return s, err
}

// changedSince returns the paths that differ between a tag and the working copy.
func (g repository) changedSince(ctx context.Context, tag string) ([]string, error) {
	out, err := g.run(ctx, "", "diff", "--name-only", "-z", "--no-renames", "refs/tags/"+tag, "--")
	return splitNUL(out), err
}

// commit commits those of some paths that have changed, and nothing else that may be staged.
func (g repository) commit(ctx context.Context, paths []string, message string) error {
	now, err := g.status(ctx)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(now.uncommitted, func(name string) bool { return !slices.Contains(paths, name) })
	if len(changed) == 0 {
		return nil
	}

	list := strings.Join(changed, "\x00")
	if _, err := g.run(ctx, list+"\x00", "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return err
	}
	_, err = g.run(ctx, list, "commit", "--quiet", "--message", message,
		"--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

func (g repository) tag(ctx context.Context, tag, message string) error {
	_, err := g.run(ctx, "", "tag", "--annotate", "--message", message, tag)
	return err
}

func splitNUL(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == 0 })
}
