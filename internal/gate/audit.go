package gate

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// A Request is the call on whose behalf changes are made. It names the token and the operation in
// the audit log, and collects what was changed. It gives nobody any powers: only an [Actor] does.
type Request struct {
	Caller    string
	Operation string

	mu      sync.Mutex
	changes []string
	notices []string
}

type requestKey struct{}

// WithRequest returns a context whose changes are logged as the request's.
func WithRequest(ctx context.Context, r *Request) context.Context {
	return context.WithValue(ctx, requestKey{}, r)
}

// Changed describes what the request has committed so far. It is "" if that is nothing.
func (r *Request) Changed() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return text.Shorten(strings.Join(r.changes, "; "), longestDetail)
}

func (r *Request) committed(entry store.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes = append(r.changes, entry.Detail)
}

// longestDetail bounds a line of the audit log, in characters.
const longestDetail = 1000

// audited returns the way to write the database, which adds a line to the audit log in the same transaction.
func (g *Gate) audited(ctx context.Context, actor Actor, action, detail string) store.Writer {
	entry := store.Event{
		Time:   time.Now(),
		Actor:  actor.name,
		Action: action,
		Detail: text.Line(text.Shorten(detail, longestDetail)),
	}

	request, ok := ctx.Value(requestKey{}).(*Request)
	if !ok {
		return g.store.Writer(entry, nil)
	}
	entry.Actor = request.Caller
	entry.Action = request.Operation
	return g.store.Writer(entry, request.committed)
}
