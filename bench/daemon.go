//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
)

// A daemon is a server in a process of its own, on loopback.
type daemon struct {
	*exec.Cmd
	address string
}

// start waits for the line in which a server says where it listens.
func start(cmd *exec.Cmd) (*daemon, error) {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	err = cmd.Start()
	if err != nil {
		return nil, err
	}

	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "serving on http://"); ok {
			return &daemon{Cmd: cmd, address: address}, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %w", cmd, cmd.Wait())
}

func (d *daemon) stop() {
	_ = d.Process.Signal(os.Interrupt) // it may have ended
	_ = d.Wait()
}

const adminToken = "a-token-for-the-benchmark"

func (l *lab) gateway(s *site, args ...string) (*daemon, *api.Client, error) {
	cmd := s.command(l.knack, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	home, err := os.MkdirTemp(l.dir, "gateway-")
	if err != nil {
		return nil, nil, err
	}
	cmd.Env = append(cmd.Env, "KNACK_ADMIN_TOKEN="+adminToken, "KNACK_HOME="+home)
	d, err := start(cmd)
	if err != nil {
		return nil, nil, err
	}
	return d, &api.Client{URL: "http://" + d.address, Token: adminToken}, nil
}

const bareMode = "-bare"

// serveBare answers each path and body with what a file has for it, and does nothing else.
func serveBare(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var answers map[string][]byte
	err = json.Unmarshal(data, &answers)
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}

	fmt.Printf("serving on http://%s\n", l.Addr())
	return http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.URL.Path
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			key = string(body)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(answers[key])))
		_, _ = w.Write(answers[key]) // the client counts what is missing
	}))
}
