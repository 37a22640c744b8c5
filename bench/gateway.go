//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

func benchGateway(l *lab) error {
	f, err := l.startFleet(large)
	if err != nil {
		return err
	}
	defer f.stop()

	err = f.registerMissing()
	if err != nil {
		return err
	}
	for n := range agents {
		err = f.addAgent(n)
		if err != nil {
			return err
		}
	}

	// First each agent has its own 10 skills, 100 shared ones and the bundled 7. Then it has all.
	err = l.compareReads(f, "117 skills each", f.ids[:100])
	if err != nil {
		return err
	}
	err = l.compareReads(f, "all skills each", f.ids[100:])
	if err != nil {
		return err
	}
	return l.soak(f)
}

// compareReads enables more skills for every agent, and then measures indexes and loads.
func (l *lab) compareReads(f *testFleet, label string, moreSkills []string) error {
	err := f.enableForAll(moreSkills)
	if err != nil {
		return err
	}
	err = l.compareWithBare(f, "index, "+label, f.indexes)
	if err != nil {
		return err
	}
	return l.compareWithBare(f, "load, "+label, f.loads)
}

// compareWithBare races the gateway with a bare server that has the gateway's answers.
func (l *lab) compareWithBare(f *testFleet, label string, requests []request) error {
	requests = slices.Clone(requests)
	began := time.Now()
	answers, err := collectAnswers(f.daemon, requests)
	if err != nil {
		return err
	}
	report(label+": a first request", time.Since(began)/time.Duration(len(requests)))

	bare, err := l.startBare(answers)
	if err != nil {
		return err
	}
	defer bare.stop()

	rates := map[*daemon][]float64{}
	for range 5 {
		for _, server := range []*daemon{f.daemon, bare} {
			rate, err := drive(server, requests, 2*time.Second)
			if err != nil {
				return err
			}
			rates[server] = append(rates[server], rate)
		}
	}

	ours := percentile(rates[f.daemon], 50)
	theirs := percentile(rates[bare], 50)
	l.atLeast(fmt.Sprintf("%s: %.0f a second over a bare %.0f", label, ours, theirs), ours/theirs, 0.5)
	return nil
}

// collectAnswers asks each request once, and notes the size of its answer in the request.
func collectAnswers(server *daemon, requests []request) (map[string][]byte, error) {
	conn, err := dial(server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	answers := map[string][]byte{}
	for i, r := range requests {
		body, err := conn.ask(r)
		if err != nil {
			return nil, err
		}
		answers[r.key] = bytes.Clone(body)
		requests[i].size = len(body)
	}
	return answers, nil
}

func (l *lab) startBare(answers map[string][]byte) (*daemon, error) {
	data, err := json.Marshal(answers)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(l.dir, "answers.json")
	err = os.WriteFile(file, data, 0o644)
	if err != nil {
		return nil, err
	}

	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(exec.Command(self, bareMode, file))
}

// soak mixes indexes and loads for five minutes, and changes an assignment every second.
func (l *lab) soak(f *testFleet) error {
	const (
		seconds = 300
		window  = 60
	)
	requests := slices.Concat(slices.Repeat(f.indexes, len(f.loads)/len(f.indexes)), f.loads)

	var resident []float64
	for n := range seconds {
		_, err := drive(f.daemon, requests, time.Second)
		if err != nil {
			return err
		}
		mib, err := memory(f.Process.Pid, "VmRSS")
		if err != nil {
			return err
		}
		resident = append(resident, mib)

		err = f.assign(agentName(n), f.ids[n+agents/2], false)
		if err != nil {
			return err
		}
	}

	early := slices.Max(resident[:window])
	late := slices.Max(resident[seconds-window:])
	l.atMost(fmt.Sprintf("memory: the fifth minute's %.0f MiB over the first's %.0f", late, early), late/early, 1.1)
	return nil
}
