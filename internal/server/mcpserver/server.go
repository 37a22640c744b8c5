// Package mcpserver serves one agent's catalog over the Model Context Protocol:
// its tools, its index, and the skills extension with its skill:// resources.
package mcpserver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/tools"
)

// Codex shows only the first 250 characters of a server whose tools it defers.
const instructions = "Skills: written procedures for particular tasks. load_skill's description lists some, and list_skills searches all. " +
	"Before a routine or specialised task, look for a skill that fits, load it and follow it."

// Options say what to serve, and to whom.
type Options struct {
	App     *app.App
	Catalog *catalog.Catalog
	Agent   string
	Client  *client.Client // nil if unknown
	Version string
	// Remote is a server for one request over HTTP. It asks no questions, and only with
	// Owner do its prompts reach user-only skills.
	Remote, Owner bool
	// Track wraps each call of a tool, so that what the call changes is logged under the caller's
	// token and reaches sandboxes. It may be nil.
	Track func(ctx context.Context, call func(context.Context))
	// Tell turns a failure into what the client may know of it. It may be nil.
	Tell func(error) error
	// Warn hears, once each, of the skills that cannot be read and of commands that clash.
	Warn func(string)
}

// A Server is safe for concurrent use.
type Server struct {
	Options
	mcp *mcp.Server
	// A server has one client, and cannot tell its conversations apart.
	session  *tools.Session
	tools    []tools.Tool
	distills bool

	mu       sync.Mutex
	asked    map[string]*tools.Question // by the state that a client sends back
	index    string                     // as last announced
	view     *catalog.View
	reported map[string]bool
}

// New makes a server. It reads no skill yet.
func New(ctx context.Context, opts Options) (*Server, error) {
	capabilities := &mcp.ServerCapabilities{
		Tools:     &mcp.ToolCapabilities{ListChanged: true},
		Prompts:   &mcp.PromptCapabilities{ListChanged: true},
		Resources: &mcp.ResourceCapabilities{ListChanged: true},
	}
	capabilities.AddExtension(extensionID, map[string]any{"directoryRead": true})
	s := &Server{Options: opts, session: &tools.Session{Catalog: opts.Catalog}, reported: map[string]bool{}, asked: map[string]*tools.Question{}}
	if opts.Remote {
		s.session = opts.App.Tools.RemoteSession(opts.Agent, opts.Catalog)
		capabilities.Tools.ListChanged, capabilities.Prompts.ListChanged, capabilities.Resources.ListChanged = false, false, false
	}
	s.tools = opts.App.Tools.For(ctx, opts.Agent, s.session)
	_, records := opts.App.Learning.Switches(ctx, opts.Agent)
	s.distills = records && !opts.Remote && slices.ContainsFunc(s.tools, func(t tools.Tool) bool { return t.Name == tools.SaveSkill })
	sdk := &mcp.ServerOptions{
		Capabilities: capabilities,
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = uncached },
	}
	if len(s.tools) > 0 {
		sdk.Instructions = instructions
	}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "knack", Version: opts.Version}, sdk)
	s.mcp.AddReceivingMiddleware(s.noteActivity, s.tellErrors, s.offerIndex, s.listResources, s.offerPrompts)
	s.addPrompts()
	s.addTools()
	s.addResources()
	return s, s.addExtension()
}

// noteActivity leaves out what a client may send by itself while nobody is there.
func (s *Server) noteActivity(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != "ping" && !strings.HasSuffix(method, "/list") && !strings.HasPrefix(method, "notifications/") {
			s.App.Active(s.Agent)
		}
		return next(ctx, method, req)
	}
}

func (s *Server) told(err error) error {
	// An error of the protocol was made for the client, and is its own mistake.
	_, ofProtocol := errors.AsType[*jsonrpc.Error](err)
	if err == nil || ofProtocol || s.Tell == nil {
		return err
	}
	return s.Tell(err)
}

func (s *Server) tellErrors(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		return result, s.told(err)
	}
}

// uncached marks an answer that is one agent's, and may change at any moment.
var uncached = mcp.Cacheable{CacheScope: "private"}

// endWith cancels requests when life ends. The SDK would wait for them, and so for a script.
func endWith(life context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			return next(ctx, method, req)
		}
	}
}

// Run serves one connection until it closes or ctx ends. A Server runs once.
func (s *Server) Run(ctx context.Context, transport mcp.Transport) error {
	ctx, stop := context.WithCancel(ctx)
	s.mcp.AddReceivingMiddleware(endWith(ctx))
	var announcer sync.WaitGroup
	announcer.Go(func() { s.announceChanges(ctx) })
	err := s.mcp.Run(ctx, transport)
	stop()
	announcer.Wait()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// announceChanges tells clients that their lists are out of date. Answers do
// not depend on it: each one looks for changes itself.
func (s *Server) announceChanges(ctx context.Context) {
	const (
		shortestPause = 500 * time.Millisecond
		idleRatio     = 50 // without watches, looking takes at most 2% of a processor
	)
	for previous := time.Duration(0); ; {
		began := time.Now()
		s.announce(ctx)
		// One slow look is a change being read; two in a row are the usual cost.
		took := time.Since(began)
		pause := max(shortestPause, idleRatio*min(took, previous))
		previous = took
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (s *Server) announce(ctx context.Context) {
	view, omit, err := s.current(ctx)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A client's own folders can change the index while the view stays the same.
	if view == s.view && omit == nil {
		return
	}
	// The SDK notifies when a feature is added, and adding one again replaces it.
	index := view.Index(omit).Text
	if index != s.index {
		s.addTools()
	}
	if view != s.view {
		s.addResources()
		s.addPrompts()
	}
	s.remember(view, index)
}

// remember sets what later changes are measured from. The caller holds s.mu.
func (s *Server) remember(view *catalog.View, index string) {
	s.view, s.index = view, index
	for _, p := range view.Problems {
		s.warnOnce(p.String())
	}
}

// warnOnce needs s.mu to be held.
func (s *Server) warnOnce(warning string) {
	if !s.reported[warning] {
		s.reported[warning] = true
		s.Warn(warning)
	}
}

// current returns the view, and the test for what the client lists by itself.
func (s *Server) current(ctx context.Context) (*catalog.View, func(*catalog.Skill) bool, error) {
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return nil, nil, err
	}
	omit, err := s.App.Catalogs.OmitFor(ctx, s.Client)
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view == nil && !s.Remote {
		s.remember(view, view.Index(omit).Text)
	}
	return view, omit, nil
}
