package api

import (
	"context"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// A Spec is what a server must know of a route, whatever the types of its input and its result.
type Spec struct {
	ID            string
	Method        string
	Path          string
	Role          Role
	Summary       string
	Status        int
	Upload        bool
	UncheckedBody bool
	In, Out       reflect.Type
}

// A Handler runs a route on the input that a request gave.
// If it returns no error, the call's Answer holds the result.
type Handler func(context.Context, *Call) error

// A Response is written by the server itself, which gives it an ETag and reuses its bytes.
type Response struct {
	Body func(huma.Context)
}

// An Operation is a [Route] of any types.
type Operation interface {
	Spec() Spec
	// Register has huma parse each request into the route's input, and then call serve.
	// It is here and not in the gateway because huma needs the input's type at compile time.
	Register(h huma.API, op huma.Operation, serve func(context.Context, Handler) *Response)
}

var operations []Operation

// define adds a route to the list that the gateway serves.
func define[In, Out any](route *Route[In, Out]) *Route[In, Out] {
	operations = append(operations, route)
	return route
}

// Operations returns every route.
func Operations() []Operation { return slices.Clone(operations) }

// Spec implements [Operation].
func (r *Route[In, Out]) Spec() Spec {
	return Spec{
		ID:            r.ID,
		Method:        r.Method,
		Path:          r.Path,
		Role:          r.Role,
		Summary:       r.Summary,
		Status:        r.Status,
		Upload:        r.Upload,
		UncheckedBody: r.UncheckedBody,
		In:            reflect.TypeFor[In](),
		Out:           reflect.TypeFor[Out](),
	}
}

// Register implements [Operation].
func (r *Route[In, Out]) Register(h huma.API, op huma.Operation, serve func(context.Context, Handler) *Response) {
	huma.Register(h, op, func(ctx context.Context, in *In) (*Response, error) {
		handle := func(ctx context.Context, c *Call) error {
			out, err := r.Run(ctx, c, in)
			if err != nil || c.Answer != nil {
				return err
			}
			c.Answer, err = Encode(out)
			return err
		}
		return serve(ctx, handle), nil
	})
}
