package cli

import (
	"context"
	"sync"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/gate"
)

// A backend is what a command needs to call operations and print their results.
// Its functions may be called only once the flags have been parsed.
type backend struct {
	out    *output
	person prompter
	// client reaches the gateway, or else the service on this machine.
	client func() (*api.Client, error)
	// scope returns the agent that the command acts for.
	scope func() api.Scoped
	// agents returns each ID in --agent, for a command that takes many.
	agents func() []string
	// given reports whether the flag with this name was on the command line.
	given func(flag string) bool
	// opened returns this machine's installation, or nil if the command has not opened it.
	opened func() *app.App
}

// backend is for most commands. After a change, it says on which machine the change was made.
func (s *session) backend() backend {
	return backend{
		out:    s.output,
		person: s,
		client: s.apiClient,
		scope:  s.scope,
		agents: func() []string { return s.agents },
		given:  s.given,
		opened: func() *app.App { return s.app },
	}
}

// reader is the backend of a command that reads skills.
func (s *session) reader() backend {
	b := s.backend()
	b.client = s.readingClient
	return b
}

// changer is the backend of a command that changes skills and prints their paths.
func (s *session) changer() backend {
	b := s.backend()
	b.client = s.changingClient
	return b
}

// named addresses one of the agent's skills.
func (b backend) named(name string) api.NameInput {
	return api.NameInput{Scoped: b.scope(), Name: name}
}

// givenAgent returns the ID in --agent, or "" for a command that then covers every agent.
func (b backend) givenAgent() string {
	if !b.given("agent") {
		return ""
	}
	return b.scope().Agent
}

// call runs an operation, on the gateway or on this machine.
func call[In, Out any](ctx context.Context, b backend, route *api.Route[In, Out], in In) (Out, error) {
	client, err := b.client()
	if err != nil {
		var none Out
		return none, err
	}
	return route.Call(ctx, client, in)
}

// show runs an operation, and prints its result as JSON or with asText.
func show[In, Out any](ctx context.Context, b backend, route *api.Route[In, Out], in In,
	asText func(*output, Out),
) error {
	result, err := call(ctx, b, route, in)
	if err != nil {
		return err
	}
	return printResult(b.out, result, asText)
}

// scope returns the agent of --agent. On a gateway, the default is the token's own agent.
func (s *session) scope() api.Scoped {
	if s.server != "" && !s.agentGiven {
		return api.Scoped{Agent: api.Own}
	}
	return api.Scoped{Agent: s.agent}
}

func (s *session) apiClient() (*api.Client, error) {
	if s.api != nil {
		return s.api, nil
	}

	client := &api.Client{
		URL:    s.server,
		Token:  getenv("KNACK_TOKEN"),
		Caller: api.Caller{Role: api.Admin, Name: gate.PersonName},
	}
	where := "changed on " + s.server
	if s.server == "" {
		a, err := s.open()
		if err != nil {
			return nil, err
		}
		client.Service = api.NewService(a, "", version())
		where = "changed here, in " + s.short(a.Where())
	}

	sayWhere := sync.OnceFunc(func() { s.note(where) })
	client.Changed = func(warnings []string) {
		sayWhere()
		s.warnAll(warnings)
	}
	s.api = client
	return client, nil
}

// readingClient applies the flags that only make sense on this machine: --refs and --client.
func (s *session) readingClient() (*api.Client, error) {
	codingAgent, err := s.codingAgent()
	if err != nil {
		return nil, err
	}
	client, err := s.apiClient()
	if err != nil {
		return nil, err
	}

	if client.Service != nil {
		client.Service.Local = api.Local{Catalog: s.catalog, Client: codingAgent, Attend: s.attend}
	}
	return client, nil
}

// changingClient lets an operation on this machine use the terminal. Its commands print the paths
// that they change, so it says where a change was made only if that was on a gateway.
func (s *session) changingClient() (*api.Client, error) {
	shared, err := s.apiClient()
	if err != nil {
		return nil, err
	}
	client := *shared
	client.Warned = s.warnAll
	if client.Service == nil {
		return &client, nil
	}

	client.Changed = s.warnAll
	client.Service.Local = api.Local{Catalog: s.catalog, Attend: s.attend}
	if s.canAsk() {
		client.Service.Local.Choose = s.choose
	}
	return &client, nil
}
