package cli

import (
	"github.com/knack/knack/internal/api"
)

// A reader is what every command that reads skills is given. Its functions are called only
// once the flags have been parsed.
type reader struct {
	out    *output
	client func() (*api.Client, error)
	scope  func() api.Scoped
}

func (s *session) reader() reader {
	return reader{out: s.output, client: s.readingClient, scope: s.scope}
}

// readingClient adds the flags that only make sense on this machine: --refs and --client.
func (s *session) readingClient() (*api.Client, error) {
	codingAgent, err := s.client()
	if err != nil {
		return nil, err
	}
	c, err := s.api()
	if err != nil || c.Service == nil {
		return c, err
	}

	c.Service.Local = api.Local{Catalog: s.catalog, Client: codingAgent, Attend: s.attend}
	return c, nil
}

// warnAll prints the warnings of an answer.
func (o *output) warnAll(warnings []string) {
	for _, warning := range warnings {
		o.warn(warning)
	}
}
