package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute
	idleTimeout   = 2 * time.Minute
	// agentCallTimeout bounds a route that a model may call. A person's call gets [api.LongestCall],
	// since it may sync or curate a whole library.
	agentCallTimeout = 2 * time.Minute
	// syncTimeout is how long a change waits for sandboxes. After that the delivery goes on without its caller.
	syncTimeout = 2 * time.Second
	// drainTimeout is how long a stopping gateway waits for the requests under way.
	drainTimeout = 25 * time.Second

	maxHeaderBytes = 64 << 10
)

// Serve answers requests until ctx ends, and then lets those under way finish. Config is nil without TLS.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener, config *tls.Config) error {
	g.Service.Life = ctx
	g.Service.SyncTimeout = syncTimeout
	a := g.Service.App

	// Requests and the workers that they rely on outlive ctx, until the requests have drained.
	workCtx, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stopWork()
	workers.Go(func() { a.Registry.Follow(workCtx, g.logDatabase) })
	workers.Go(func() { a.Syncer.Run(workCtx, g.logSandbox) })
	workers.Go(func() { a.Rollouts.Watch(workCtx, g.logRolloutRule) })
	workers.Go(func() { g.Service.RecordTokenUses(workCtx, g.logTokenUses) })

	agents := func() []string { return fleet.AgentIDs(a.Registry.Last()) }
	stopSchedule := a.KeepSchedule(ctx, agents, func(event string) { g.Log.Info(event) })
	defer stopSchedule()

	server := &http.Server{
		Handler:           g,
		TLSConfig:         config,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      api.LongestCall + time.Minute,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return workCtx },
	}
	failed := make(chan error, 1)
	go func() {
		if config == nil {
			failed <- server.Serve(listener)
			return
		}
		failed <- server.ServeTLS(listener, "", "")
	}()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return g.drain(workCtx, server)
	}
}

// drain stops a server, and cuts off the requests that do not finish in time.
func (g *Gateway) drain(ctx context.Context, server *http.Server) error {
	g.stopping.Store(true)
	g.Log.Info("stopping")

	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		cutOff := fmt.Errorf("some requests were still running after %v, and were cut off", drainTimeout)
		return errors.Join(cutOff, server.Close())
	}
	return nil
}

// logDatabase logs the start of an outage of the database, or with a nil error its end.
func (g *Gateway) logDatabase(err error) {
	if err != nil {
		g.Log.Error("the database is away", "error", err.Error())
		return
	}
	g.Log.Info("the database is back")
}

// logRolloutRule logs that the rule has aborted a skill's rollout, or with an error that it could not be applied.
func (g *Gateway) logRolloutRule(skill string, err error) {
	if err != nil {
		g.Log.Error("a rollout cannot be judged or aborted", "skill", skill, "error", err.Error())
		return
	}
	g.Log.Warn("a rollout was aborted, because its version is clearly worse", "skill", skill)
}

// logSandbox logs that an agent's sandbox has begun to fail, or with a nil error that it has recovered.
func (g *Gateway) logSandbox(agent string, err error) {
	if err != nil {
		g.Log.Warn("a sandbox cannot be synced", "agent", agent, "error", err.Error())
		return
	}
	g.Log.Info("a sandbox is in sync again", "agent", agent)
}

func (g *Gateway) logTokenUses(err error) {
	g.Log.Warn("the last use of tokens cannot be recorded", "error", err.Error())
}
