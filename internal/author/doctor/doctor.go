// Package doctor explains an agent's skills to a person: what is wrong with the library as a whole,
// for 'knack doctor', and why the agent can or cannot use one skill, for 'knack why'. It changes nothing.
package doctor

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/text"
)

// A Doctor examines one installation.
type Doctor struct {
	Folders    *stack.Folders
	Catalogs   *stack.Catalogs
	Gate       *gate.Gate // only reads shelves
	Database   *database.Database
	Loads      *database.Database // the same as Database on a server
	Archives   blob.Store
	ThirdParty *origin.ContentLog

	// Agent is whose usage Examine reads. It is "" for the default agent.
	Agent string
	// Model is the name of the model in the settings, or "".
	Model string
	// Warnings are about the settings.
	Warnings []string
	// AgentIsHere says that a gateway's agent runs on the gateway's machine, so its requirements can be checked.
	AgentIsHere bool
	// IsStale reports whether the curator has marked one of an agent's skills as unused.
	IsStale func(ctx context.Context, agent string, s *catalog.Skill) bool
	// Pins returns the names that are pinned for an agent.
	Pins func(agent string) map[string]bool
}

// A Level says how much a check matters.
type Level string

// The levels.
const (
	Info    Level = "info"
	OK      Level = "ok"
	Warning Level = "warning"
	Blocked Level = "blocked"
)

// A Check is one fact that bears on whether an agent can use a skill.
type Check struct {
	Topic   string `json:"topic"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
	// ByHand is the part of a remedy that is no command, for a surface that has buttons for the rest.
	ByHand string `json:"-"`
}

// disabled is the one check that matters while skills are turned off.
var disabled = Check{
	Topic:   "settings",
	Level:   Blocked,
	Message: "skills are disabled: skills.enabled is false",
	Remedy:  "knack config set skills.enabled true",
}

// Health is the state of an agent's library.
type Health struct {
	Skills int       `json:"skills"`
	Level  Level     `json:"level"` // the worst of the checks
	Checks []Symptom `json:"checks"`
}

// A Symptom is one check of a library, with the skills that fail it.
type Symptom struct {
	Check
	Items []Item `json:"items"`
}

// An Item is one skill, or one group of skills, that needs attention.
type Item struct {
	Names   []string `json:"names"`
	Path    string   `json:"path,omitempty"`
	Message string   `json:"message"`
	Remedy  string   `json:"remedy"`
}

func (h *Health) add(check Check, items []Item) {
	if items == nil {
		items = []Item{}
	}
	h.Checks = append(h.Checks, Symptom{Check: check, Items: items})

	if check.Level == Blocked || check.Level == Warning && h.Level == OK {
		h.Level = check.Level
	}
}

// tally adds a check that passes if it has no items. Its message is their count, the noun and the fault.
func (h *Health) tally(topic string, level Level, noun, fault string, items []Item) {
	if len(items) == 0 {
		h.add(Check{Topic: topic, Level: OK, Message: "none"}, nil)
		return
	}
	h.add(Check{Topic: topic, Level: level, Message: text.Count(len(items), noun) + " " + fault}, items)
}

// tallyIfAny is tally for a fault so rare that its absence is not worth a line.
func (h *Health) tallyIfAny(topic string, level Level, noun, fault string, items []Item) {
	if len(items) > 0 {
		h.tally(topic, level, noun, fault, items)
	}
}

// Examine checks a whole catalog.
func (d *Doctor) Examine(ctx context.Context, c *catalog.Catalog) (*Health, error) {
	view, err := c.Rescan(ctx)
	if err != nil {
		return nil, err
	}

	h := &Health{Skills: len(view.Skills), Level: OK}
	if c.Settings().Disabled {
		h.add(disabled, nil)
		return h, nil
	}
	for _, warning := range d.Warnings {
		h.add(Check{Topic: "settings", Level: Warning, Message: warning, Remedy: "knack config"}, nil)
	}

	damage := d.findDamage(ctx, c, view)
	h.tally("damaged", Blocked, "file", "of knack's own that cannot be used", damage.items)
	h.tallyIfAny("recovered", Warning, "edit", "that could not stay in the skill", d.recoveredEdits(c))
	h.tally("broken", Blocked, "skill", "that cannot be read", broken(view))
	h.tallyIfAny("withheld", Blocked, "skill", "withheld from the agent as dangerous", withheld(view))
	h.tally("repaired", Warning, "skill", "that other tools may misread", repaired(view))
	h.tally("shadowed", Warning, "skill", "hidden by a namesake", shadowed(view))
	h.tally("needs", Warning, "skill", "missing a requirement", lackingRequirements(view))
	h.tally("alike", Warning, "group", "of skills that a model will confuse", alike(view))
	if !damage.hidesTrust {
		h.tallyIfAny("trust", Info, "installed skill", "that nobody has reviewed", unreviewed(view))
	}
	h.tallyIfAny("exposed", Warning, "user-only skill", "that some clients show their model", exposed(view))

	h.add(indexSize(view, c.Settings().IndexBudget), nil)
	return h, d.checkClients(ctx, h, view)
}

const charactersPerToken = 4

func indexSize(view *catalog.View, budget int) Check {
	index := view.Index(nil)
	size := text.Length(index.Text)
	listed := text.Count(index.Listed(), "skill")
	message := fmt.Sprintf("%s of %s characters (about %s tokens) for %s",
		text.Number(size), text.Number(budget), text.Number(size/charactersPerToken), listed)
	if index.Omitted > 0 {
		message += "; search finds the other " + text.Number(index.Omitted)
	}
	return Check{Topic: "index", Level: OK, Message: message}
}
