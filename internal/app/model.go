package app

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

var errNoModel = fault.Invalidf(`no model is set. knack works with any OpenAI-compatible endpoint; for one that Ollama serves, run:
  knack config set model.url http://localhost:11434/v1
  knack config set model.name MODEL
For a hosted one, also put its key in KNACK_MODEL_KEY`)

// Model returns the client of the model that is named here, or else by the environment
// or the settings.
func (a *App) Model(endpoint, name string) (*model.Client, error) {
	settings, standard := a.Config.Model, os.Getenv("OPENAI_BASE_URL")
	c := &model.Client{
		URL:  strings.TrimSpace(cmp.Or(endpoint, os.Getenv("KNACK_MODEL_URL"), settings.URL, standard)),
		Name: strings.TrimSpace(cmp.Or(name, os.Getenv("KNACK_MODEL"), settings.Name)),
		Key:  strings.TrimSpace(os.Getenv("KNACK_MODEL_KEY")), MaxSteps: settings.MaxSteps, Stall: time.Duration(settings.StallSeconds) * time.Second,
	}
	if c.URL == "" || c.Name == "" {
		return nil, errNoModel
	}
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, fault.Invalidf("the model's URL must be like http://localhost:11434/v1, with any key in KNACK_MODEL_KEY")
	}
	// OpenAI's variable goes only where its owner would expect.
	if c.Key == "" && (c.URL == standard || standard == "" && u.Scheme == "https" && u.Host == "api.openai.com") {
		c.Key = strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	}
	return c, nil
}

// loopOver gives a model some tools. Heard is told each result that is no error.
func loopOver(client *model.Client, all []tools.Tool, heard func(tools.Result)) model.Loop {
	loop := model.Loop{Client: client, Call: func(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
		i := slices.IndexFunc(all, func(t tools.Tool) bool { return t.Name == tools.Canonical(name) })
		if i < 0 {
			return "", fault.Invalidf("this agent has no tool named %.80q", name)
		}
		result, err := all[i].Call(ctx, arguments)
		if err == nil {
			heard(result)
		}
		return result.Text, err
	}}
	for _, t := range all {
		loop.Tools = append(loop.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema.JSON()})
	}
	return loop
}
