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
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skill"
)

// A Library is a set of places that hold skills.
type Library struct {
	app *app.App

	mu     sync.Mutex
	agents map[string]*Agent
}

// An Option tells [Open] what it may read, or changes a setting.
type Option func(*options)

type options struct {
	app.Options
	tunings []func(*config.Config)
	err     error
}

// WithDir adds a folder of skills, in the scope repo. Of two skills with one
// name, that of the earlier folder or file system wins.
func WithDir(path string) Option { return WithScopedDir(skill.ScopeRepo, path) }

// WithScopedDir is [WithDir] for a folder that references know by another scope.
func WithScopedDir(scope skill.Scope, path string) Option {
	return func(o *options) { o.Sources = append(o.Sources, app.Source{Dir: path, Scope: scope}) }
}

// WithFS adds a file system of skills, such as an embed.FS, in the scope repo.
func WithFS(fsys fs.FS) Option {
	return func(o *options) {
		if fsys == nil {
			o.err = errors.New("WithFS was given no file system")
		}
		o.Sources = append(o.Sources, app.Source{FS: fsys, Scope: skill.ScopeRepo})
	}
}

// WithBundled adds the skills that ship with knack, below all others.
func WithBundled() Option { return func(o *options) { o.Bundled = true } }

// WithDiscovery adds the folders that the command line reads: those of the
// project around workDir, the user's and, with [WithHome], those in the home.
func WithDiscovery(workDir string) Option {
	return func(o *options) {
		o.Discover = true
		o.WorkDir = o.absolute(workDir)
	}
}

// WithHome reads settings from config.yaml in dir, and keeps caches and the
// record of loads there. Call [Library.Close], which writes the last of them.
func WithHome(dir string) Option {
	return func(o *options) {
		if dir == "" {
			o.err = errors.New("WithHome was given no folder")
		}
		o.Home = o.absolute(dir)
	}
}

// WithWatch makes calls on a large library cheaper where the system can report
// changes, as Linux does. It suits a program that runs for long, which must
// then call [Library.Close].
func WithWatch() Option { return func(o *options) { o.Watch = true } }

// WithTools turns on tools that are off by default, for every agent. They are
// run_script and save_skill, which need [WithHome], and manage_skill, which also needs
// [WithDiscovery]. Without that, an agent saves skills in agents/ID/skills in the home.
func WithTools(names ...string) Option {
	return func(o *options) {
		on, err := app.CheckTools(names)
		o.Tools, o.err = append(o.Tools, on...), errors.Join(o.err, err)
	}
}

// WithLearning turns on skill_learning, and so save_skill, for every agent: a
// [Conversation] then makes offers. It needs [WithHome].
func WithLearning() Option {
	return func(o *options) { o.Learning, o.Tools = true, append(o.Tools, tools.SaveSkill) }
}

// WithIndexBudget sets the most characters in an index. The default is 8,000.
func WithIndexBudget(characters int) Option {
	return func(o *options) {
		o.tunings = append(o.tunings, func(c *config.Config) { c.Skills.IndexBudget = characters })
	}
}

func (o *options) absolute(path string) string {
	abs, err := filepath.Abs(path)
	o.err = errors.Join(o.err, err)
	return abs
}

// Open makes a library. It fails if a folder that was named does not exist, or
// if the home's settings are invalid.
func Open(opts ...Option) (*Library, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if o.err != nil {
		return nil, o.err
	}
	if len(o.Tools) > 0 && o.Home == "" || slices.Contains(o.Tools, tools.ManageSkill) && !o.Discover {
		return nil, errors.New("WithTools and WithLearning need WithHome, and manage_skill also WithDiscovery")
	}
	o.UserHome, _ = os.UserHomeDir() // without one, the user has no folders
	o.Tune = func(c *config.Config) {
		for _, tune := range o.tunings {
			tune(c)
		}
	}
	a, err := app.Open(o.Options)
	if err != nil {
		return nil, err
	}
	return &Library{app: a, agents: map[string]*Agent{}}, nil
}

// Close records the last loads, and releases what [WithWatch] holds and the home's database.
func (l *Library) Close() error { return l.app.Close() }

// Agent returns the agent with an id of lower-case letters, digits, hyphens and
// underscores. All agents see the folders that were named. Under
// [WithDiscovery], "default" also has the user's, and any other its own.
func (l *Library) Agent(id string) (*Agent, error) {
	c, err := l.app.Catalog(id)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.agents[id] == nil {
		l.agents[id] = newAgent(l.app, id, c)
	}
	return l.agents[id], nil
}
