package install

import (
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// withoutExposing leaves out the clients that would show a user-only skill to their model whatever its files say.
// They stay in the record, so that they get their links if the skill's author ever shows it.
func withoutExposing(clients []string, files *tree.Tree) []string {
	if !slices.ContainsFunc(clients, client.CannotHide) {
		return clients
	}
	opened, err := files.Open("skill", skill.Limits{})
	if err != nil || !opened.UserOnly {
		return clients
	}
	return slices.DeleteFunc(slices.Clone(clients), client.CannotHide)
}

// hidingWarnings says which clients will not keep a user-only skill from their model, or will not get it.
func (m *Manager) hidingWarnings(s Shelf, name string, state shelf.State) []string {
	opened, err := state.Tree.Open(name, m.Gate.Limits())
	if err != nil || !opened.UserOnly {
		return nil
	}
	var chosen []string
	if record := state.Known(); record != nil {
		chosen = record.Clients
	}
	if s.Scope == Library && len(chosen) == 0 {
		return nil
	}

	var warnings []string
	for _, gap := range client.SpellingGaps(opened) {
		warnings = append(warnings, "it is user-only, but "+gap.Message+"; "+gap.Remedy)
	}

	for _, c := range client.All {
		isChosen := slices.ContainsFunc(chosen, c.HasID)
		readsShelf := slices.ContainsFunc(c.SkillDirs(m.placesOf(s)), func(dir string) bool {
			return dir == s.Location() || sameFile(dir, s.Location())
		})
		switch {
		case !client.CannotHide(c.ID):
		case readsShelf && (isChosen || c.IsInstalled(m.Places)):
			warnings = append(warnings, "it is user-only, but "+c.Title+" cannot hide a skill and reads "+s.Location()+
				" by itself, so its model sees this one; to prevent that, move the skill to the library folder")
		case isChosen:
			warnings = append(warnings, "it is user-only, and "+c.Title+" cannot hide a skill, so it gets no link")
		}
	}

	unknown := slices.DeleteFunc(slices.Clone(chosen), func(id string) bool {
		_, err := client.Find(id)
		return err == nil
	})
	if len(unknown) > 0 {
		warnings = append(warnings, "it is user-only, and knack does not know whether "+text.List(unknown, "and")+
			" will keep it from the model")
	}
	return warnings
}

// placesOf returns the places of a client that is started where it would find a shelf.
func (m *Manager) placesOf(s Shelf) client.Places {
	return client.Places{UserHome: m.Places.UserHome, WorkDir: s.Root(), Project: s.Root()}
}
