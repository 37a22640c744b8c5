package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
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

// checkAgent speaks up where --agent would only seem to narrow a command.
func (s *session) checkAgent(cmd *cobra.Command) error {
	if s.agentGiven {
		switch name := cmd.Parent().Name() + " " + cmd.Name(); name {
		case "fleet rollback", "fleet delete":
			return fmt.Errorf("'%s' changes the skill for every agent; leave out --agent", name)
		case "config set", "config unset", "curator set", "fleet register", "fleet assignments", "fleet audit":
			s.warn(fmt.Sprintf("'%s' concerns every agent, and not only %.64s", name, s.agent))
		}
	}
	return app.CheckAgent(s.agent)
}
