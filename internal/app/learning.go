package app

import (
	"context"
	"time"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/internal/tools/script"
)

func (a *App) wireLearning() {
	activity := &learn.Activity{Home: a.opts.Home, Database: a.Database, Precision: time.Second}
	if a.opts.Serving {
		activity.Precision = time.Minute
	}

	a.Learning = &learn.Service{
		Settings: learn.Settings{
			KeepDays:      a.Config.Learning.KeepDays,
			KeepTurns:     a.Config.Learning.KeepTurns,
			DistillBudget: a.Config.Learning.DistillBudget,
			SkillsEnabled: a.Config.Skills.Enabled,
			OffersForAll:  a.opts.Learning,
		},
		Folders:  a.Folders,
		Database: a.Database,
		Loads:    a.Loads,
		Activity: activity,
		CacheDir: a.CacheDir(),
		Agent:    a.Agents.Get,
		Editor:   a.agentsEditor,
	}
	a.Curators = &curator.Service{
		Settings:   curator.Settings(a.Config.Curator),
		Invalid:    a.Config.Curator.Check(),
		Folders:    a.Folders,
		Catalogs:   a.Catalogs,
		Gates:      a.Gates,
		Learning:   a.Learning,
		FlushUsage: a.Usage.Flush,
	}
}

func (a *App) wireTools() {
	a.Tools = &tools.Provider{
		Folders:  a.Folders,
		Catalogs: a.Catalogs,
		Learning: a.Learning,
		Managers: a.Managers,
		ForAll:   a.opts.Tools,
		Runner: script.Runner{
			Dir:       a.opts.WorkDir,
			Timeout:   time.Duration(a.Config.Scripts.TimeoutSeconds) * time.Second,
			MaxOutput: int(a.Config.Scripts.OutputBytes),
			Allowed:   a.Config.Scripts.AllowEnv,
		},
	}
}

// Active notes an agent's request, hook call or turn, which keeps its scheduled jobs away for a while.
func (a *App) Active(agent string) { a.Learning.Activity.Note(agent) }

// Model returns the client of the user's model. The endpoint and the name may be "".
func (a *App) Model(endpoint, name string) (*model.Client, error) {
	settings := model.Settings{
		URL:      a.Config.Model.URL,
		Name:     a.Config.Model.Name,
		MaxSteps: a.Config.Model.MaxSteps,
		Stall:    time.Duration(a.Config.Model.StallSeconds) * time.Second,
	}
	return model.Choose(settings, endpoint, name)
}

// ModelName returns the name of the user's model, or "" if none is set up.
func (a *App) ModelName() string {
	chosen, err := a.Model("", "")
	if err != nil {
		return ""
	}
	return chosen.Name
}

// KeepSchedule runs some agents' jobs whenever they are due, until stop is called.
// Tell hears of each run that did anything.
func (a *App) KeepSchedule(ctx context.Context, agents func() []string, tell func(string)) (stop func()) {
	scheduler := &curator.Scheduler{
		Service: a.Curators,
		Agents:  agents,
		Model:   func() (*model.Client, error) { return a.Model("", "") },
		Tell:    tell,
	}
	if a.Config.Learning.Distill {
		scheduler.Distill = func(ctx context.Context, agent string, client *model.Client) (int, error) {
			distilled, err := a.Tools.Distill(ctx, agent, client)
			return len(distilled.Proposals), err
		}
	}
	return scheduler.Start(ctx)
}
