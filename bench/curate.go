//go:build linux

package main

import (
	"errors"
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

// benchCurate times a run that archives as many as its cap allows, and marks the rest stale.
func benchCurate(l *lab) error {
	top := filepath.Join(l.dir, "curate")
	s := &site{home: filepath.Join(top, "home"), project: l.dir}
	shelf := filepath.Join(s.home, ".knack", "agents", "ops", "skills")
	names, err := corpus.Grow(l.library, l.skills, shelf, large)
	if err == nil {
		err = corpus.Attribute(shelf, names, "ops", time.Now())
	}
	if err != nil {
		return err
	}
	knack := func(args ...string) error { return s.command(l.knack, append(args, "--agent", "ops")...).Run() }
	// As save_skill leaves them: with an archive of each, and a record of use.
	if err := errors.Join(knack("curator", "backup"), s.command("cp", "-a", s.home, filepath.Join(top, "saved")).Run()); err != nil {
		return err
	}
	reset := func(keepArchives bool) func() error {
		return func() error {
			defer syscall.Sync()
			err := errors.Join(os.RemoveAll(s.home), s.command("cp", "-a", filepath.Join(top, "saved"), s.home).Run(), knack("list"))
			if !keepArchives {
				err = errors.Join(err, os.RemoveAll(filepath.Join(s.home, ".knack", "archives")))
			}
			return err
		}
	}
	pass := func(label string, days int, before func() error, want string, args ...string) contender {
		c := s.contender(label, want, l.knack, append(args, "--agent", "ops", "--as-of", time.Now().AddDate(0, 0, days).Format(time.DateOnly))...)
		c.before = before
		return c
	}
	verify := s.contender("knack verify, 10,000 skills that an agent wrote", names[large-1], l.knack, "verify", "--agent", "ops")
	verify.before = reset(true)
	contenders := []contender{
		verify,
		pass("curator run, marking all stale", 20, nil, "To go back", "curator", "run"),
		pass("curator run, archiving half", 40, reset(true), "holds back", "curator", "run"),
		pass("the same, with no archive made before", 40, reset(false), "holds back", "curator", "run"),
		pass("curate, archiving half as duplicates", 0, reset(true), "nearly duplicates", "curate"),
	}
	times, err := race(3, contenders...)
	if err != nil {
		return err
	}
	for i, c := range contenders[1:] {
		l.atMost("times verify: "+c.label, ratio(times[i+1], times[0]), 5)
	}
	benchDedupe(l)
	return nil
}

// benchDedupe takes skills that are all unlike, which is the costly case: each is the
// first half of one real description and the second half of another.
func benchDedupe(l *lab) {
	described := slices.DeleteFunc(slices.Clone(l.skills), func(s corpus.Skill) bool { return s.Description == nil })
	random, summaries := rand.New(rand.NewPCG(1, 1)), make([]string, large)
	for i := range summaries {
		a, b := described[random.IntN(len(described))], described[random.IntN(len(described))]
		first, second := strings.Fields(*a.Description), strings.Fields(*b.Description)
		summaries[i] = fmt.Sprint(a.Name, i, " ", strings.Join(append(first[:len(first)/2], second[len(second)/2:]...), " "))
	}
	var medians []time.Duration
	for _, n := range []int{large / 10, large} {
		samples := make([]time.Duration, 9)
		for i := range samples {
			began := time.Now()
			search.Duplicates(summaries[:n])
			samples[i] = time.Since(began)
		}
		medians = append(medians, percentile(samples, 50))
		report(fmt.Sprintf("finding duplicates among %d", n), medians[len(medians)-1])
	}
	l.atMost("growth for ten times the skills; quadratic is 100", ratio(medians[1], medians[0]), 30)
}
