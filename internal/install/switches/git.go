package switches

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/disk"
)

// A switch is one person's, so nothing that it writes may reach a commit.

// checkPlace refuses a project's file that is reached through a link, which a clone could have aimed at any file.
func checkPlace(file client.SwitchFile) error {
	if file.Project == "" {
		return nil
	}
	for path := file.Path; len(path) > len(file.Project); path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		if err == nil && info.Mode()&os.ModeSymlink != 0 && !leadsWithin(file.Project, path) {
			return fmt.Errorf("%s is a link that leads out of the project, or nowhere", path)
		}
	}
	return nil
}

func leadsWithin(dir, link string) bool {
	target, err := filepath.EvalSymlinks(link)
	return err == nil && disk.IsWithin(dir, target)
}

// keepOutOfGit refuses a file that git tracks, and a team's file that git would add. It has git ignore a project's
// personal file, by the list that is itself in no commit.
func keepOutOfGit(ctx context.Context, file client.SwitchFile) error {
	path := resolve(file.Path)
	top := repositoryOf(path)
	if top == "" {
		return nil
	}
	relative, err := filepath.Rel(top, path)
	if err != nil {
		return err
	}
	relative = filepath.ToSlash(relative)

	tracked, err := git(ctx, top, "--literal-pathspecs", "ls-files", "--", relative)
	if err != nil {
		return fmt.Errorf("git cannot say whether it tracks %s: %w", file.Path, err)
	}
	if tracked != "" {
		return fmt.Errorf("git tracks %s", path)
	}
	if file.Project == "" || isIgnored(ctx, top, relative) {
		return nil
	}

	// A link could lead to a file that the team shares, although its own name is a personal file's.
	if file.IsShared || filepath.Base(path) != filepath.Base(file.Path) {
		return fmt.Errorf("git does not ignore %s, so a commit could share it; ignore it, or give -g", path)
	}
	return exclude(ctx, top, relative)
}

// resolve follows the links in a path, of which the end need not exist.
func resolve(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(resolve(dir), filepath.Base(path))
}

// repositoryOf returns the top of the work tree that a file is in, or "".
func repositoryOf(path string) string {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if disk.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func isIgnored(ctx context.Context, top, relative string) bool {
	_, err := git(ctx, top, "check-ignore", "--quiet", "--", relative)
	return err == nil
}

// exclude adds a file to the repository's info/exclude.
func exclude(ctx context.Context, top, relative string) error {
	const maxSize = 16 << 20

	list, err := git(ctx, top, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
	if err != nil {
		return fmt.Errorf("git cannot be told to ignore %s: %w", relative, err)
	}
	old, err := disk.ReadFile(list, maxSize)
	if err != nil && !disk.IsAbsent(err) {
		return fmt.Errorf("cannot read %s: %w", list, disk.Cause(err))
	}

	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?")
	rule := "/" + escaper.Replace(relative)
	if !slices.Contains(strings.Split(string(old), "\n"), rule) {
		content := string(old)
		if content != "" && !strings.HasSuffix(content, "\n") {
			content += "\n"
		}
		err = disk.Replace(list, old, []byte(content+rule+"\n"), 0o644)
		if err != nil {
			return err
		}
	}

	if !isIgnored(ctx, top, relative) {
		return fmt.Errorf("a .gitignore has git add %s", relative)
	}
	return nil
}

// git runs a command that only reads a repository, and returns its output.
func git(ctx context.Context, top string, args ...string) (string, error) {
	// A repository's fsmonitor setting names a program, which reading the index would run.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})

	output, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		firstLine, _, _ := strings.Cut(string(failed.Stderr), "\n")
		return "", errors.New(firstLine)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}
