package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
)

// agentFlag is the value of --agent. It keeps each value, so that a second cannot silently replace the first.
type agentFlag struct{ session *session }

func (f agentFlag) String() string { return f.session.agent }
func (agentFlag) Type() string     { return "string" }

func (f agentFlag) Set(id string) error {
	if !slices.Contains(f.session.agents, id) {
		f.session.agents = append(f.session.agents, id)
	}
	f.session.agent = id
	f.session.agentGiven = true
	return nil
}

// A breadth marks a command that is not about exactly one agent.
type breadth string

const (
	// concernsAll warns about --agent.
	concernsAll breadth = "concerns"
	// changesAll refuses --agent, since the change is hard to take back.
	changesAll breadth = "changes"
	// takesMany lets --agent be repeated, or hold several IDs with commas between.
	takesMany breadth = "many"
)

const breadthAnnotation = "breadth"

// everyAgent gives a command its breadth.
func everyAgent(b breadth, cmd *cobra.Command) *cobra.Command {
	return annotate(cmd, breadthAnnotation, string(b))
}

// checkAgent checks the ID in --agent, and that the command can be narrowed to one agent.
func (s *session) checkAgent(cmd *cobra.Command) error {
	if breadth(cmd.Annotations[breadthAnnotation]) == takesMany {
		return s.splitAgents()
	}
	if len(s.agents) > 1 {
		return usagef("'%s' acts for one agent, so give --agent once, and run it once for each", cmd.CommandPath())
	}

	if s.agentGiven {
		name := cmd.Parent().Name() + " " + cmd.Name()
		switch breadth(cmd.Annotations[breadthAnnotation]) {
		case changesAll:
			return fmt.Errorf("'%s' changes the skill for every agent; leave out --agent", name)
		case concernsAll:
			s.warn(fmt.Sprintf("'%s' concerns every agent, and not only %.64s", name, s.agent))
		case takesMany:
		}
	}
	return catalog.CheckAgent(s.agent)
}

// splitAgents leaves one checked ID in each element of s.agents.
func (s *session) splitAgents() error {
	var agents []string
	for _, list := range s.agents {
		for id := range strings.SplitSeq(list, ",") {
			if err := catalog.CheckAgent(id); err != nil {
				return err
			}
			agents = append(agents, id)
			s.agent = id
		}
	}
	s.agents = agents
	return nil
}
