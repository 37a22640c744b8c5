package install

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/skill"
)

// An installedSet is the skills on one shelf that were installed with one plugin.
type installedSet struct {
	origin.Membership // of the first member, but with the Without of all

	names   []string // sorted
	records map[string]*origin.Record
}

// sets returns the plugins whose skills are installed on a shelf as a set.
func (d *openShelf) sets() []*installedSet {
	var sets []*installedSet
	byPlugin := map[[2]string]*installedSet{}
	for _, name := range d.installed() {
		record := d.knownRecord(name)
		if record == nil || d.LockFile() != "" && d.lock[name] == nil {
			continue
		}

		for _, membership := range record.Plugins {
			if membership.Alone {
				continue
			}
			key := [2]string{membership.Plugin, membership.Source}
			set := byPlugin[key]
			if set == nil {
				set = &installedSet{Membership: membership, records: map[string]*origin.Record{}}
				set.Via, set.Without = "", nil
				set.Named = false
				byPlugin[key] = set
				sets = append(sets, set)
			}
			set.names = append(set.names, name)
			set.records[name] = record
			set.Without = sortedUnion(set.Without, membership.Without)
		}
	}
	return sets
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// nameInSource returns what an installed skill is called in its source.
func nameInSource(name string, r *origin.Record) string {
	return cmp.Or(r.SourceName, name)
}

// A namedSet is an installed set that a command has named.
type namedSet struct {
	shelf Shelf
	*installedSet
}

// splitSets sorts the words of a command into the names of skills and installed sets. PLUGIN:SKILL becomes
// the name under which that skill is installed. A skill that is not in the set of its name keeps the name for
// itself, and the set is then "PLUGIN:".
func (m *Manager) splitSets(words []string) (names []string, sets []namedSet) {
	if len(words) == 0 || len(words) == 1 && words[0] == "" {
		return words, nil
	}
	shelves := make([]*openShelf, len(m.Shelves))
	installed := make([][]*installedSet, len(m.Shelves))
	for i, s := range m.Shelves {
		shelves[i] = m.forReading(s)
		installed[i] = shelves[i].sets()
	}

	for _, word := range words {
		name := word
		for i, d := range shelves {
			member, found, isSettled := d.meaningOf(word, installed[i])
			if !isSettled {
				continue
			}
			name = member
			for _, set := range found {
				sets = append(sets, namedSet{shelf: d.Shelf, installedSet: set})
			}
			break
		}
		if name != "" || word == "" {
			names = append(names, name)
		}
	}
	return names, sets
}

// meaningOf returns the skill or the sets that a word means on this shelf, and whether it means anything here.
func (d *openShelf) meaningOf(word string, installed []*installedSet) (name string, sets []*installedSet, ok bool) {
	plugin, member, isQualified := strings.Cut(word, ":")
	plugin, member = skill.Slug(plugin), skill.Slug(member)
	for _, set := range installed {
		if set.Plugin == plugin {
			sets = append(sets, set)
		}
	}

	if member != "" {
		for _, set := range sets {
			for _, name := range set.names {
				if nameInSource(name, set.records[name]) == member {
					return name, nil, true
				}
			}
		}
		name = d.loneMember(plugin, member)
		return name, nil, name != ""
	}

	isMember := slices.ContainsFunc(sets, func(set *installedSet) bool { return set.records[plugin] != nil })
	if !isQualified && plugin != "" && !isMember && d.reader.Has(plugin) {
		return word, nil, true
	}
	return "", sets, len(sets) > 0
}

// loneMember returns the name of a plugin's skill that was installed without its set, or "". The record names the
// plugin only if that lies in another source than its marketplace. Otherwise the plugin's folder has to tell.
func (d *openShelf) loneMember(plugin, member string) string {
	for _, name := range d.installed() {
		record := d.knownRecord(name)
		if record == nil || nameInSource(name, record) != member {
			continue
		}
		isOfPlugin := func(m origin.Membership) bool { return m.Plugin == plugin }
		isInFolder := slices.Contains(strings.Split(path.Dir(record.Path), "/"), plugin)
		if isInFolder || slices.ContainsFunc(record.Plugins, isOfPlugin) {
			return name
		}
	}
	return ""
}

// MembersOf returns the installed skills that a word means as a plugin or as PLUGIN:SKILL, or nil.
func (m *Manager) MembersOf(word string) []string {
	names, sets := m.splitSets([]string{word})
	if slices.Equal(names, []string{word}) {
		return nil
	}
	for _, set := range sets {
		names = append(names, set.names...)
	}
	return names
}

// WithMembers replaces each word that means a plugin, or is PLUGIN:SKILL, by the names of those installed skills.
func (m *Manager) WithMembers(words []string) []string {
	names, _ := m.expandSets(words, Options{Sets: true})
	return names
}
