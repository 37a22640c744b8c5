//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
)

const agents = 1000

func agentName(n int) string { return fmt.Sprint("agent-", n) }

// A testFleet is a gateway over a site's skills.
type testFleet struct {
	*daemon
	site  *site
	admin *api.Client
	ids   []string // of the registered skills

	// indexes and loads are the requests that the agents can make, each with its own token.
	indexes []request
	loads   []request
}

// startFleet starts a gateway over a library of some size.
func (l *lab) startFleet(size int) (*testFleet, error) {
	s, err := l.site(size)
	if err != nil {
		return nil, err
	}
	server, admin, err := l.gateway(s, "--skills-dir", s.skills)
	if err != nil {
		return nil, err
	}
	return &testFleet{daemon: server, site: s, admin: admin}, nil
}

func (f *testFleet) assign(agent, id string, enabled bool) error {
	route := api.Disable
	if enabled {
		route = api.Enable
	}
	input := api.AssignInput{SkillInput: api.SkillInput{ID: id}, Body: &api.Assignee{Agent: &agent}}
	_, err := route.Call(context.Background(), f.admin, input)
	return err
}

func (f *testFleet) enableForAll(ids []string) error {
	for _, id := range ids {
		err := f.assign("*", id, true)
		if err != nil {
			return err
		}
	}
	return nil
}

// registerMissing adds the skills that the server skipped for want of a description, and notes every ID.
func (f *testFleet) registerMissing() error {
	ctx := context.Background()
	registered, err := api.ListSkills.Call(ctx, f.admin, api.ListInput{})
	if err != nil {
		return err
	}
	idByPath := map[string]string{}
	for _, entry := range registered {
		idByPath[entry.Path] = entry.ID
	}

	for i, name := range f.site.names {
		path := filepath.Join(f.site.skills, name)
		id := idByPath[path]
		if id == "" {
			id = fmt.Sprint("skill-", i)
			registration := fleet.Registration{ID: id, Name: name, Description: name, Path: path}
			_, err = api.Register.Call(ctx, f.admin, api.RegisterInput{Body: registration})
			if err != nil {
				return err
			}
		}
		f.ids = append(f.ids, id)
	}
	return nil
}

// addAgent gives the nth agent a token, and its share of the skills.
func (f *testFleet) addAgent(n int) error {
	ctx := context.Background()
	agent := api.Scoped{Agent: agentName(n)}
	_, err := api.PutAgent.Call(ctx, f.admin, api.PutAgentInput{Scoped: agent, Body: &api.Settings{}})
	if err != nil {
		return err
	}
	token, err := api.IssueToken.Call(ctx, f.admin, api.IssueInput{Scoped: agent, Body: api.TokenRole{Role: "agent"}})
	if err != nil {
		return err
	}
	for i := n; i < len(f.ids); i += agents {
		err = f.assign(agent.Agent, f.ids[i], true)
		if err != nil {
			return err
		}
	}

	asAgent := &api.Client{URL: f.admin.URL, Token: token.Secret}
	commands, err := api.ListCommands.Call(ctx, asAgent, api.CommandsInput{Scoped: agent})
	if err != nil {
		return err
	}
	base := "/api/agents/" + agent.Agent
	f.indexes = append(f.indexes, newRequest(base+"/index", token.Secret, ""))
	for _, command := range commands {
		body, _ := json.Marshal(map[string]string{"name": command.Skill}) // only strings
		f.loads = append(f.loads, newRequest(base+"/tools/load_skill", token.Secret, string(body)))
	}
	return nil
}
