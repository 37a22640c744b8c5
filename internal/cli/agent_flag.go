package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
)

// agentFlag refuses a second agent, which would silently replace the first.
type agentFlag struct{ s *session }

func (f agentFlag) String() string { return f.s.agent }
func (agentFlag) Type() string     { return "string" }

func (f agentFlag) Set(id string) error {
	if f.s.agentGiven && id != f.s.agent {
		return errors.New("a command acts for one agent, so run it once for each")
	}
	f.s.agent, f.s.agentGiven = id, true
	return nil
}

// A breadth marks a command that --agent would only seem to narrow.
type breadth string

const (
	// concernsAll warns about --agent.
	concernsAll breadth = "concerns"
	// changesAll refuses --agent, since the change is hard to take back.
	changesAll breadth = "changes"
)

const breadthAnnotation = "breadth"

// everyAgent gives a command its breadth.
func everyAgent(b breadth, cmd *cobra.Command) *cobra.Command {
	return annotate(cmd, breadthAnnotation, string(b))
}

// checkAgent speaks up where --agent would only seem to narrow a command.
func (s *session) checkAgent(cmd *cobra.Command) error {
	if s.agentGiven {
		name := cmd.Parent().Name() + " " + cmd.Name()
		switch breadth(cmd.Annotations[breadthAnnotation]) {
		case changesAll:
			return fmt.Errorf("'%s' changes the skill for every agent; leave out --agent", name)
		case concernsAll:
			s.warn(fmt.Sprintf("'%s' concerns every agent, and not only %.64s", name, s.agent))
		}
	}
	return catalog.CheckAgent(s.agent)
}
