//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
)

// benchInstall gives each installer an empty home and an empty project, every round.
func benchInstall(l *lab) error {
	repo, err := filepath.Abs(filepath.Join(os.Getenv("KNACK_REPOS"), "anthropics+skills"))
	if _, absent := os.Stat(filepath.Join(repo, ".git")); err != nil || absent != nil {
		return errors.New("set KNACK_REPOS to a folder with a clone of anthropics/skills, named anthropics+skills")
	}
	// openskills knows a repository only by this ending.
	link := filepath.Join(l.dir, "skills.git")
	if err := os.Symlink(repo, link); err != nil {
		return err
	}
	top := filepath.Join(l.dir, "install")
	s := &site{home: filepath.Join(top, "home"), project: filepath.Join(top, "project")}
	fresh := func() error {
		return errors.Join(os.RemoveAll(top), os.MkdirAll(s.home, 0o755), os.MkdirAll(s.project, 0o755), s.command("git", "init", "-q").Run())
	}
	contenders := []contender{
		s.contender("knack install --all", "xlsx", l.knack, "install", "file://"+link, "--all", "--yes", "--client", "claude-code", "--client", "codex"),
		s.contender("skills add", "xlsx", "skills", "add", "file://"+link, "-s", "*", "-a", "claude-code", "codex", "-y"),
		s.contender("openskills install", "xlsx", "openskills", "install", "file://"+link, "-y"),
	}
	for i := range contenders {
		contenders[i].before = fresh
	}
	times, err := race(9, contenders...)
	if err == nil {
		l.atLeast("times faster than skills", ratio(times[1], times[0]), 1.5)
	}
	return err
}
