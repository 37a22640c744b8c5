package tools

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

// A Provider decides which tools each agent of an installation has.
type Provider struct {
	Folders  *stack.Folders
	Catalogs *stack.Catalogs
	Learning *learn.Service
	Managers *install.Managers
	Runner   script.Runner
	// ForAll are the optional tools that are turned on for every agent.
	ForAll []string
}

// CheckNames refuses a name that is no tool, and returns those of the names that are off by default.
func CheckNames(names []string) ([]string, error) {
	for _, name := range names {
		if !slices.Contains(Optional, name) && !slices.Contains(Standard, name) {
			return nil, fault.Invalidf("unknown tool %.40q; those that can be turned on are %s",
				name, text.List(Optional, "and"))
		}
	}
	isUnnamed := func(tool string) bool { return !slices.Contains(names, tool) }
	return slices.DeleteFunc(slices.Clone(Optional), isUnnamed), nil
}

// For returns an agent's tools, for one conversation.
func (p *Provider) For(ctx context.Context, id string, s *Session) []Tool {
	all := All(s)
	if all == nil {
		return nil
	}
	agent, _, _ := p.Learning.Agent(ctx, id) // settings that cannot be read turn nothing on
	turnedOn := slices.Concat(p.ForAll, agent.Tools)

	// With named folders or pinned references, the agent would not see what it installed.
	canInstall := p.Folders.Discover && !s.Catalog.Pinned()
	if canInstall && slices.Contains(turnedOn, ManageSkill) {
		open := func(ctx context.Context) (*install.Manager, error) { return p.Managers.ForTool(ctx, id, s.Catalog) }
		all = append(all, manageTool(s.Catalog, open))
	}

	canRun := p.Folders.Home != "" && !p.Folders.Serving
	if canRun && slices.Contains(turnedOn, RunScript) {
		all = append(all, runTool(s, p.Runner, disk.Under(p.Folders.Home, "agents", id, "scripts")))
	}

	canSave := p.Folders.Saving(id) != nil && !s.Catalog.Pinned()
	if canSave && (agent.SkillLearning || slices.Contains(turnedOn, SaveSkill)) {
		all = append(all, p.saveTool(id, s))
	}
	return all
}

func (p *Provider) saveTool(agent string, s *Session) Tool {
	// Whoever answers a tool's question on a gateway holds the agent's token, and may be the model.
	answerer := gate.Person()
	if p.Folders.Serving {
		answerer = gate.Agent(agent)
	}
	open := func(ctx context.Context) (*learn.Author, error) { return p.Learning.Author(ctx, agent) }
	return saver{session: s, answerer: answerer, open: open}.tool()
}

// RemoteSession returns the session for one request over the network.
func (p *Provider) RemoteSession(agent string, c *catalog.Catalog) *Session {
	return &Session{Catalog: c, Log: p.Learning.UntrustedLoads(agent)}
}
