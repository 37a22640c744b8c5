package api

import (
	"cmp"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/text/fault"
)

// A Role is what a token may do. Each role has the powers of the roles before it.
type Role int

// The roles.
const (
	Agent Role = iota // a model may hold this token
	Owner             // a person, for one agent
	Admin
)

var roleNames = []string{"agent", "owner", "admin"}

func (r Role) String() string { return roleNames[r] }

// A Caller is who makes a call.
type Caller struct {
	Role  Role
	Agent string // "" for an admin
	Name  string // in history and the audit log
	Label string // of the token, or a person's user name; it may be ""
	// Expires is when the caller's token stops working, or the zero time.
	Expires time.Time

	tokenHash string // "" for a caller without a token
}

// auditName returns the caller's name in the audit log, such as "admin:first" or "admin:k3v9x2m4qa (deploy job)".
func (c Caller) auditName() string {
	if c.Label == "" {
		return c.Name
	}
	return c.Name + " (" + c.Label + ")"
}

// Actor returns the caller as the gate's policy knows it.
func (c Caller) Actor() gate.Actor {
	switch c.Role {
	case Admin:
		return gate.Admin(c.Name)
	case Owner:
		return gate.Owner(c.Agent, c.Name)
	}
	return gate.Agent(c.Agent)
}

// Own stands in a path for the caller's own agent, which for an admin is the default one.
const Own = "~"

// May returns the agent that a call is about, if the caller has the role for it.
func (c Caller) May(role Role, agent string) (string, error) {
	if agent == Own || agent == "" {
		agent = cmp.Or(c.Agent, catalog.DefaultAgent)
	}
	if c.Role < role {
		return "", fault.Forbiddenf("this is an %s token, and that needs an %s token", c.Role, role)
	}
	if c.Role != Admin && agent != c.Agent {
		return "", fault.Forbiddenf("this token is for %s, and not for %.64s", c.Agent, agent)
	}
	return agent, catalog.CheckAgent(agent)
}
