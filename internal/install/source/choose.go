package source

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/skill"
)

// A Choice is what a word means in a source: a skill, a whole plugin, or one skill of a plugin.
type Choice struct {
	Skill *Skill
	// ByPath says that the word is the skill's path, so no other build may stand in for the skill.
	ByPath bool

	Plugin *Plugin
	// Member is the name of the plugin's one skill that was asked for, or "" for all.
	Member string
}

// Choose finds what a word means: NAME, PLUGIN, PLUGIN:SKILL, "PLUGIN:" or a path within the source.
// A plugin whose only skill has the plugin's name is one thing, and the word means the plugin.
func (s *Source) Choose(word string) (Choice, error) {
	if isPathWord(word) {
		found, err := s.Find(word)
		return Choice{Skill: found, ByPath: true}, err
	}

	if name, member, isQualified := strings.Cut(word, ":"); isQualified {
		plugin, err := s.Plugin(name)
		if err == nil {
			return Choice{Plugin: plugin, Member: member}, nil
		}
		// Some headers have a colon in their name, which knack spells as a hyphen.
		if found, findErr := s.Find(word); findErr == nil && member != "" {
			return Choice{Skill: found}, nil
		}
		return Choice{}, err
	}

	plugin, pluginErr := s.Plugin(word)
	namesakes := slices.DeleteFunc(slices.Clone(s.Skills), func(k *Skill) bool { return k.Name != skill.Slug(word) })
	switch {
	case pluginErr != nil:
		found, err := s.Find(word)
		if gone, ok := errors.AsType[*NoPluginError](pluginErr); ok && gone.Withdrawn && err != nil {
			return Choice{}, pluginErr
		}
		return Choice{Skill: found}, err
	case len(namesakes) == 0 || len(namesakes) == 1 && plugin.isOnly(namesakes[0]):
		return Choice{Plugin: plugin}, nil
	case !plugin.MayHaveSkills() || plugin.Name != skill.Slug(word):
		found, err := s.Find(word)
		return Choice{Skill: found}, err
	}

	ambiguous := s.ambiguity(word, namesakes)
	whole := Alternative{Word: plugin.Name + ":", What: "the whole plugin"}
	ambiguous.Choices = append(ambiguous.Choices, whole)
	return Choice{}, ambiguous
}

// Sets returns the plugins that may bring skills, apart from those that are only a skill of their own name.
func (s *Source) Sets() []*Plugin {
	return slices.DeleteFunc(slices.Clone(s.Plugins), func(p *Plugin) bool {
		isItsSkill := len(p.Skills) == 1 && p.Skills[0].Name == p.Name && !p.sharesName
		return isItsSkill || !p.MayHaveSkills()
	})
}

// isOnly reports whether a skill is all that the plugin has.
func (p *Plugin) isOnly(only *Skill) bool {
	return len(p.Skills) == 1 && p.Skills[0].Original() == only
}

// Find returns the skill at a path, or with a name, or else the skill whose folder has that name. A skill
// that is left out is found only if no offered skill fits. If the source is a single file with no name in
// its header, Find returns that skill under the given name.
func (s *Source) Find(word string) (*Skill, error) {
	if isPathWord(word) {
		folder := path.Clean(word)
		if strings.EqualFold(path.Base(folder), "SKILL.md") {
			folder = path.Dir(folder)
		}
		for _, candidate := range []string{folder, path.Join(s.Spec.Path, folder)} {
			if found := s.At(candidate); found != nil {
				return found, nil
			}
		}
	}

	found, err := s.FindOffered(word)
	if _, isMissing := errors.AsType[*NoSkillError](err); !isMissing {
		return found, err
	}

	matches := slices.DeleteFunc(named(s.LeftOut, word), func(k *Skill) bool { return k.original != nil })
	if len(matches) > 1 {
		// Of a skill that the source uses itself there is often one for each client.
		if !slices.ContainsFunc(matches, func(k *Skill) bool { return k.place.project != "." }) {
			return matches[0], nil
		}
		return nil, s.ambiguity(word, matches)
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return nil, err
}

// FindOffered is [Source.Find] for a name, among the skills that the source offers.
func (s *Source) FindOffered(name string) (*Skill, error) {
	matches := named(s.Skills, name)
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return nil, s.ambiguity(name, matches)
	}

	if slug := skill.Slug(name); slug != "" && len(s.Skills) == 1 && s.Skills[0].Unnamed {
		renamed := *s.Skills[0]
		renamed.Name = slug
		return &renamed, nil
	}
	return nil, &NoSkillError{Name: name, Source: s}
}

// Successor returns the skill of a name that once lay at a path. A skill that is left out is none, and nor is
// another plugin's namesake while the skill's own plugin is still there.
func (s *Source) Successor(name, oldPath string) (*Skill, error) {
	home := ""
	for _, plugin := range s.Plugins {
		for _, root := range plugin.roots {
			if _, holdsIt := relativeTo(root, oldPath); holdsIt && root != "." && len(root) > len(home) {
				home = root
			}
		}
	}

	near := *s
	if home != "" {
		near.Skills = slices.DeleteFunc(slices.Clone(s.Skills), func(k *Skill) bool {
			return k.PluginRoot != home && len(k.listings) > 0
		})
	}
	found, err := near.FindOffered(name)
	if err != nil {
		return nil, err
	}
	return found.BuildLike(oldPath), nil
}

// named returns the skills that have a name, or else those whose folder has it.
func named(skills []*Skill, name string) []*Skill {
	slug := skill.Slug(name)
	if slug == "" {
		return nil
	}

	var byName, byFolder []*Skill
	for _, candidate := range skills {
		if candidate.Name == slug {
			byName = append(byName, candidate)
		} else if skill.Slug(path.Base(candidate.Path)) == slug {
			byFolder = append(byFolder, candidate)
		}
	}
	if byName != nil {
		return byName
	}
	return byFolder
}

func (s *Source) ambiguity(name string, matches []*Skill) *AmbiguousError {
	ambiguous := &AmbiguousError{Name: name}
	for _, match := range matches {
		ambiguous.Choices = append(ambiguous.Choices, Alternative{Word: match.qualifiedWord(), What: match.Path})
	}
	return ambiguous
}

// Word returns the shortest word by which [Source.Choose] finds this skill and no other.
func (s *Skill) Word() string {
	if s.Reason != "" {
		return pathWord(s.Path)
	}
	if s.sharesName {
		return s.qualifiedWord()
	}
	return s.Name
}

// qualifiedWord returns PLUGIN:SKILL if that means the skill, and otherwise its path.
func (s *Skill) qualifiedWord() string {
	for _, plugin := range s.Plugins() {
		if found, err := plugin.Find(s.Name); err == nil && found == s {
			return plugin.Name + ":" + s.Name
		}
	}
	return pathWord(s.Path)
}

// Plugins returns the plugins that list the skill.
func (s *Skill) Plugins() []*Plugin {
	var plugins []*Plugin
	for _, l := range s.listings {
		if !slices.Contains(plugins, l.plugin) {
			plugins = append(plugins, l.plugin)
		}
	}
	return plugins
}

// Word returns the word by which [Source.Choose] finds the whole plugin.
func (p *Plugin) Word() string {
	if p.sharesName {
		return p.Name + ":"
	}
	return p.Name
}

// markSharedNames notes which skills and plugins need more than their name to be told apart.
func (s *Source) markSharedNames() {
	byName := map[string][]*Skill{}
	for _, offered := range s.Skills {
		byName[offered.Name] = append(byName[offered.Name], offered)
	}
	for _, offered := range s.Skills {
		offered.sharesName = len(byName[offered.Name]) > 1
	}

	for _, plugin := range s.Plugins {
		namesakes := byName[plugin.Name]
		if len(namesakes) == 0 || len(namesakes) == 1 && plugin.isOnly(namesakes[0]) {
			continue
		}
		plugin.sharesName = true
		for _, offered := range namesakes {
			offered.sharesName = offered.sharesName || plugin.MayHaveSkills()
		}
	}
}

// IsQualified reports whether an argument has the form PLUGIN:SKILL or "PLUGIN:". So has git's host:path, if the
// host is an alias and the repository lies in the home folder there.
func IsQualified(arg string) bool {
	plugin, member, ok := strings.Cut(arg, ":")
	return ok && plugin != "" && IsName(plugin) && IsName(member)
}

func isPathWord(word string) bool { return word == "." || strings.Contains(word, "/") }

// pathWord spells a path so that it cannot be taken for a name or for an option.
func pathWord(skillPath string) string {
	if isPathWord(skillPath) && !strings.HasPrefix(skillPath, "-") {
		return skillPath
	}
	return "./" + skillPath
}

// sortByName puts a skill in skills/ before its namesakes, since the first keeps the name when all are installed.
func sortByName(skills []*Skill) {
	rank := func(s *Skill) int {
		if strings.HasPrefix(s.Path, "skills/") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(skills, func(a, b *Skill) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(rank(a), rank(b)))
	})
}
