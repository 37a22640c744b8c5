// Package knack gives an AI agent its skills: a short index for the system
// prompt, and tools with which the model finds and loads the procedures.
//
//	lib, err := knack.Open(knack.WithDir("skills"))
//	agent, err := lib.Agent("default")
//	index, err := agent.Index(ctx) // put it in the system prompt
//	tools := agent.Tools()         // hand them to the model
//
// [Open] reads only the folders and file systems that it is given, and writes
// nothing unless it is given a home. Every call sees the files as they are at
// that moment. All types are safe for concurrent use.
package knack

import (
	"os"
	"sync"

	"github.com/knack/knack/internal/app"
)

// A Library is a set of folders and file systems that hold skills.
type Library struct {
	app *app.App

	mu     sync.Mutex
	agents map[string]*Agent // by ID
}

// Open returns the library that the options describe. It fails if a folder that
// was named does not exist, or if the home's settings are invalid.
func Open(opts ...Option) (*Library, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	o.UserHome, _ = os.UserHomeDir() // a user without a home folder has no skills of their own
	o.Tune = o.overrideSettings

	a, err := app.Open(o.Options)
	if err != nil {
		return nil, err
	}
	return &Library{app: a, agents: map[string]*Agent{}}, nil
}

// Close records the last loads, stops what [WithWatch] started, and closes the home's database.
func (l *Library) Close() error {
	return l.app.Close()
}

// Agent returns the agent with an ID, which is made of lower-case letters, digits,
// hyphens and underscores. Every agent sees the folders that were named. With
// [WithDiscovery], the agent "default" also sees the user's folders, and any other
// agent sees a folder of its own.
func (l *Library) Agent(id string) (*Agent, error) {
	skills, err := l.app.Catalog(id)
	if err != nil {
		return nil, err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.agents[id] == nil {
		l.agents[id] = newAgent(l.app, id, skills)
	}
	return l.agents[id], nil
}
