// Package api is every operation of the gateway, each defined once as a [Route]. The gateway
// serves them, and the command line calls them: over HTTP with --server, and otherwise directly.
package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/storage/lru"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Role is what a token may do. Each has the powers of those before it.
type Role int

// The roles.
const (
	Agent Role = iota // a model may hold it
	Owner             // a person, for one agent
	Admin
)

var roleNames = []string{"agent", "owner", "admin"}

func (r Role) String() string { return roleNames[r] }

// A Caller is who makes a call.
type Caller struct {
	Role  Role
	Agent string // "" for an admin
	Name  string // in history and the audit log
}

// Actor returns the caller as the gate's policy knows it.
func (c Caller) Actor() gate.Actor {
	switch c.Role {
	case Admin:
		return gate.Admin(c.Name)
	case Owner:
		return gate.Owner(c.Agent, c.Name)
	}
	return gate.Agent(c.Agent)
}

// Own stands in a path for the caller's own agent, which for an admin is the default one.
const Own = "~"

// May returns the agent that a call is about, if the caller has the role for it.
func (c Caller) May(role Role, agent string) (string, error) {
	if agent == Own || agent == "" {
		agent = cmp.Or(c.Agent, catalog.DefaultAgent)
	}
	if c.Role < role {
		return "", fault.Forbiddenf("this is an %s token, and that needs an %s token", c.Role, role)
	}
	if c.Role != Admin && agent != c.Agent {
		return "", fault.Forbiddenf("this token is for %s, and not for %.64s", c.Agent, agent)
	}
	return agent, catalog.CheckAgent(agent)
}

// A Service is what routes work on. It is safe for concurrent use.
type Service struct {
	App       *app.App
	SkillsDir string
	Version   string
	// Model gives the curator its model. No caller over a network may choose one.
	Model func() (*model.Client, error)
	// SyncTimeout is how long a change waits to reach sandboxes.
	SyncTimeout time.Duration
	// Life ends when the service begins to stop, and with it any wait for a change.
	Life context.Context
	// Local is set by a command that runs routes itself.
	Local Local

	answers *lru.Cache[answerKey, *Answer]
	indexes sync.Map // of *indexAnswer, by agent
}

// NewService returns one with the settings' model.
func NewService(a *app.App, skillsDir, version string) *Service {
	return &Service{
		App: a, SkillsDir: skillsDir, Version: version, answers: lru.New[answerKey, *Answer](answerBudget),
		Model: func() (*model.Client, error) { return a.Model("", "") }, SyncTimeout: time.Minute, Life: context.Background(),
	}
}

// A Call is one use of a route.
type Call struct {
	*Service
	Caller Caller
	Agent  string // that the path names, or else the caller's

	Page     *Page    // set by a list
	Answer   *Answer  // the result, if it is encoded already
	Changed  string   // what the call has changed, as the audit log has it
	Warnings []string // for whoever made the change
}

func (c *Call) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Call) view(ctx context.Context) (*catalog.View, error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return cat.View(ctx)
}

// A Route is one operation. The fields of In are tagged as path or query parameters, or named Body.
// Pass each one to define, and the gateway serves it.
type Route[In, Out any] struct {
	ID, Method, Path string
	Role             Role
	Summary          string
	Handle           func(context.Context, *Call, *In) (Out, error)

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
	if c.Agent, err = c.Caller.May(r.Role, agent); err != nil {
		return out, err
	}
	if r.Method == http.MethodGet {
		return r.Handle(ctx, c, in)
	}
	c.Track(ctx, r.ID, func(ctx context.Context) { out, err = r.Handle(ctx, c, in) })
	return out, err
}

// Track runs work so that the audit log names this caller and operation for whatever the gate
// commits. It then sends any change on to sandboxes, also if work failed after making it.
func (c *Call) Track(ctx context.Context, operation string, work func(context.Context)) {
	request := &gate.Request{Caller: c.Caller.Name, Operation: operation}
	work(gate.WithRequest(ctx, request))

	for _, notice := range request.Notices() {
		c.warn("%s", c.labeller(ctx).public(notice))
	}
	c.Changed = request.Changed()
	if c.Changed == "" {
		return
	}
	c.dropPrivateFiles(context.WithoutCancel(ctx))
	behind := c.App.Syncer.Push(ctx, c.SyncTimeout)
	if behind > 0 {
		c.warn("%s to sandboxes failed or not done yet; 'knack fleet status' says why", text.Count(behind, "sync"))
	}
}

// OK is the answer of a route that has nothing else to say.
type OK struct {
	OK bool `json:"ok"`
}

// An Answer is a result as JSON.
type Answer struct {
	Body []byte
	ETag string
}

// Encode returns a result's answer.
func Encode[T any](result T) (*Answer, error) {
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	err := enc.Encode(result)
	sum := sha256.Sum256(body.Bytes())
	return &Answer{body.Bytes(), `"` + hex.EncodeToString(sum[:12]) + `"`}, err
}
