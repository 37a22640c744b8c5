//go:build unix

package main

import (
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func libraryFile(name string) string { return ".knack/library/" + name + "/SKILL.md" }

// writeSkill puts a skill in the default agent's own folder, as a text editor would.
func (c tour) writeSkill(name, description string) {
	testkit.Write(c.t, c.home, testkit.Files{libraryFile(name): testkit.Skill(name, description)})
}

func openOwnSkill(c tour, name string) {
	c.writeSkill(name, "As it was.")
	c.open("default/skills/" + name)
}

func editOnDisk(c tour, name string) { c.writeSkill(name, "Edited meanwhile.") }

var libraryForms = []formCase{
	{
		pattern:   "skills/{name}/delete",
		open:      openOwnSkill,
		button:    "#delete",
		done:      "NAME is deleted",
		changes:   1,
		meanwhile: editOnDisk,
		refused:   "has been changed",
	},
}

func TestTheLibrarysForms(t *testing.T) {
	t.Parallel()
	tryForms(startTour(t, nil), libraryForms)
}
