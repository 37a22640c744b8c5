package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// Clients are the coding agents that knack can connect to.
type Clients struct {
	Personal bool          `json:"personal" doc:"The gateway serves only its own machine, so it looks for clients."`
	Clients  []ClientState `json:"clients"`
}

// A ClientState says how one coding agent stands on the gateway's machine.
type ClientState struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Found     bool   `json:"found" doc:"Its program or its settings are on this machine."`
	Connected bool   `json:"connected" doc:"The user's settings name knack."`
	InProject bool   `json:"inProject" doc:"The settings of the project that the gateway runs in name knack."`
	Settings  string `json:"settings,omitempty" doc:"The user's settings file."`
}

// ListClients says which coding agents are on the gateway's machine, and which are connected.
var ListClients = define(&Route[struct{}, Clients]{
	ID:      "list-clients",
	Method:  "GET",
	Path:    "/api/admin/clients",
	Role:    Admin,
	Summary: "List the coding agents on the gateway's machine, and say which are connected",
	Handle:  listClients,
})

func listClients(_ context.Context, c *Call, _ *struct{}) (Clients, error) {
	out := Clients{Personal: c.Personal}
	for _, known := range client.All {
		out.Clients = append(out.Clients, c.clientState(known))
	}
	return out, nil
}

func (c *Call) clientState(known *client.Client) ClientState {
	state := ClientState{ID: known.ID, Title: known.Title}
	if !c.Personal {
		return state
	}

	places := c.App.Folders.Places()
	state.Connected = known.ConnectedIn(places, false)
	state.InProject = known.ConnectedIn(places, true)
	state.Found = state.Connected || state.InProject || known.IsInstalled(places)
	state.Settings = known.UserSettings(places)
	return state
}

// A ClientInput names a coding agent.
type ClientInput struct {
	ID string `path:"client"`
}

// ConnectClient does what 'knack connect' does for the default agent, on the gateway's machine.
var ConnectClient = define(&Route[ClientInput, ClientState]{
	ID:      "connect-client",
	Method:  "PUT",
	Path:    "/api/admin/clients/{client}",
	Role:    Admin,
	Summary: "Add knack to a coding agent's settings, if the gateway serves only its own machine",
	Handle:  connectClient,
})

func connectClient(ctx context.Context, c *Call, in *ClientInput) (ClientState, error) {
	known, err := c.personalClient(in.ID)
	if err != nil {
		return ClientState{}, err
	}
	server := known.UserServer("", c.App.Home())
	changed, err := c.editClient(ctx, known, server)
	if err != nil {
		return ClientState{}, err
	}

	if !server.CanStart() {
		c.warn("knack is not on PATH, where %s will look for it; install it with: go install ./cmd/knack", known.Title)
	}
	if changed {
		if err := c.allowSaving(ctx); err != nil {
			c.warn("the tool save_skill stays off: %v", err)
		}
	}
	return c.clientState(known), nil
}

// DisconnectClient takes knack's MCP server out of the user's settings for a coding agent.
var DisconnectClient = define(&Route[ClientInput, ClientState]{
	ID:      "disconnect-client",
	Method:  "DELETE",
	Path:    "/api/admin/clients/{client}",
	Role:    Admin,
	Summary: "Remove knack from a coding agent's settings, if the gateway serves only its own machine",
	Handle:  disconnectClient,
})

func disconnectClient(ctx context.Context, c *Call, in *ClientInput) (ClientState, error) {
	known, err := c.personalClient(in.ID)
	if err != nil {
		return ClientState{}, err
	}
	if _, err := c.editClient(ctx, known, nil); err != nil {
		return ClientState{}, err
	}
	return c.clientState(known), nil
}

func (c *Call) personalClient(id string) (*client.Client, error) {
	known, err := client.Find(id)
	if err != nil {
		return nil, fault.Mark(fault.NotFound, err)
	}
	if !c.Personal {
		return nil, fault.Conflictf("this gateway serves other machines, so it changes no coding agent's settings; "+
			"run 'knack connect %s' where %s is installed", known.ID, known.Title)
	}
	return known, nil
}

// editClient puts a server in the user's settings, or for nil takes knack's out.
func (c *Call) editClient(ctx context.Context, known *client.Client, server *client.Server) (changed bool, err error) {
	edit, err := known.Connect(c.App.Folders.Places(), false, server)
	if err != nil {
		return false, fault.Mark(fault.Invalid, err)
	}
	if !edit.Changed() {
		return false, nil
	}

	g, err := c.App.Gate(ctx)
	if err != nil {
		return false, err
	}
	return true, g.EditClientSettings(ctx, c.Caller.Actor(), edit.Path, edit.Apply)
}

// allowSaving turns on the default agent's save_skill, which asks before it saves.
func (c *Call) allowSaving(ctx context.Context) error {
	agent, _, err := c.App.Agents.Get(ctx, catalog.DefaultAgent)
	if err != nil || slices.Contains(agent.Tools, tools.SaveSkill) {
		return err
	}

	names := append(slices.Clone(agent.Tools), tools.SaveSkill)
	in := PutAgentInput{Scoped: Scoped{Agent: catalog.DefaultAgent}, Body: &Settings{Tools: &names}}
	_, err = PutAgent.Call(ctx, &Client{Service: c.Service, Caller: c.Caller}, in)
	return err
}
