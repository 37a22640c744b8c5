package model

import (
	"cmp"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/knack/knack/internal/text/fault"
)

// Settings are those under "model" in config.yaml.
type Settings struct {
	URL      string
	Name     string
	MaxSteps int
	Stall    time.Duration
}

var errNoModel = fault.Invalidf(`no model is set. knack works with any OpenAI-compatible endpoint; ` +
	`for one that Ollama serves, run:
  knack config set model.url http://localhost:11434/v1
  knack config set model.name MODEL
For a hosted one, also put its key in KNACK_MODEL_KEY`)

// Choose returns the client of the user's model. An endpoint or a name that is given wins over the
// environment, which wins over the settings.
func Choose(settings Settings, endpoint, name string) (*Client, error) {
	openAIURL := os.Getenv("OPENAI_BASE_URL")
	c := &Client{
		URL:      strings.TrimSpace(cmp.Or(endpoint, os.Getenv("KNACK_MODEL_URL"), settings.URL, openAIURL)),
		Name:     strings.TrimSpace(cmp.Or(name, os.Getenv("KNACK_MODEL"), settings.Name)),
		Key:      strings.TrimSpace(os.Getenv("KNACK_MODEL_KEY")),
		MaxSteps: settings.MaxSteps,
		Stall:    settings.Stall,
	}
	if c.URL == "" || c.Name == "" {
		return nil, errNoModel
	}

	parsed, err := url.Parse(c.URL)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fault.Invalidf("the model's URL must be like http://localhost:11434/v1, " +
			"with any key in KNACK_MODEL_KEY")
	}

	// OPENAI_API_KEY goes only to the endpoint that OpenAI's own libraries would send it to.
	isOpenAI := parsed.Scheme == "https" && parsed.Host == "api.openai.com"
	if c.Key == "" && (c.URL == openAIURL || openAIURL == "" && isOpenAI) {
		c.Key = strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	}
	return c, nil
}
