package knack

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skill"
)

// An Option tells [Open] what it may read, or changes a setting.
type Option func(*options)

type options struct {
	app.Options
	indexBudget *int    // nil unless WithIndexBudget was given
	errs        []error // an Option cannot return its error, so Open does
}

// WithDir adds a folder of skills, in the scope repo. If two skills have the same
// name, the skill in the folder or file system that was added first wins.
func WithDir(path string) Option {
	return WithScopedDir(skill.ScopeRepo, path)
}

// WithScopedDir is like [WithDir], for a folder that a [skill.Ref] knows by another scope.
func WithScopedDir(scope skill.Scope, path string) Option {
	return func(o *options) {
		o.Sources = append(o.Sources, stack.Source{Dir: path, Scope: scope})
	}
}

// WithFS adds a file system of skills, such as an embed.FS, in the scope repo.
func WithFS(fsys fs.FS) Option {
	return func(o *options) {
		if fsys == nil {
			o.errs = append(o.errs, errors.New("WithFS was given no file system"))
			return
		}
		o.Sources = append(o.Sources, stack.Source{FS: fsys, Scope: skill.ScopeRepo})
	}
}

// WithBundled adds the skills that ship with knack. Any other skill of the same name wins.
func WithBundled() Option {
	return func(o *options) {
		o.Bundled = true
	}
}

// WithDiscovery adds the folders that the command line reads: those of the project
// around workDir, the user's and, with [WithHome], those in the home.
func WithDiscovery(workDir string) Option {
	return func(o *options) {
		o.Discover = true
		o.WorkDir = o.absolute(workDir)
	}
}

// WithHome reads settings from config.yaml in dir, and keeps caches and the record
// of loads there. Call [Library.Close], which records the last loads.
func WithHome(dir string) Option {
	return func(o *options) {
		if dir == "" {
			o.errs = append(o.errs, errors.New("WithHome was given no folder"))
			return
		}
		o.Home = o.absolute(dir)
	}
}

// WithWatch makes calls on a large library cheaper, on a system that can report file
// changes, as Linux does. It suits a long-running program, which must then call
// [Library.Close].
func WithWatch() Option {
	return func(o *options) {
		o.Watch = true
	}
}

// WithTools turns on, for every agent, tools that are off by default: run_script,
// save_skill and manage_skill. All three need [WithHome], and manage_skill also needs
// [WithDiscovery]. Without WithDiscovery, save_skill writes to agents/ID/skills in the home.
func WithTools(names ...string) Option {
	return func(o *options) {
		checked, err := tools.CheckNames(names)
		if err != nil {
			o.errs = append(o.errs, err)
			return
		}
		o.Tools = append(o.Tools, checked...)
	}
}

// WithLearning turns on skill_learning, and with it save_skill, for every agent. A
// [Conversation] then offers to save what it has learned. WithLearning needs [WithHome].
func WithLearning() Option {
	return func(o *options) {
		o.Learning = true
		o.Tools = append(o.Tools, tools.SaveSkill)
	}
}

// WithIndexBudget sets the most characters in an index. The default is 8,000.
func WithIndexBudget(characters int) Option {
	return func(o *options) {
		o.indexBudget = &characters
	}
}

// absolute returns a path as an absolute path, and keeps any error for check.
func (o *options) absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		o.errs = append(o.errs, err)
	}
	return absolute
}

// check returns the errors of the single options, or else what is wrong with their combination.
func (o *options) check() error {
	if len(o.errs) > 0 {
		return errors.Join(o.errs...)
	}

	lacksHome := len(o.Tools) > 0 && o.Home == ""
	lacksDiscovery := slices.Contains(o.Tools, tools.ManageSkill) && !o.Discover
	if lacksHome || lacksDiscovery {
		return errors.New("WithTools and WithLearning need WithHome, and manage_skill also WithDiscovery")
	}
	return nil
}

// overrideSettings applies the options that take precedence over config.yaml.
func (o *options) overrideSettings(settings *config.Config) {
	if o.indexBudget != nil {
		settings.Skills.IndexBudget = *o.indexBudget
	}
}
