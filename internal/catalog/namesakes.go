package catalog

import "github.com/knack/knack/skill"

// Namesakes returns every skill that a person can mean by a name: first any that are withheld, then
// the one in use, and then those that it shadows.
func (v *View) Namesakes(name string) []*Skill {
	var all []*Skill
	for _, s := range v.Withheld {
		if s.Name == skill.Slug(name) {
			all = append(all, s)
		}
	}

	// A folder's name only counts where no skill has the name.
	winner, err := v.Find(name, Person)
	if err != nil || len(all) > 0 && winner.Name != all[0].Name {
		return all
	}
	all = append(all, winner)
	return append(all, winner.Shadows...)
}

// NamesakesAndRecalled is Namesakes, followed by the recalled skills of that name, which can still be updated
// and removed, and have a history.
func (v *View) NamesakesAndRecalled(name string) []*Skill {
	all := v.Namesakes(name)
	for _, recalled := range v.RecalledNamed(name) {
		all = append(all, recalled.Skill)
	}
	return all
}
