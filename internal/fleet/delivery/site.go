package delivery

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// The backends that need no provider.
const (
	Host   = "host"
	Docker = "docker"
	Pull   = "pull"
	None   = "none"
)

var homes = map[string]string{Host: "", Docker: "", Pull: "", "e2b": "/home/user", "daytona": "/home/daytona", "tenki": "/home/tenki"}

// Backends are all that can be chosen.
var Backends = []string{Host, Docker, "e2b", "daytona", "tenki", Pull, None}

// A site is an agent's sandbox, with the defaults filled in.
type site struct {
	sandbox.Address
	backend, node string
	mount         string // the home as the agent sees it, if that differs
	userOnly      bool
}

// site has no backend for an agent without a sandbox, which may still pull.
func (c *Syncer) site(state *registry.State, agent string) site {
	s := state.Agents[agent].Sandbox
	if s == nil {
		return site{Address: sandbox.Address{Dir: c.Dir}}
	}
	at := sandbox.Address{ID: s.ID, User: s.User, Home: cmp.Or(s.Home, homes[s.Backend]), Dir: cmp.Or(s.Dir, c.Dir)}
	seen := s.Mount
	if s.Backend == Pull && s.Home == "" {
		seen = state.Requests[agent].Home
	}
	return site{at, s.Backend, s.Node, seen, s.UserOnly != nil && *s.UserOnly}
}

// IsLocal reports whether a backend's home is a folder on a gateway's machine.
func IsLocal(backend string) bool { return backend == Host || backend == Docker }

func (s site) pulls() bool { return s.backend == Pull || s.backend == "" }

// reaches reports whether this process is one that writes to a sandbox.
func (c *Syncer) reaches(s site) bool { return !s.pulls() && (s.node == "" || s.node == c.Node) }

// place differs between any two sandboxes.
func (s site) place() string {
	return strings.Join([]string{s.backend, s.node, s.ID, s.Home, s.Dir}, " ")
}

// inside is the skills' folder as the agent sees it.
func (s site) inside() string {
	return path.Join(filepath.ToSlash(cmp.Or(s.mount, s.Home, "~")), s.Dir)
}

// Merge returns an agent's sandbox after a change of the settings that are given. It is nil for none.
func Merge(was *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) {
	s := store.Sandbox{Backend: given.Backend}
	if was != nil && cmp.Or(given.Backend, was.Backend) == was.Backend {
		s = *was
	}
	s.Home, s.ID, s.Mount, s.Node = cmp.Or(given.Home, s.Home), cmp.Or(given.ID, s.ID), cmp.Or(given.Mount, s.Mount), cmp.Or(given.Node, s.Node)
	if s.User, s.UserOnly = cmp.Or(given.User, s.User), cmp.Or(given.UserOnly, s.UserOnly); given.Dir != "" {
		s.Dir = path.Clean(given.Dir)
	}
	if s.Backend == None {
		return nil, nil
	}
	return &s, check(s)
}

// isProviderID lets through only what is safe in a URL's path and host.
func isProviderID(id string) bool {
	return len(id) <= 200 && !strings.HasPrefix(id, ".") && strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func check(s store.Sandbox) error {
	local, all := IsLocal(s.Backend), s.Home+s.Mount+s.Node+s.User+s.Dir
	switch {
	case !slices.Contains(Backends, s.Backend):
		return fault.Invalidf("a sandbox's backend is %s", text.List(Backends, "or"))
	case len(all) > 4096 || strings.ContainsFunc(all, unicode.IsControl):
		return fault.Invalidf("a sandbox's settings may have 4,096 bytes, and no control character")
	case local && !filepath.IsAbs(s.Home):
		return fault.Invalidf("a %s sandbox needs a home: the full path of a folder on the gateway's machine", s.Backend)
	case !local && s.Home != "" && !path.IsAbs(s.Home), s.Mount != "" && !path.IsAbs(s.Mount):
		return fault.Invalidf("home and mount are full paths")
	case s.Mount != "" && s.Backend != Docker, s.Node != "" && !local, s.User != "" && s.Backend != "e2b":
		return fault.Invalidf("mount is only for docker, node for host and docker, and user for e2b")
	case !isProviderID(s.ID):
		return fault.Invalidf("the sandbox id %.80q is not letters, digits, dots, hyphens and underscores", s.ID)
	case s.Dir != "":
		return sandbox.CheckDir(s.Dir)
	}
	return nil
}

// open creates a local home only when told that the sandbox is there: one that has gone is cold.
func (c *Syncer) open(ctx context.Context, s site, create bool) (sandbox.Sandbox, error) {
	if IsLocal(s.backend) {
		if _, err := os.Stat(s.Home); !errors.Is(err, fs.ErrNotExist) {
			return sandbox.Folder(s.Address), nil
		} else if !create {
			return nil, sandbox.Cold
		}
		return sandbox.Folder(s.Address), os.MkdirAll(s.Home, 0o755)
	}
	provider := c.Providers[s.backend]
	if provider == nil {
		return nil, fault.Invalidf("this knack cannot reach the backend %.40q", s.backend)
	} else if s.ID == "" {
		return nil, sandbox.Cold
	}
	ctx, cancel := context.WithTimeout(ctx, sandbox.Brief)
	defer cancel()
	return provider(ctx, s.Address)
}
