package delivery

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/text/fault"
)

// defaultHomes has the home folder in each provider's standard image.
var defaultHomes = map[string]string{
	"e2b":     "/home/user",
	"daytona": "/home/daytona",
	"tenki":   "/home/tenki",
}

// A target is an agent's sandbox, with the defaults filled in.
type target struct {
	sandbox.Address
	backend  string // "" for an agent without a sandbox, which may still pull
	node     string // the only machine that can reach the sandbox; "" for any
	mount    string // the home as the agent sees it, if that differs
	userOnly bool   // user-only skills are delivered too
}

func (s *Syncer) targetOf(state *registry.State, agent string) target {
	box := state.Agents[agent].Sandbox
	if box == nil {
		return target{Address: sandbox.Address{Dir: s.Dir}}
	}

	mount := box.Mount
	if box.Backend == Pull && box.Home == "" {
		mount = state.Requests[agent].Home
	}
	return target{
		Address: sandbox.Address{
			ID:   box.ID,
			User: box.User,
			Home: cmp.Or(box.Home, defaultHomes[box.Backend]),
			Dir:  cmp.Or(box.Dir, s.Dir),
		},
		backend:  box.Backend,
		node:     box.Node,
		mount:    mount,
		userOnly: box.UserOnly != nil && *box.UserOnly,
	}
}

// exists reports whether the agent has been given a sandbox.
func (t target) exists() bool { return t.backend != "" }

// pulls reports whether the agent fetches its skills, so that no gateway writes to it.
func (t target) pulls() bool { return t.backend == Pull || !t.exists() }

// writesTo reports whether this process delivers to a sandbox.
func (s *Syncer) writesTo(t target) bool {
	return !t.pulls() && (t.node == "" || t.node == s.Node)
}

// place returns a text that differs between any two sandboxes. It is stored, to notice when an agent moves.
func (t target) place() string {
	return strings.Join([]string{t.backend, t.node, t.ID, t.Home, t.Dir}, " ")
}

// skillsDir returns the skills' folder as the agent sees it.
func (t target) skillsDir() string {
	home := cmp.Or(t.mount, t.Home, "~")
	return path.Join(filepath.ToSlash(home), t.Dir)
}

// whyExcluded says why a skill stays out of the sandbox, where the model could read it unmarked.
// It returns "" for a skill that may be delivered.
func (t target) whyExcluded(entry *shelf.Entry, trust catalog.Trust) string {
	switch {
	case entry.UserOnly && !t.userOnly:
		return "it is user-only"
	case trust == catalog.Community:
		return "it has not been reviewed"
	}
	return ""
}

// Inside returns a skill's folder as its agent sees it, or "" if the skill has none in a sandbox.
func (s *Syncer) Inside(agent string, skill *catalog.Skill) string {
	state := s.Registry.Last()
	t := s.targetOf(state, agent)

	switch {
	case !t.exists():
		return ""
	case skill.Shelf.Path(".") == registry.Workspace(agent):
		return path.Join(t.skillsDir(), skill.Path)
	case t.whyExcluded(skill.Entry, skill.Trust()) != "":
		return ""
	case skill.Tier == catalog.Private || skill.Tier == catalog.Commons:
		return path.Join(t.skillsDir(), sandbox.User, skill.Name)
	case skill.Tier != catalog.Project && state.Selection(agent, false).Has(skill.Path):
		return path.Join(t.skillsDir(), sandbox.System, skill.Path)
	}
	return ""
}

// open connects to a sandbox without waking it. A local home that has gone counts as a cold sandbox,
// and is made again only if create is set.
func (s *Syncer) open(ctx context.Context, t target, create bool) (sandbox.Sandbox, error) {
	if IsLocal(t.backend) {
		return openFolder(t.Address, create)
	}

	provider := s.Providers[t.backend]
	if provider == nil {
		return nil, fault.Invalidf("this knack cannot reach the backend %.40q", t.backend)
	}
	if t.ID == "" {
		return nil, sandbox.Cold
	}

	ctx, cancel := context.WithTimeout(ctx, sandbox.StepTimeout)
	defer cancel()
	return provider(ctx, t.Address)
}

func openFolder(at sandbox.Address, create bool) (sandbox.Sandbox, error) {
	_, err := os.Stat(at.Home)
	if !errors.Is(err, fs.ErrNotExist) {
		return sandbox.Folder(at), nil // the sync itself reports any other failure
	}
	if !create {
		return nil, sandbox.Cold
	}

	err = os.MkdirAll(at.Home, 0o755)
	if err != nil {
		return nil, err
	}
	return sandbox.Folder(at), nil
}
