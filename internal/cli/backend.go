package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/fleet/sandbox/remote"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/postgres"
	"github.com/knack/knack/internal/storage/s3"
	"github.com/knack/knack/internal/storage/store"
)

// useBackends takes PostgreSQL, S3 and the sandboxes' providers from the environment.
func useBackends(opts *app.Options) {
	host, _ := os.Hostname() // without one, KNACK_NODE gives the name
	opts.Node, opts.Providers = cmp.Or(strings.TrimSpace(os.Getenv("KNACK_NODE")), host), remote.Providers(os.Getenv)
	if address := strings.TrimSpace(os.Getenv("KNACK_DATABASE_URL")); address != "" {
		opts.Connect = func(ctx context.Context, mayCreate func() error) (*store.Store, error) {
			return postgres.Open(ctx, address, mayCreate)
		}
	}
	if location := strings.TrimSpace(os.Getenv("KNACK_BLOB_URL")); location != "" {
		opts.Bucket = func(hold func(bool) (func(), error)) (blob.Store, error) { return s3.Open(location, hold) }
	}
}

// scope is the agent of --agent, or on a gateway without that flag the token's own.
func (s *session) scope() api.Scoped {
	if s.server != "" && !s.agentGiven {
		return api.Scoped{Agent: api.Own}
	}
	return api.Scoped{Agent: s.agent}
}

func (s *session) api() (*api.Client, error) {
	if s.caller != nil {
		return s.caller, nil
	}
	c := &api.Client{URL: s.server, Token: strings.TrimSpace(os.Getenv("KNACK_TOKEN")), Caller: api.Caller{Role: api.Admin, Name: gate.PersonName}}
	where := "changed on " + s.server
	if s.server == "" {
		a, err := s.open()
		if err != nil {
			return nil, err
		}
		c.Service, where = api.NewService(a, "", version()), "changed here, in "+s.short(a.Where())
	}
	say := sync.OnceFunc(func() { s.note(where) })
	c.Changed = func(warnings []string) {
		say()
		for _, warning := range warnings {
			s.warn(warning)
		}
	}
	s.caller = c
	return c, nil
}

// call runs a route, on the gateway or here.
func call[In, Out any](ctx context.Context, s *session, route *api.Route[In, Out], in In) (out Out, err error) {
	c, err := s.api()
	if err != nil {
		return out, err
	}
	return route.Call(ctx, c, in)
}

// show runs a route, and prints its result as JSON or as text.
func show[In, Out any](ctx context.Context, s *session, route *api.Route[In, Out], in In, asText func(Out)) error {
	out, err := call(ctx, s, route, in)
	if err != nil {
		return err
	} else if s.json {
		return printJSON(s.output, out)
	}
	asText(out)
	return nil
}

// interruptible adapts a command that an interrupt ends between two commits, never in one.
func (s *session) interruptible(f func(context.Context, []string) error) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer collectLess()()
		return f(ctx, args)
	})
}
