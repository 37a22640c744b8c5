// Package mcpserver serves one agent's catalog over the Model Context Protocol: its tools, its index,
// its slash commands as prompts, and the skills extension with its skill:// resources.
package mcpserver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/tools"
)

// instructions are short, since Codex shows only the first 250 characters of a server whose tools it defers.
const instructions = "Skills: written procedures for particular tasks. " +
	"load_skill's description lists some, and list_skills searches all. " +
	"Before a routine or specialised task, look for a skill that fits, load it and follow it."

// maxMessageBytes bounds one message from a client, on either transport.
const maxMessageBytes = 16 << 20

// uncached marks an answer that is one agent's, and may change at any moment.
var uncached = mcp.Cacheable{CacheScope: "private"}

// Options say what to serve, and to whom.
type Options struct {
	App     *app.App
	Catalog *catalog.Catalog
	Agent   string
	Client  *client.Client // nil if unknown
	Version string

	// Remote says that the server is for one request over HTTP. Such a server asks no questions.
	Remote bool
	// Owner lets the prompts of a remote server reach user-only skills.
	Owner bool

	// Track wraps each call of a tool, so that what the call changes is logged under the caller's
	// token and reaches sandboxes. It may be nil.
	Track func(ctx context.Context, call func(context.Context))
	// PublicError turns a failure into what the client may know of it. It may be nil.
	PublicError func(error) error
	// Warn is called once for each skill that cannot be read, and for each clash of slash commands.
	Warn func(string)
}

// A Server serves one client. It is safe for concurrent use.
type Server struct {
	Options
	sdk *mcp.Server
	// There is one session, since a server cannot tell its client's conversations apart.
	session       *tools.Session
	tools         []tools.Tool
	offersDistill bool

	mu             sync.Mutex
	openQuestions  map[string]*tools.Question // by the state that the client sends back
	announcedView  *catalog.View
	announcedIndex string
	warned         map[string]bool
}

// New returns a server that has read no skill yet.
func New(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{
		Options:       opts,
		session:       &tools.Session{Catalog: opts.Catalog},
		openQuestions: map[string]*tools.Question{},
		warned:        map[string]bool{},
	}
	if opts.Remote {
		s.session = opts.App.Tools.RemoteSession(opts.Agent, opts.Catalog)
	}
	s.tools = opts.App.Tools.For(ctx, opts.Agent, s.session)

	_, recordsTurns := opts.App.Learning.Switches(ctx, opts.Agent)
	_, canSave := s.findTool(tools.SaveSkill)
	s.offersDistill = recordsTurns && canSave && !opts.Remote

	s.sdk = mcp.NewServer(&mcp.Implementation{Name: "knack", Version: opts.Version}, s.sdkOptions())
	s.sdk.AddReceivingMiddleware(s.noteActivity, s.filterErrors, s.offerIndex, s.offerResources, s.offerPrompts)
	s.sdk.AddReceivingMiddleware(s.announceWhileListening)
	s.addPrompts()
	s.addTools()
	s.addResources()
	if err := s.addExtension(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) sdkOptions() *mcp.ServerOptions {
	capabilities := &mcp.ServerCapabilities{
		Tools:     &mcp.ToolCapabilities{ListChanged: true},
		Prompts:   &mcp.PromptCapabilities{ListChanged: true},
		Resources: &mcp.ResourceCapabilities{ListChanged: true},
	}
	capabilities.AddExtension(extensionID, map[string]any{"directoryRead": true})

	options := &mcp.ServerOptions{
		Capabilities: capabilities,
		SetCacheable: func(_ context.Context, _ mcp.Request, cacheable *mcp.Cacheable) { *cacheable = uncached },
	}
	if len(s.tools) > 0 {
		options.Instructions = instructions
	}
	return options
}

func (s *Server) findTool(name string) (tools.Tool, bool) {
	i := slices.IndexFunc(s.tools, func(tool tools.Tool) bool { return tool.Name == name })
	if i < 0 {
		return tools.Tool{}, false
	}
	return s.tools[i], true
}

// Run serves one connection until it closes or ctx ends. A Server runs once.
func (s *Server) Run(ctx context.Context, transport mcp.Transport) error {
	ctx, stop := context.WithCancel(ctx)
	s.sdk.AddReceivingMiddleware(cancelWith(ctx))

	var announcer sync.WaitGroup
	announcer.Go(func() { s.announceChanges(ctx) })
	err := s.sdk.Run(ctx, transport)
	stop()
	announcer.Wait()

	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// cancelWith returns middleware that cancels requests when the server's context ends. The SDK would
// wait for them, and so for any script that one of them runs.
func cancelWith(serverCtx context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			unregister := context.AfterFunc(serverCtx, cancel)
			defer unregister()

			return next(ctx, method, req)
		}
	}
}

// noteActivity is middleware that tells the curator's schedule that the agent is in use.
func (s *Server) noteActivity(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if !isHousekeeping(method) {
			s.App.Active(s.Agent)
		}
		return next(ctx, method, req)
	}
}

// isHousekeeping reports whether a client may send a method by itself, while nobody is there.
func isHousekeeping(method string) bool {
	isIdle := method == "ping" || method == methodListen
	return isIdle || strings.HasSuffix(method, "/list") || strings.HasPrefix(method, "notifications/")
}

// filterErrors is middleware that passes every failure through publicError.
func (s *Server) filterErrors(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		return result, s.publicError(err)
	}
}

// publicError returns what the client may know of an error. An error of the protocol passes as it
// is, since it was made for the client and names the client's own mistake.
func (s *Server) publicError(err error) error {
	_, ofProtocol := errors.AsType[*jsonrpc.Error](err)
	if err == nil || ofProtocol || s.PublicError == nil {
		return err
	}
	return s.PublicError(err)
}

// invalidParams reports an error to the client as its own mistake.
func invalidParams(err error) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
}
