//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
)

const (
	agents = 1000
	shared = 100 // skills that every agent has at first
)

// A crowd is a gateway whose agents each have a token, and a share of the skills to themselves.
type crowd struct {
	*daemon
	admin          *api.Client
	ids            []string
	indexes, loads []request
}

func (c *crowd) assign(agent, id string, enabled bool) error {
	route := api.Disable
	if enabled {
		route = api.Enable
	}
	_, err := route.Call(context.Background(), c.admin, api.AssignInput{SkillInput: api.SkillInput{ID: id}, Body: &api.Assignee{Agent: &agent}})
	return err
}

func (c *crowd) share(ids []string) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, c.assign("*", id, true))
	}
	return err
}

// register adds the skills that the server passed over for want of a description.
func (c *crowd) register(s *site) error {
	ctx := context.Background()
	skills, err := api.ListSkills.Call(ctx, c.admin, api.ListInput{})
	ids := map[string]string{}
	for _, registered := range skills {
		ids[registered.Path] = registered.ID
	}
	for i, name := range s.names {
		r := fleet.Registration{ID: fmt.Sprint("skill-", i), Name: name, Description: name, Path: filepath.Join(s.skills, name)}
		if ids[r.Path] == "" && err == nil {
			_, err = api.Register.Call(ctx, c.admin, api.RegisterInput{Body: r})
		}
		c.ids = append(c.ids, cmp.Or(ids[r.Path], r.ID))
	}
	return err
}

func (c *crowd) addAgents() error {
	ctx := context.Background()
	for n := range agents {
		agent := api.Scoped{Agent: fmt.Sprint("agent-", n)}
		_, err := api.PutAgent.Call(ctx, c.admin, api.PutAgentInput{Scoped: agent, Body: &api.Settings{}})
		issued, tokenErr := api.IssueToken.Call(ctx, c.admin, api.IssueInput{Scoped: agent, Body: api.TokenRole{Role: "agent"}})
		for i := n; i < len(c.ids); i += agents {
			err = cmp.Or(err, c.assign(agent.Agent, c.ids[i], true))
		}
		commands, listErr := api.ListCommands.Call(ctx, &api.Client{URL: c.admin.URL, Token: issued.Secret}, api.CommandsInput{Scoped: agent})
		if err = cmp.Or(err, tokenErr, listErr); err != nil {
			return err
		}
		at := "/api/agents/" + agent.Agent
		c.indexes = append(c.indexes, newRequest(at+"/index", issued.Secret, ""))
		for _, command := range commands {
			body, _ := json.Marshal(map[string]string{"name": command.Skill})
			c.loads = append(c.loads, newRequest(at+"/tools/load_skill", issued.Secret, string(body)))
		}
	}
	return nil
}

// crowd starts a gateway over a library of some size.
func (l *lab) crowd(size int) (*site, *crowd, error) {
	s, err := l.site(size)
	if err != nil {
		return nil, nil, err
	}
	c := &crowd{}
	c.daemon, c.admin, err = l.gateway(s, "--skills-dir", s.skills)
	return s, c, err
}

func benchGateway(l *lab) error {
	s, c, err := l.crowd(large)
	if err != nil {
		return err
	}
	defer c.stop()
	if err = c.register(s); err == nil {
		err = errors.Join(c.addAgents(), c.share(c.ids[:shared]))
	}
	if err == nil {
		err = errors.Join(l.beside(c, "index, 117 skills each", c.indexes), l.beside(c, "load, 117 skills each", c.loads))
	}
	if err == nil {
		err = c.share(c.ids[shared:])
	}
	if err == nil {
		err = errors.Join(l.beside(c, "index, all skills each", c.indexes), l.beside(c, "load, all skills each", c.loads))
	}
	if err != nil {
		return err
	}
	return l.soak(c)
}

// beside races the gateway with a bare server that has its answers.
func (l *lab) beside(c *crowd, label string, requests []request) error {
	first, err := dial(c.daemon)
	if err != nil {
		return err
	}
	defer first.Close()
	answers, requests, began := map[string][]byte{}, slices.Clone(requests), time.Now()
	for i, r := range requests {
		body, err := first.ask(r)
		if err != nil {
			return err
		}
		answers[r.key], requests[i].size = bytes.Clone(body), len(body)
	}
	report(label+": a first request", time.Since(began)/time.Duration(len(requests)))
	data, _ := json.Marshal(answers) // plain data
	file := filepath.Join(l.dir, "answers.json")
	self, err := os.Executable()
	if err = cmp.Or(err, os.WriteFile(file, data, 0o644)); err != nil {
		return err
	}
	bare, err := start(exec.Command(self, bareMode, file))
	if err != nil {
		return err
	}
	defer bare.stop()
	var rates [2][]float64
	for range 5 {
		for i, d := range []*daemon{c.daemon, bare} {
			rate, err := drive(d, requests, 2*time.Second)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	ours, theirs := percentile(rates[0], 50), percentile(rates[1], 50)
	l.atLeast(fmt.Sprintf("%s: %.0f a second over a bare %.0f", label, ours, theirs), ours/theirs, 0.5)
	return nil
}

// soak mixes indexes and loads for five minutes, and changes an assignment every second.
func (l *lab) soak(c *crowd) error {
	const seconds, window = 300, 60
	requests := slices.Concat(slices.Repeat(c.indexes, len(c.loads)/len(c.indexes)), c.loads)
	var resident []float64
	for n := range seconds {
		_, err := drive(c.daemon, requests, time.Second)
		held, memoryErr := memory(c.Process.Pid, "VmRSS")
		if err = cmp.Or(err, memoryErr, c.assign(fmt.Sprint("agent-", n), c.ids[n+agents/2], false)); err != nil {
			return err
		}
		resident = append(resident, held)
	}
	early, late := slices.Max(resident[:window]), slices.Max(resident[seconds-window:])
	l.atMost(fmt.Sprintf("memory: the fifth minute's %.0f MiB over the first's %.0f", late, early), late/early, 1.1)
	return nil
}
