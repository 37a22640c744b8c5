package mcpserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
)

// A client over HTTP hears of changes on a stream that it keeps open: the answer to subscriptions/listen, or
// in protocol versions before that method, to a GET. A stream needs no session, so any replica can serve it.

const (
	methodListen = "subscriptions/listen"
	// keepAlive is the longest silence on a GET's stream, which keeps proxies from closing it.
	keepAlive = 25 * time.Second
)

// IsStream reports whether a request asks for announcements, and so lasts until one side ends it.
func IsStream(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == methodListen
}

// A follower tells when an agent's skills have changed. Other agents' changes make a new view too, and do not count.
type follower struct {
	catalog *catalog.Catalog
	view    *catalog.View
	tag     string // of the index and of each skill's version; the same on every replica
}

func newFollower(ctx context.Context, c *catalog.Catalog) (*follower, error) {
	f := &follower{catalog: c}
	_, err := f.hasChanged(ctx)
	return f, err
}

func (f *follower) hasChanged(ctx context.Context) (bool, error) {
	view, err := f.catalog.View(ctx)
	if err != nil || view == f.view {
		return false, err
	}

	h := sha256.New()
	fmt.Fprintln(h, view.Index(nil).Text)
	for _, s := range view.Skills {
		fmt.Fprintln(h, s.Name, s.Disabled, s.Tree, s.Doc.Size, s.Doc.Mtime)
	}
	before := f.tag
	f.view = view
	f.tag = fmt.Sprintf("%x", h.Sum(nil)[:12])
	return f.tag != before, nil
}

// follow calls tell after every look at the skills, until ctx ends or tell fails.
func (f *follower) follow(ctx context.Context, tell func(changed bool) error) {
	ticker := time.NewTicker(shortestPause)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}

		changed, _ := f.hasChanged(ctx) // the client's next request reports the error
		if tell(changed) != nil {
			return
		}
	}
}

// announceWhileListening is middleware that has a remote server announce changes for as long as its client listens.
func (s *Server) announceWhileListening(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != methodListen || !s.Remote {
			return next(ctx, method, req)
		}
		f, err := newFollower(ctx, s.Catalog)
		if err != nil {
			return nil, s.publicError(err)
		}

		ctx, stop := context.WithCancel(ctx)
		var announcer sync.WaitGroup
		defer announcer.Wait()
		defer stop()
		announcer.Go(func() {
			f.follow(ctx, func(changed bool) error {
				if changed { // the SDK notifies when a feature is added again
					s.addTools()
					s.addPrompts()
					s.addResources()
				}
				return nil
			})
		})
		return next(ctx, method, req)
	}
}

// serveAnnouncements answers a GET with a stream of server-sent events. The SDK offers that only with sessions.
func serveAnnouncements(w http.ResponseWriter, r *http.Request, c *catalog.Catalog) {
	f, err := newFollower(r.Context(), c)
	if err != nil {
		http.Error(w, "the skills cannot be read just now", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")

	var lastSent time.Time
	send := func(events string) error {
		lastSent = time.Now()
		_, err := io.WriteString(w, events)
		if err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	}

	// A client that comes back may have missed a change.
	first := ": open\n\n"
	if heard := r.Header.Get("Last-Event-ID"); heard != "" && heard != f.tag {
		first = listsChanged(f.tag)
	}
	if send(first) != nil {
		return
	}

	f.follow(r.Context(), func(changed bool) error {
		switch {
		case changed:
			return send(listsChanged(f.tag))
		case time.Since(lastSent) > keepAlive:
			return send(": open\n\n")
		}
		return nil
	})
}

// listsChanged returns the events that tell a client to read all its lists again.
func listsChanged(id string) string {
	const event = "event: message\nid: %s\n" + `data: {"jsonrpc":"2.0","method":"notifications/%s/list_changed"}` + "\n\n"
	return fmt.Sprintf(event, id, "tools") + fmt.Sprintf(event, id, "prompts") + fmt.Sprintf(event, id, "resources")
}
