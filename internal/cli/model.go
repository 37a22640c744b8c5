package cli

import (
	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/model"
)

// A modelChoice holds the flags that choose a model.
type modelChoice struct{ url, name string }

// A modelOpener connects to the chosen model, or to the model in the settings.
type modelOpener func(modelChoice) (*model.Client, error)

func (m *modelChoice) addFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&m.url, "model-url", "", "use the OpenAI-compatible endpoint at this `URL`, instead of model.url")
	flags.StringVar(&m.name, "model", "", "use the model with this `NAME`, instead of model.name")
	return cmd
}

// applyTo has operations on this machine use the chosen model. A gateway cannot be given a model.
func (m *modelChoice) applyTo(client *api.Client, open modelOpener) error {
	if client.Service != nil {
		client.Service.Model = func() (*model.Client, error) { return open(*m) }
		return nil
	}
	if *m != (modelChoice{}) {
		return usagef("a gateway uses its own model; leave out --model-url and --model")
	}
	return nil
}

func (s *session) model(choice modelChoice) (*model.Client, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	chosen, err := a.Model(choice.url, choice.name)
	if err != nil {
		return nil, err
	}
	chosen.OnRetry = s.note
	return chosen, nil
}
