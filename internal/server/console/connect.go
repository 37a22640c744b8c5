package console

import (
	"github.com/knack/knack/internal/api"
)

func connectRoutes() routes {
	return routes{
		pages: map[string]handler{"connect": showClients},
		forms: map[string]action{
			"clients/{client}/connect":    connectClient,
			"clients/{client}/disconnect": disconnectClient,
		},
	}
}

type connectPage struct {
	api.Clients
	Gateway string // the address at which the browser has reached the gateway
}

func showClients(r *request) error {
	clients, err := call(r, api.ListClients, struct{}{})
	if err != nil {
		return err
	}

	p := connectPage{Clients: clients, Gateway: "http://" + r.req.Host}
	if r.isSecure() {
		p.Gateway = "https://" + r.req.Host
	}
	return show(r, view{Template: "connect", Title: "Connect", Section: sectionConnect}, p)
}

func (r *request) namedClient() api.ClientInput {
	return api.ClientInput{ID: r.req.PathValue("client")}
}

func describeConnection(isConnected bool) string {
	if isConnected {
		return "connected"
	}
	return "not connected"
}

// expectConnected fails unless the coding agent is connected, or is not, as the form's page showed it. Otherwise
// the notice would offer to undo someone else's change.
func (r *request) expectConnected(shown bool) error {
	clients, err := call(r, api.ListClients, struct{}{})
	if err != nil || !clients.Personal {
		return err // any other gateway knows no state, and refuses the change itself
	}

	for _, client := range clients.Clients {
		if client.ID == r.namedClient().ID && client.Connected != shown {
			return changedMeanwhile(client.Title, describeConnection(shown), describeConnection(client.Connected))
		}
	}
	return nil
}

func connectClient(r *request) (outcome, error) {
	if err := r.expectConnected(false); err != nil {
		return outcome{}, err
	}

	client, err := call(r, api.ConnectClient, r.namedClient())
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{
		Text:   client.Title + " is connected. Restart it to use knack's skills.",
		Button: "Undo",
		Action: r.Base + "clients/" + client.ID + "/disconnect",
	}), nil
}

func disconnectClient(r *request) (outcome, error) {
	if err := r.expectConnected(true); err != nil {
		return outcome{}, err
	}

	client, err := call(r, api.DisconnectClient, r.namedClient())
	if err != nil {
		return outcome{}, err
	}

	message := client.Title + " is disconnected."
	if client.InProject {
		message = "knack is out of your own settings for " + client.Title + ". The project's settings still have it."
	}
	return r.done(notice{Text: message, Button: "Undo", Action: r.Base + "clients/" + client.ID + "/connect"}), nil
}
