//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
)

// benchInstall gives each installer an empty home and an empty project, every round.
func benchInstall(l *lab) error {
	repo, err := filepath.Abs(filepath.Join(os.Getenv("KNACK_REPOS"), "anthropics+skills"))
	if err != nil {
		return err
	}
	if !disk.Exists(filepath.Join(repo, ".git")) {
		return errors.New("set KNACK_REPOS to a folder with a clone of anthropics/skills, named anthropics+skills")
	}

	// openskills knows a repository only by the ending ".git".
	link := filepath.Join(l.dir, "skills.git")
	err = os.Symlink(repo, link)
	if err != nil {
		return err
	}
	url := "file://" + link

	top := filepath.Join(l.dir, "install")
	s := &site{home: filepath.Join(top, "home"), project: filepath.Join(top, "project")}
	contenders := []contender{
		s.contender("knack install --all", "xlsx", l.knack,
			"install", url, "--all", "--yes", "--client", "claude-code", "--client", "codex"),
		s.contender("skills add", "xlsx", "skills", "add", url, "-s", "*", "-a", "claude-code", "codex", "-y"),
		s.contender("openskills install", "xlsx", "openskills", "install", url, "-y"),
	}
	for i := range contenders {
		contenders[i].before = s.empty
	}

	times, err := race(9, contenders...)
	if err != nil {
		return err
	}
	l.atLeast("times faster than skills", ratio(times[1], times[0]), 1.5)
	return nil
}

// empty leaves the site with an empty home and a new repository.
func (s *site) empty() error {
	for _, dir := range []string{s.home, s.project} {
		err := os.RemoveAll(dir)
		if err != nil {
			return err
		}
		err = os.MkdirAll(dir, 0o755)
		if err != nil {
			return err
		}
	}
	return s.command("git", "init", "-q").Run()
}
