//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/testkit/corpus"
)

// A curatedHome is a home whose agent "ops" has written a large library, with a copy to reset it from.
type curatedHome struct {
	*site
	knack string
	saved string
}

func (l *lab) newCuratedHome() (*curatedHome, error) {
	top := filepath.Join(l.dir, "curate")
	h := &curatedHome{
		site:  &site{home: filepath.Join(top, "home"), project: l.dir},
		knack: l.knack,
		saved: filepath.Join(top, "saved"),
	}
	h.skills = filepath.Join(h.home, ".knack", "agents", "ops", "skills")

	names, err := corpus.Grow(l.library, l.skills, h.skills, large)
	if err != nil {
		return nil, err
	}
	h.names = names
	err = corpus.Attribute(h.skills, names, "ops", time.Now())
	if err != nil {
		return nil, err
	}

	// The backup leaves the skills as save_skill would: with an archive of each, and a record of use.
	err = h.command(h.knack, "curator", "backup", "--agent", "ops").Run()
	if err != nil {
		return nil, err
	}
	return h, h.command("cp", "-a", h.home, h.saved).Run()
}

// reset puts the saved home back, and warms knack's cache of it.
func (h *curatedHome) reset() error {
	defer syscall.Sync()
	err := os.RemoveAll(h.home)
	if err != nil {
		return err
	}
	err = h.command("cp", "-a", h.saved, h.home).Run()
	if err != nil {
		return err
	}
	return h.command(h.knack, "list", "--agent", "ops").Run()
}

func (h *curatedHome) resetWithoutArchives() error {
	defer syscall.Sync()
	err := h.reset()
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(h.home, ".knack", "archives"))
}

// pass returns a contender that curates as of some days from now.
func (h *curatedHome) pass(label string, days int, before func() error, want string, args ...string) contender {
	asOf := time.Now().AddDate(0, 0, days).Format(time.DateOnly)
	c := h.contender(label, want, h.knack, append(args, "--agent", "ops", "--as-of", asOf)...)
	c.before = before
	return c
}

// benchCurate times the curator's passes beside 'knack verify', which also reads every skill.
func benchCurate(l *lab) error {
	h, err := l.newCuratedHome()
	if err != nil {
		return err
	}

	last := h.names[large-1]
	verify := h.contender("knack verify, 10,000 skills that an agent wrote", last, l.knack, "verify", "--agent", "ops")
	verify.before = h.reset
	passes := []contender{
		h.pass("curator run, marking all stale", 20, nil, "To go back", "curator", "run"),
		h.pass("curator run, archiving half", 40, h.reset, "holds back", "curator", "run"),
		h.pass("the same, with no archive made before", 40, h.resetWithoutArchives, "holds back", "curator", "run"),
		h.pass("curate, archiving half as duplicates", 0, h.reset, "nearly duplicates", "curate"),
	}
	times, err := race(3, append([]contender{verify}, passes...)...)
	if err != nil {
		return err
	}

	for i, pass := range passes {
		l.atMost("times verify: "+pass.label, ratio(times[i+1], times[0]), 5)
	}
	benchDuplicates(l)
	return nil
}

func benchDuplicates(l *lab) {
	summaries := unlikeSummaries(l.skills)
	few := timeDuplicates(summaries[:large/10])
	many := timeDuplicates(summaries)
	l.atMost("growth for ten times the skills; quadratic is 100", ratio(many, few), 30)
}

// unlikeSummaries makes the costly case, in which no two skills are duplicates. Each summary is the
// first half of one real description and the second half of another.
func unlikeSummaries(skills []corpus.Skill) []string {
	described := slices.DeleteFunc(slices.Clone(skills), func(s corpus.Skill) bool { return s.Description == nil })
	random := rand.New(rand.NewPCG(1, 1))

	summaries := make([]string, large)
	for i := range summaries {
		a := described[random.IntN(len(described))]
		b := described[random.IntN(len(described))]
		first := strings.Fields(*a.Description)
		second := strings.Fields(*b.Description)
		words := slices.Concat(first[:len(first)/2], second[len(second)/2:])
		summaries[i] = fmt.Sprint(a.Name, i, " ", strings.Join(words, " "))
	}
	return summaries
}

func timeDuplicates(summaries []string) time.Duration {
	samples := make([]time.Duration, 9)
	for i := range samples {
		began := time.Now()
		search.Duplicates(summaries)
		samples[i] = time.Since(began)
	}
	median := percentile(samples, 50)
	report(fmt.Sprintf("finding duplicates among %d", len(summaries)), median)
	return median
}
