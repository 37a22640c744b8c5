package gate

import (
	"context"
	"slices"
)

// Notices says where the request's changes have put edits that raced with them.
func (r *Request) Notices() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.notices)
}

func (r *Request) notify(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notices = append(r.notices, message)
}

// notifier returns who hears of a recovered edit: the caller of a request, or else the program.
func (g *Gate) notifier(ctx context.Context) func(message string) {
	request, ok := ctx.Value(requestKey{}).(*Request)
	if !ok {
		return g.Notify
	}
	return request.notify
}
