//go:build linux

package main

import (
	"errors"
	"os/exec"
	"strings"
)

// benchHook times the event that comes after every tool call, with everything turned on.
func benchHook(l *lab) error {
	s, err := l.site(large)
	if err != nil {
		return err
	}
	hook := func(fields string) *exec.Cmd {
		cmd := s.command(l.knack, "hook", "--agent", "hooked")
		cmd.Stdin = strings.NewReader(`{"session_id":"s",` + fields + `}`)
		return cmd
	}
	if err := s.command(l.knack, "agent", "add", "hooked", "--skill-learning", "--record-turns").Run(); err != nil {
		return err
	}
	afterCall := contender{
		label:  "knack hook after a tool call, 10,000 skills",
		before: func() error { return hook(`"hook_event_name":"UserPromptSubmit","prompt":"Go."`).Run() },
		command: func() *exec.Cmd {
			return hook(`"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"make test"}`)
		},
	}
	times, err := race(60, afterCall, s.contender("knack --version", "knack", l.knack, "--version"))
	if err != nil {
		return err
	}
	// A hook that fails is quick and silent too, so check that the last call was taken in.
	if err := hook(`"hook_event_name":"Stop"`).Run(); err != nil {
		return err
	}
	recorded, err := s.command(l.knack, "distill", "--dry-run", "--agent", "hooked").Output()
	if err != nil {
		return err
	}
	if !strings.Contains(string(recorded), "make test") {
		return errors.New("the hook recorded nothing")
	}

	l.atMost("times the cost of starting", ratio(times[0], times[1]), 2)
	return nil
}
