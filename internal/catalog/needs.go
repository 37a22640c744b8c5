package catalog

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Need is a requirement that this machine does not meet. It holds names,
// never values.
type Need struct {
	Kind string // "variable", "command", "skill" or "platform"
	Name string
	Help string
}

// Needs are the requirements of one skill that are not met.
type Needs []Need

func (n Need) String() string {
	if n.Kind == "variable" {
		return n.Name
	}
	return n.Kind + " " + n.Name
}

// String lists needs as "API_KEY, command jq".
func (needs Needs) String() string {
	words := make([]string, len(needs))
	for i, n := range needs {
		words[i] = n.String()
	}
	return strings.Join(words, ", ")
}

// Names lists variables and commands by name alone, and the rest with their kind.
func (needs Needs) Names() []string {
	names := make([]string, len(needs))
	for i, n := range needs {
		if n.Kind == "command" {
			names[i] = n.Name
		} else {
			names[i] = n.String()
		}
	}
	return names
}

// A Checker finds the requirements that skills lack. It looks each command up only once,
// so make a new Checker for each request.
type Checker struct {
	view     *View
	commands map[string]bool
	// Here says that the agent runs on this machine, even if it is served as a remote one.
	Here bool
}

// Checker returns a checker for skills of this view.
func (v *View) Checker() *Checker { return &Checker{view: v} }

// seesMachine reports whether this machine is the agent's.
func (c *Checker) seesMachine() bool { return c.Here || !c.view.catalog.settings.Remote }

// Unchecked returns the requirements that Missing says nothing of, because the agent is on another machine.
func (c *Checker) Unchecked(r *skill.Requirements) Needs {
	if r == nil || c.seesMachine() {
		return nil
	}

	var needs Needs
	for _, v := range r.Env {
		if !v.Optional {
			needs = append(needs, Need{Kind: "variable", Name: v.Name, Help: v.Help})
		}
	}
	for _, name := range r.Commands {
		needs = append(needs, Need{Kind: "command", Name: name})
	}
	if len(r.AnyCommands) > 0 {
		needs = append(needs, Need{Kind: "command", Name: text.List(r.AnyCommands, "or")})
	}
	if len(r.Platforms) > 0 {
		needs = append(needs, Need{Kind: "platform", Name: text.List(r.Platforms, "or")})
	}
	return needs
}

// Missing returns the requirements that are not met.
func (c *Checker) Missing(r *skill.Requirements) Needs {
	if r == nil {
		return nil
	}
	if !c.seesMachine() {
		r = &skill.Requirements{Skills: r.Skills} // this machine says nothing about the others
	}

	var needs Needs
	for _, v := range r.Env {
		if !v.Optional && strings.TrimSpace(os.Getenv(v.Name)) == "" {
			needs = append(needs, Need{Kind: "variable", Name: v.Name, Help: v.Help})
		}
	}
	for _, name := range r.Commands {
		if !c.hasCommand(name) {
			needs = append(needs, Need{Kind: "command", Name: name})
		}
	}
	if len(r.AnyCommands) > 0 && !slices.ContainsFunc(r.AnyCommands, c.hasCommand) {
		needs = append(needs, Need{Kind: "command", Name: text.List(r.AnyCommands, "or")})
	}
	for _, name := range r.Skills {
		if needed := c.view.named(name); needed == nil || needed.IsDisabled() {
			needs = append(needs, Need{Kind: "skill", Name: name})
		}
	}
	if len(r.Platforms) > 0 && !slices.Contains(r.Platforms, runtime.GOOS) {
		needs = append(needs, Need{Kind: "platform", Name: text.List(r.Platforms, "or")})
	}
	return needs
}

func (c *Checker) hasCommand(name string) bool {
	if strings.ContainsAny(name, `/\`) && !filepath.IsAbs(name) {
		return true // one of the skill's own scripts
	}
	if found, ok := c.commands[name]; ok {
		return found
	}

	if c.commands == nil {
		c.commands = map[string]bool{}
	}
	_, err := exec.LookPath(name)
	c.commands[name] = err == nil
	return err == nil
}
