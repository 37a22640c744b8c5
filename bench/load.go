//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A server is a running knack mcp and a client connected to it.
type server struct {
	*mcp.ClientSession
	pid int
}

func (l *lab) serve(s *site, config string) (*server, error) {
	file := filepath.Join(s.home, ".knack", "config.yaml")
	if err := os.WriteFile(file, []byte(config), 0o644); err != nil {
		return nil, err
	}
	defer os.Remove(file)
	cmd := s.command(l.knack, "mcp")
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return nil, err
	}
	return &server{ClientSession: session, pid: cmd.Process.Pid}, nil
}

// call times one tool call with one argument, from request to decoded answer.
func (s *server) call(tool, key, value string) (time.Duration, error) {
	began := time.Now()
	params := &mcp.CallToolParams{Name: tool, Arguments: map[string]string{key: value}}
	result, err := s.CallTool(context.Background(), params)
	if err == nil && result.IsError {
		err = fmt.Errorf("%s failed for %.60q", tool, value)
	}
	return time.Since(began), err
}

func benchLoad(l *lab) error {
	watched, err := compareLoads(l, "with watches", "", 2000)
	if err != nil {
		return err
	}
	l.atMost("cost at 10,000 over cost at 10, with watches", watched, 1.5)
	unwatched, err := compareLoads(l, "without watches", "skills: {watch: false}", 100)
	fmt.Printf("  %-58s %10.2f\n", "cost at 10,000 over cost at 10, without watches", unwatched)
	return err
}

// compareLoads loads the same skills from a small server and a large one, in turns, and returns the ratio.
func compareLoads(l *lab, label, config string, calls int) (float64, error) {
	var servers []*server
	for _, size := range []int{10, large} {
		s, err := l.site(size)
		if err != nil {
			return 0, err
		}
		started, err := l.serve(s, config)
		if err != nil {
			return 0, err
		}
		defer started.Close()
		servers = append(servers, started)
	}

	names := l.sites[10].names
	samples := make([][]time.Duration, len(servers))
	for call := range calls {
		for i, s := range servers {
			took, err := s.call("load_skill", "name", names[call%len(names)])
			if err != nil {
				return 0, err
			}
			samples[i] = append(samples[i], took)
		}
	}

	few := percentile(samples[0], 50)
	many := percentile(samples[1], 50)
	report("load_skill at 10 skills, "+label, few)
	report("load_skill at 10,000 skills, "+label, many)
	return ratio(many, few), nil
}
