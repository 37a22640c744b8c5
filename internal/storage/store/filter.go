package store

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A Place is one path of one shelf.
type Place struct{ Shelf, Path string }

// A Subject is the skill whose history is wanted.
type Subject struct {
	Name string
	// Places are where the catalog has skills of that name now. Their history counts whatever they
	// were called before. Without any, the name may also be a folder's or a registered ID.
	Places []Place
}

// Matches reports whether a change on a shelf is to the subject.
func (s Subject) Matches(shelf string, c Change) bool {
	byRecord := c.Name == s.Name && (c.Skill == "" || len(s.Places) == 0)
	return c.Skill == s.Name || byRecord || slices.Contains(s.Places, Place{Shelf: shelf, Path: c.Path})
}

// assignedAs returns the IDs under which the subject may have been assigned.
func (s Subject) assignedAs() []string {
	var ids []string
	for _, place := range s.Places {
		if place.Shelf == SystemShelf {
			ids = append(ids, place.Path)
		}
	}
	if len(ids) == 0 {
		return []string{s.Name}
	}
	return ids
}

// MatchesSetting reports whether a setting is an assignment or a switch of the subject.
func (s Subject) MatchesSetting(key SettingKey) bool {
	if key.Kind == KindSkillSwitch {
		return key.SwitchKey().Name == s.Name
	}
	if key.Kind == KindRecall {
		id, _, _ := strings.Cut(key.Item, recalledVersionMark)
		return slices.Contains(s.assignedAs(), id)
	}
	return key.Kind == KindAssignment && slices.Contains(s.assignedAs(), key.Item)
}

// condition is Matches and MatchesSetting in SQL, for "operations o".
func (s Subject) condition(arg func(string) string, onlyFiles bool) string {
	name := arg(s.Name)
	byRecord := `name = ` + name
	if len(s.Places) > 0 {
		byRecord += ` AND skill = ''`
	}

	either := []string{`o.id IN (SELECT operation FROM changes WHERE skill = ` + name + ` OR ` + byRecord + `)`}
	for _, place := range s.Places {
		either = append(either, `o.shelf = `+arg(place.Shelf)+
			` AND o.id IN (SELECT operation FROM changes WHERE path = `+arg(place.Path)+`)`)
	}
	if onlyFiles {
		return `(` + strings.Join(either, ` OR `) + `)`
	}
	for _, id := range s.assignedAs() {
		either = append(either, `o.id IN (SELECT operation FROM setting_changes
			WHERE item = `+arg(id)+` AND kind = `+arg(string(KindAssignment))+`)`)
		either = append(either, recallCondition(id, arg))
	}

	inProject := s.Name + projectMark
	start := `SUBSTR(item, 1, ` + strconv.Itoa(utf8.RuneCountInString(inProject)) + `)`
	either = append(either, `o.shelf = '' AND o.id IN (SELECT operation FROM setting_changes
		WHERE kind = `+arg(string(KindSkillSwitch))+` AND (item = `+name+` OR `+start+` = `+arg(inProject)+`))`)
	return `(` + strings.Join(either, ` OR `) + `)`
}

// A Filter chooses operations. A zero field chooses all.
type Filter struct {
	ID    int64
	Skill Subject // that it changed
	Path  string  // that it changed
	Since time.Time
	Group string // as [Operation.Group] gives it
	// Shelves chooses all if it is nil, and none if it is empty.
	Shelves []string
	// Agents adds to Shelves the operations that changed only settings, among them one of these agents'.
	// Everyone brings the groups along.
	Agents []string
	// SettingsBy adds those that this actor made, for any agent.
	SettingsBy string
	// OnlySettingsOf leaves other agents' settings out of each operation.
	OnlySettingsOf string
	// OnlyShelves leaves out the operations that changed only settings.
	OnlyShelves bool
	Range       Range
}

// where returns the filter, less its range, as a condition on "operations o" and its arguments.
func (f Filter) where() (condition string, args []any) {
	arg := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}

	list := func(values []string) string {
		items := []string{"NULL"} // which matches nothing, and keeps an empty list valid SQL
		for _, value := range values {
			items = append(items, arg(value))
		}
		return `(` + strings.Join(items, ", ") + `)`
	}

	conditions := []string{`(EXISTS (SELECT 1 FROM changes WHERE operation = o.id)
		OR EXISTS (SELECT 1 FROM setting_changes WHERE operation = o.id))`}
	if f.OnlyShelves {
		conditions = append(conditions, `o.shelf <> ''`)
	}
	if f.ID != 0 {
		conditions = append(conditions, `o.id = `+arg(f.ID))
	}
	if f.Group != "" {
		length := strconv.Itoa(len(f.Group) + len(groupMark))
		conditions = append(conditions, `SUBSTR(o.token, 1, `+length+`) = `+arg(f.Group+groupMark))
	}
	if f.Skill.Name != "" {
		conditions = append(conditions, f.Skill.condition(func(text string) string { return arg(text) }, f.OnlyShelves))
	}
	if f.Path != "" {
		conditions = append(conditions, `o.id IN (SELECT operation FROM changes WHERE path = `+arg(f.Path)+`)`)
	}
	if f.Since.UnixMilli() > 0 {
		conditions = append(conditions, `o.at >= `+arg(f.Since.UnixMilli()))
	}
	if f.Shelves != nil {
		whose := `agent IN ` + list(f.Agents)
		if slices.Contains(f.Agents, Everyone) {
			whose += ` OR agent LIKE ` + arg(groupPrefix+"%")
		}
		settings := `EXISTS (SELECT 1 FROM setting_changes WHERE operation = o.id AND (` + whose + `))`
		if f.SettingsBy != "" {
			settings += ` OR o.actor = ` + arg(f.SettingsBy)
		}
		conditions = append(conditions, `(o.shelf IN `+list(f.Shelves)+` OR o.shelf = '' AND (`+settings+`))`)
	}
	return strings.Join(conditions, " AND "), args
}
