//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/knack/knack/internal/testkit/corpus"
)

// searchFigures are what searching one library costs.
type searchFigures struct {
	build, short, task time.Duration
	mib                float64
}

func benchSearch(l *lab) error {
	short, tasks, err := queriesByLength()
	if err != nil {
		return err
	}
	ours, theirs, err := compareSearches(l, large, short, tasks)
	if err != nil {
		return err
	}
	l.atLeast("times faster than FTS5, short queries", ratio(theirs.short, ours.short), 5)
	l.atLeast("times faster than FTS5, whole tasks", ratio(theirs.task, ours.task), 20)
	l.atLeast("times faster than FTS5, first build", ratio(theirs.build, ours.build), 1)
	l.atMost("peak MiB of a server that builds and answers", ours.mib, 200)

	s := l.sites[large]
	times, err := race(21,
		s.contender("knack search, warm", "pdf", l.knack, "search", "merge two pdf files"),
		s.contender("knack list, warm", s.names[large-1], l.knack, "list"),
	)
	if err != nil {
		return err
	}
	l.atMost("cost of search over cost of list", ratio(times[0], times[1]), 2)

	tenth, _, err := compareSearches(l, large/10, short, tasks)
	if err != nil {
		return err
	}
	l.atMost("growth from 1,000 to 10,000 skills: first build", ratio(ours.build, tenth.build), 10)
	l.atMost("growth: short queries", ratio(ours.short, tenth.short), 10)
	l.atMost("growth: whole tasks", ratio(ours.task, tenth.task), 10)
	l.atMost("growth: memory", ours.mib/tenth.mib, 10)
	return nil
}

func queriesByLength() (short, tasks []string, err error) {
	const longestShort, shortestTask = 15, 128 // words
	queries, err := corpus.Lines[struct{ Query string }]("queries.jsonl")
	for _, q := range queries {
		if n := len(strings.Fields(q.Query)); n <= longestShort {
			short = append(short, q.Query)
		} else if n >= shortestTask {
			tasks = append(tasks, q.Query)
		}
	}
	// FTS5 takes most of a second for a task, so a third of them must do.
	for i := range len(tasks) / 3 {
		tasks[i] = tasks[3*i]
	}
	return short, tasks[:len(tasks)/3], err
}

func compareSearches(l *lab, size int, short, tasks []string) (ours, theirs searchFigures, err error) {
	fmt.Printf("  with %d skills:\n", size)
	s, err := l.site(size)
	if err != nil {
		return ours, theirs, err
	}
	peer, err := newFTS5(s)
	if err != nil {
		return ours, theirs, err
	}
	first := s.contender("knack search, every cache deleted", "pdf", l.knack, "search", "pdf")
	first.before = s.deleteCache
	builds, err := race(5, first, peer.build())
	if err != nil {
		return ours, theirs, err
	}
	ours.build = builds[0]
	theirs.build = builds[1]

	// The server builds its own index, so that its peak memory includes that.
	err = s.deleteCache()
	if err != nil {
		return ours, theirs, err
	}
	err = peer.start()
	if err != nil {
		return ours, theirs, err
	}
	defer func() { err = errors.Join(err, peer.stop()) }()

	server, err := l.serve(s, "")
	if err != nil {
		return ours, theirs, err
	}
	defer server.Close()

	_, err = server.call("list_skills", "query", "builds the index")
	if err != nil {
		return ours, theirs, err
	}
	ours.short, theirs.short, err = raceQueries("short queries", server, peer, short)
	if err != nil {
		return ours, theirs, err
	}
	ours.task, theirs.task, err = raceQueries("whole tasks", server, peer, tasks)
	if err != nil {
		return ours, theirs, err
	}
	ours.mib, err = memory(server.pid, "VmHWM")
	return ours, theirs, err
}

// raceQueries asks each query once of each, in turns, and returns 95th percentiles.
func raceQueries(label string, s *server, peer *fts5, queries []string) (ours, theirs time.Duration, err error) {
	var ourTimes, theirTimes []time.Duration
	for _, query := range queries {
		took, err := s.call("list_skills", "query", query)
		if err != nil {
			return 0, 0, err
		}
		ourTimes = append(ourTimes, took)

		took, err = peer.search(query)
		if err != nil {
			return 0, 0, err
		}
		theirTimes = append(theirTimes, took)
	}

	ours = percentile(ourTimes, 95)
	theirs = percentile(theirTimes, 95)
	report(fmt.Sprintf("list_skills, %d %s, 95th percentile", len(queries), label), ours)
	report("FTS5, the same", theirs)
	return ours, theirs, nil
}
