package doctor

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
)

// explainDisabled says where a skill is turned off, and what each client that reads it from disk makes of that.
func (q *inquiry) explainDisabled(ctx context.Context, s *catalog.Skill) error {
	message := "it is disabled " + s.Disabled.Words() + ", so it is out of the index, search, loads and slash commands"
	q.add("disabled", Blocked, message, s.EnableCommand())
	if !q.hasClientsHere() {
		return nil
	}

	standings, err := q.Catalogs.Standings(ctx, []string{s.Name})
	if err != nil {
		return err
	}
	for _, standing := range standings {
		if file := standing.Hides[s.Name]; file != "" {
			q.add("clients", Info, fmt.Sprintf("%s has it turned off, in %s", standing.Title, file), "")
			continue
		}

		remedy := "turn it off in that client, or move it to knack's library folder"
		if known, err := client.Find(standing.ID); err == nil && known.HasSwitch() {
			remedy = "to write its setting, or see why knack cannot, run again: knack disable " + s.Name
			if s.Disabled == catalog.Everywhere {
				remedy += " -g"
			}
		}
		q.add("clients", Warning, standing.Title+" reads it from disk, and still sees it", remedy)
	}
	return nil
}

func (q *inquiry) hasClientsHere() bool {
	return q.agent == catalog.DefaultAgent && (!q.catalog.Settings().Remote || q.AgentIsHere)
}

// explainTurnedOff reports whether the client's own settings turn off a skill that is enabled in knack, and warns.
func (q *inquiry) explainTurnedOff(ctx context.Context, s *catalog.Skill, served *client.Client) (bool, error) {
	standings, err := q.Catalogs.Standings(ctx, []string{s.Name})
	if err != nil {
		return false, err
	}
	for _, standing := range standings {
		if file := standing.Hides[s.Name]; standing.ID == served.ID && file != "" {
			q.add("clients", Warning, served.Title+" finds it on disk, but has it turned off", "turn it on in "+file)
			return true, nil
		}
	}
	return false, nil
}
