package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
)

// agentFlag is the value of --agent. It refuses a second agent, which would silently replace the first.
type agentFlag struct{ session *session }

func (f agentFlag) String() string { return f.session.agent }
func (agentFlag) Type() string     { return "string" }

func (f agentFlag) Set(id string) error {
	if f.session.agentGiven && id != f.session.agent {
		return errors.New("a command acts for one agent, so run it once for each")
	}
	f.session.agent = id
	f.session.agentGiven = true
	return nil
}

// A breadth marks a command that affects every agent, which --agent would only seem to narrow.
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

// checkAgent checks the ID in --agent, and that the command can be narrowed to one agent.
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
