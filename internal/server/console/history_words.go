package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
)

// A wordedEntry is an entry of history, as a page tells of it.
type wordedEntry struct {
	api.Entry
	URL       string
	UndoesURL string
	UndoneURL string // of the entry that undid it
	Headline  string
	By        string
	Place     string // "" for settings
}

// Worded puts an entry of history in words.
func (f frame) Worded(entry api.Entry) wordedEntry {
	return wordedEntry{
		Entry:     entry,
		URL:       f.entryURL(entry.ID),
		UndoesURL: f.entryURL(entry.Undoes),
		UndoneURL: f.entryURL(entry.UndoneBy),
		Headline:  headline(entry),
		By:        describeActor(entry.Actor),
		Place:     describeShelf(entry.Shelf),
	}
}

func (f frame) entryURL(id int64) string { return fmt.Sprintf("%shistory/%d", f.Base, id) }

// headlines word each action of history. They take what was changed.
var headlines = map[string]string{
	gate.Install.Name():       "Installed %s",
	gate.Update.Name():        "Updated %s",
	gate.Import.Name():        "Imported %s",
	gate.Unarchive.Name():     "Restored %s",
	gate.Create.Name():        "Created %s",
	gate.Start.Name():         "Created %s",
	gate.Fix.Name():           "Fixed %s",
	gate.Edit.Name():          "Edited %s",
	gate.Override.Name():      "Saved an edited copy of %s",
	gate.Save.Name():          "Saved %s",
	"approve":                 "Approved a proposal for %s",
	gate.Promote.Name():       "Copied %s to the commons",
	gate.Apply.Name():         "Applied a source to %s",
	gate.Register.Name():      "Registered %s",
	gate.Sync.Name():          "Published a new version of %s",
	gate.Migrate.Name():       "Stored %s in the registry",
	gate.Remove.Name():        "Removed %s",
	gate.Forget.Name():        "Removed %s from the commons",
	gate.Delete.Name():        "Deleted %s",
	gate.Rollback.Name():      "Rolled back %s",
	gate.StartRollout.Name():  "Started a rollout of %s",
	gate.WidenRollout.Name():  "Widened the rollout of %s",
	gate.FinishRollout.Name(): "Finished the rollout of %s",
	gate.AbortRollout.Name():  "Aborted the rollout of %s",
	gate.CuratorRun.Name():    "Tidied up %s",
	gate.Curate.Name():        "Tidied up %s",
	gate.ActionEnable:         "Turned on %s",
	gate.ActionDisable:        "Turned off %s",
	gate.ActionUseProfile:     "Used a profile, which switched %s",
	gate.ActionUnassign:       "Removed the assignment of %s",
}

func headline(entry api.Entry) string {
	subject := subjectOf(entry)
	if entry.Undoes != 0 {
		return "Undid a change to " + subject
	}
	return fmt.Sprintf(cmp.Or(headlines[entry.Action], "Changed %s"), subject)
}

// subjectOf names what an entry changed, such as "deploy and release" or "deploy for ops".
func subjectOf(entry api.Entry) string {
	const mostNamed = 3

	var names []string
	for _, change := range entry.Changes {
		names = append(names, change.Name)
	}
	if len(names) > 0 || len(entry.Settings) == 0 {
		slices.Sort(names)
		return text.ShortList(slices.Compact(names), mostNamed)
	}

	first := entry.Settings[0]
	switch {
	case first.Item == "":
		for _, setting := range entry.Settings {
			names = append(names, "“"+settingName(setting)+"”")
		}
		return text.ShortList(names, mostNamed) + " for " + first.Agent
	case entry.SettingCount > 1:
		return first.Label + ", and " + text.Number(entry.SettingCount-1) + " more"
	default:
		return first.Label
	}
}

// settingName returns a label without the agent, for a setting of which an agent has one. The entry's headline
// names that agent.
func settingName(setting api.SettingChange) string {
	if setting.Item != "" {
		return setting.Label
	}
	return strings.TrimSuffix(setting.Label, " for "+setting.Agent)
}

// Name returns what a table of the entry's settings calls one of them.
func (wordedEntry) Name(setting api.SettingChange) string { return settingName(setting) }

// describeActor words a name that history stores, such as "admin:first".
func describeActor(name string) string {
	role, id, _ := strings.Cut(name, ":")
	person, isPerson := strings.CutPrefix(id, api.PersonMark)
	switch {
	case isPerson:
		return person + " (" + role + ")"
	case name == gate.PersonName:
		return "the person at this machine"
	case name == gate.CuratorName:
		return "the curator"
	case name == gate.RolloutRuleName:
		return "the rule that aborts a clearly worse version"
	case id == "":
		return name
	case role == api.Admin.String():
		return "an admin (token " + id + ")"
	case role == api.Owner.String():
		return "the agent's owner (token " + id + ")"
	case role == api.Agent.String():
		return "the agent " + id
	default:
		return name
	}
}

// describeShelf words the shelves in the database, and leaves a folder as it is.
func describeShelf(location string) string {
	if agent, isOwn := strings.CutPrefix(location, shelf.OwnPrefix); isOwn {
		return "the own skills of " + agent
	}
	switch location {
	case shelf.SystemName:
		return "the registry"
	case shelf.CommonsName:
		return "the commons"
	default:
		return location
	}
}
