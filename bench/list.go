//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
)

const large = 10_000

func (s *site) contender(label, want, name string, args ...string) contender {
	return contender{label: label, want: want, command: func() *exec.Cmd { return s.command(name, args...) }}
}

func benchStart(l *lab) error {
	s, err := l.site(10)
	if err != nil {
		return err
	}
	times, err := race(60,
		s.contender("knack --version", "knack", l.knack, "--version"),
		s.contender("gh --version", "gh version", "gh", "--version"),
	)
	if err != nil {
		return err
	}
	l.atLeast("times faster than gh", ratio(times[1], times[0]), 6)
	return nil
}

func benchList(l *lab) error {
	s, err := l.site(large)
	if err != nil {
		return err
	}
	// openskills reads .claude/skills. It gets a folder of its own, since gh
	// and knack would read that one too.
	apart := *s
	apart.project = filepath.Join(filepath.Dir(s.project), "openskills")
	if err := os.MkdirAll(filepath.Join(apart.project, ".claude"), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(s.skills, filepath.Join(apart.project, ".claude", "skills")); err != nil {
		return err
	}
	last := s.names[large-1]
	cold := s.contender("knack list --json, 10,000 skills, cache deleted", last, l.knack, "list", "--json")
	cold.before = s.deleteCache
	warm := s.contender("knack list --json, warm", last, l.knack, "list", "--json")
	times, err := race(11, cold, warm,
		s.contender("gh skill list", last, "gh", "skill", "list"),
		apart.contender("openskills list", last, "openskills", "list"),
	)
	if err != nil {
		return err
	}
	peer := min(times[2], times[3])
	l.atLeast("times faster than the faster peer, warm", ratio(peer, times[1]), 8)
	l.atLeast("times faster than the faster peer, cache deleted", ratio(peer, times[0]), 2)

	if err := s.deleteCache(); err != nil {
		return err
	}
	for _, state := range []string{"cache deleted", "warm"} {
		mib, err := peak(warm.command())
		if err != nil {
			return err
		}
		l.atMost("peak MiB, "+state, mib, 64)
	}
	return nil
}
