//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/knack/knack/internal/testkit/corpus"
)

// A lab is a scratch folder with a built knack and the unpacked corpus. It also counts the targets.
type lab struct {
	dir     string
	knack   string // the program
	library string // the corpus's folder
	skills  []corpus.Skill
	sites   map[int]*site // by their number of skills

	judged int
	missed int
}

func newLab(dir string) (*lab, error) {
	library, skills, err := corpus.Unpack(dir)
	if err != nil {
		return nil, err
	}

	knack := filepath.Join(dir, "knack")
	build := exec.Command("go", "build", "-o", knack, "github.com/knack/knack/cmd/knack")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	err = build.Run()
	if err != nil {
		return nil, err
	}
	return &lab{dir: dir, knack: knack, library: library, skills: skills, sites: map[int]*site{}}, nil
}

// A site is an empty home, and a git repository with skills in .agents/skills.
type site struct {
	home, project, skills string
	names                 []string
}

func (l *lab) site(size int) (*site, error) {
	if s := l.sites[size]; s != nil {
		return s, nil
	}
	top := filepath.Join(l.dir, strconv.Itoa(size))
	s := &site{home: filepath.Join(top, "home"), project: filepath.Join(top, "project")}
	s.skills = filepath.Join(s.project, ".agents", "skills")
	names, err := corpus.Grow(l.library, l.skills, s.skills, size)
	if err != nil {
		return nil, err
	}
	s.names = names
	if err := os.MkdirAll(filepath.Join(s.home, ".knack"), 0o755); err != nil {
		return nil, err
	}
	l.sites[size] = s
	syscall.Sync() // or the writing back would run during the first measurement
	return s, s.command("git", "init", "-q").Run()
}

// command runs in the project, with nothing of the real home and no telemetry.
func (s *site) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.project
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
		"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "GIT_ALLOW_PROTOCOL=file",
	}
	return cmd
}

func (s *site) deleteCache() error { return os.RemoveAll(filepath.Join(s.home, ".knack", "cache")) }

func report(what string, took time.Duration) {
	fmt.Printf("  %-58s %10.3f ms\n", what, took.Seconds()*1000)
}

func (l *lab) atLeast(what string, got, target float64) {
	l.judge(what, got, "≥", target, got >= target)
}

func (l *lab) atMost(what string, got, target float64) {
	l.judge(what, got, "≤", target, got <= target)
}

func (l *lab) judge(what string, got float64, sign string, target float64, met bool) {
	l.judged++
	verdict := "met"
	if !met {
		verdict = "MISSED"
		l.missed++
	}
	fmt.Printf("  %-58s %10.2f     %s %g: %s\n", what, got, sign, target, verdict)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
