// Package api is every operation of the gateway, each defined once as a [Route]. The gateway
// serves them, and the command line calls them: over HTTP with --server, and otherwise directly.
//
// A route is a variable, followed by the function that handles it. Its Summary, and the doc tags of its input and
// its result, become the OpenAPI document, so each must make sense with no other text around it.
package api

import (
	"context"
	"net/http"
)

// A Route is one operation. The fields of In are tagged as path or query parameters, or named Body. Pass each
// route to define, and the gateway serves it.
type Route[In, Out any] struct {
	ID      string
	Method  string
	Path    string
	Role    Role
	Summary string
	Handle  func(context.Context, *Call, *In) (Out, error)

	// Status is the HTTP status of a success, if that is not 200.
	Status int
	// Upload allows a body that is large enough for a skill's archive.
	Upload bool
	// UncheckedBody is for a POST whose handler checks the JSON object in the input's RawBody itself.
	UncheckedBody bool
}

// A Scoped is the input of a route that is about one agent.
type Scoped struct {
	Agent string `path:"agentId" doc:"An agent's ID, or ~ for the token's own."`
}

func (s *Scoped) agent() string { return s.Agent }

// Run checks the caller's role, handles the call, and sends what it changed on to sandboxes.
func (r *Route[In, Out]) Run(ctx context.Context, c *Call, in *In) (out Out, err error) {
	var agent string
	if scoped, ok := any(in).(interface{ agent() string }); ok {
		agent = scoped.agent()
	}
	c.Agent, err = c.Caller.May(r.Role, agent)
	if err != nil {
		return out, err
	}

	if r.Method == http.MethodGet {
		return r.Handle(ctx, c, in)
	}
	c.Track(ctx, r.ID, func(ctx context.Context) {
		out, err = r.Handle(ctx, c, in)
	})
	return out, err
}

// A NameInput names one of an agent's skills.
type NameInput struct {
	Scoped
	Name string `path:"name"`
}

// orZero returns a request's body, or the zero value if the body was left out.
func orZero[T any](body *T) T {
	if body == nil {
		var zero T
		return zero
	}
	return *body
}
