package gate

// A role is what kind of actor someone is. The zero role may do nothing.
type role int

const (
	agentRole role = iota + 1
	curatorRole
	ownerRole
	adminRole
)

// The names in history of the actors that hold no token.
const (
	PersonName  = "person"
	ServerName  = "knack"
	CuratorName = "curator"
)

// ownerPrefix starts the name in history of an owner, which goes on with the ID of the token.
const ownerPrefix = "owner:"

// An Actor is who makes a change. The policy decides by the actor's role, never by its name.
type Actor struct {
	role  role
	agent string // the one agent that an owner, an agent or a curator acts for
	name  string
	// forAdmin says that an admin started this curator, which may then also tidy the commons.
	forAdmin bool
}

// Person returns the person at this machine, who has an admin's powers.
func Person() Actor { return Admin(PersonName) }

// Server returns a gateway that registers, as it starts, the skills that its operator gave it.
func Server() Actor { return Admin(ServerName) }

// Admin returns an operator, under the name that history shows.
func Admin(name string) Actor { return Actor{role: adminRole, name: name} }

// Owner returns the person who looks after one agent, under the name that history shows.
func Owner(agent, name string) Actor { return Actor{role: ownerRole, agent: agent, name: name} }

// Agent returns a model that acts through its tools or its sandbox.
func Agent(id string) Actor { return Actor{role: agentRole, agent: id, name: "agent:" + id} }

// Curator returns the curator that this actor starts for an agent. It never reaches further
// than the actor who started it.
func (a Actor) Curator(agent string) Actor {
	if !a.actsFor(agent) {
		return Actor{}
	}
	return Actor{role: curatorRole, agent: agent, name: CuratorName, forAdmin: a.IsAdmin()}
}

// Name returns the actor's name in history.
func (a Actor) Name() string { return a.name }

// IsAdmin reports whether the actor is an admin, or the person at this machine.
func (a Actor) IsAdmin() bool { return a.role == adminRole }

// IsPerson reports whether the actor is an admin or an owner, and not a model.
func (a Actor) IsPerson() bool { return a.role == adminRole || a.role == ownerRole }

func (a Actor) actsFor(agent string) bool {
	return a.IsAdmin() || a.agent != "" && a.agent == agent
}
