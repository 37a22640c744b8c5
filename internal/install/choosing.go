package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Chosen is the part of an [Outcome] that tells how its skill was chosen.
type Chosen struct {
	// Plugin is the plugin that was asked for.
	Plugin string `json:"plugin,omitempty"`
	// NotInstalled names what the plugin and its dependencies hold besides skills. One skill of a set has it.
	NotInstalled []string `json:"notInstalled,omitempty"`
	// LeftOut is set on the first skill of a source that was taken whole.
	LeftOut *LeftOut `json:"leftOut,omitempty"`
	// Choices are the words to give instead of a name that could mean several things.
	Choices []string `json:"choices,omitempty"`

	word string
}

// Word returns PLUGIN:SKILL for a skill that was installed with a plugin, or else "".
func (c Chosen) Word() string { return c.word }

// Word returns what chooses only the pick's skill, in the source or tap that the pick is from.
func (p Pick) Word() string { return cmp.Or(p.chosen.word, p.Skill.Word()) }

// Chosen tells how the pick was chosen.
func (p Pick) Chosen() Chosen { return p.chosen }

// WholePlugin returns the word that means a plugin, even beside a skill of its name.
func WholePlugin(name string) string { return strings.TrimSuffix(name, ":") + ":" }

// Unpicked returns the outcome of an argument for which no skill was found.
func Unpicked(argument string, cause error) *Outcome {
	o := &Outcome{Name: argument}
	o.fail(Failed, cause)
	o.Choices = choicesIn(cause)
	return o
}

// choicesIn returns the words to give instead of an ambiguous name, or nil for any other error.
func choicesIn(err error) []string {
	var words []string
	if ambiguous, ok := errors.AsType[*source.AmbiguousError](err); ok {
		for _, choice := range ambiguous.Choices {
			words = append(words, choice.Word)
		}
	}
	return words
}

// A LeftOut counts what taking all of a source does not install.
type LeftOut struct {
	Source  string                `json:"source"`
	Skills  map[source.Reason]int `json:"skills,omitempty" doc:"How many skills are not offered, for each reason."`
	Plugins int                   `json:"plugins,omitempty" doc:"How many plugins lie in other sources."`
}

// LeftOutOf counts what a source does not offer as skills. It returns nil if there is nothing.
func LeftOutOf(from *source.Source, given string) *LeftOut {
	out := &LeftOut{Source: source.Redact(given), Skills: map[source.Reason]int{}}
	for _, each := range from.LeftOut {
		out.Skills[each.Reason]++
	}
	for _, plugin := range from.Plugins {
		if plugin.Remote != nil {
			out.Plugins++
		}
	}
	if len(out.Skills)+out.Plugins == 0 {
		return nil
	}
	return out
}

// Everything returns a pick for each skill that a source offers. given is the source as it was typed.
func Everything(from *source.Source, given string) []Pick {
	picks := make([]Pick, len(from.Skills))
	for i, each := range from.Skills {
		picks[i] = Pick{Source: from, Skill: each, amongOthers: len(from.Skills) > 1}
	}
	if len(picks) > 0 {
		picks[0].chosen.LeftOut = LeftOutOf(from, given)
		picks[0].warnings = from.Warnings
	}
	return picks
}

// NothingOffered returns the error for a source in which nothing can be chosen, or nil.
func NothingOffered(from *source.Source) error {
	if len(from.Skills) > 0 || len(from.Sets()) > 0 {
		return nil
	}
	if len(from.LeftOut) == 0 {
		return fault.Invalidf("it is a marketplace, but none of its plugins has a skill that can be installed")
	}
	first := from.LeftOut[0]
	none := fault.Invalidf("it offers none of its %s; %s is %s",
		text.Count(len(from.LeftOut), "skill"), first.Path, first.Why())
	return fault.Hintf(none, "to install one anyway, name it, with this source as --source")
}

// PicksIn finds the skills that a word means in a source that the actor has named.
func (m *Manager) PicksIn(ctx context.Context, s Shelf, from *source.Source, word string) ([]Pick, error) {
	return m.picksIn(ctx, m.forReading(s), market{Source: from}, word)
}

func (m *Manager) picksIn(ctx context.Context, d *openShelf, in market, word string) ([]Pick, error) {
	in.to = d.Shelf
	choice, err := in.Choose(word)
	if _, isAmbiguous := errors.AsType[*source.AmbiguousError](err); isAmbiguous {
		if meant := d.installedFrom(in.Source, word); meant != nil {
			return []Pick{{Source: in.Source, Skill: meant, ambiguity: withChoices(err, in.Source)}}, nil
		}
	}
	switch {
	case err != nil:
		return nil, withChoices(err, in.Source)
	case choice.Plugin == nil:
		pick := Pick{Source: in.Source, Skill: choice.Skill, byPath: choice.ByPath}
		if why := choice.Skill.Why(); why != "" && !choice.ByPath {
			pick.warnings = []string{"its source does not offer it, since " + choice.Skill.Path + " is " + why}
		}
		return []Pick{pick}, nil
	case choice.Member != "":
		pick, err := m.memberPick(ctx, d, in, choice.Plugin, choice.Member)
		return []Pick{pick}, withChoices(err, in.Source)
	}

	set, err := m.openSet(ctx, in, choice.Plugin)
	if err != nil {
		return nil, err
	}
	picks := setPicks(set, d.membership(in.Source, choice.Plugin))
	if len(picks) == 0 {
		return nil, errNoSkills(set)
	}
	picks[0].chosen.NotInstalled = otherParts(set)
	picks[0].warnings = missingMembers(set)
	return picks, nil
}

// installedFrom returns the skill of a source that is installed by itself under a name, or nil. Such a name
// keeps its meaning when the source gains a namesake.
func (d *openShelf) installedFrom(from *source.Source, name string) *source.Skill {
	known := d.knownRecord(name)
	if known == nil || len(known.Plugins) > 0 || known.SourceName != "" || !d.specOf(known).SameAs(from.Spec) {
		return nil
	}
	return from.At(cmp.Or(known.Path, "."))
}

// withChoices adds to an ambiguous name's error a command that installs one thing that it could mean.
func withChoices(err error, from *source.Source) error {
	ambiguous, ok := errors.AsType[*source.AmbiguousError](err)
	if !ok {
		return err
	}
	ambiguous.Source = source.Redact(from.Spec.String())
	return fault.Hintf(err, "name one, as in: knack install %s --source %s",
		text.ShellWord(ambiguous.Choices[0].Word), text.ShellWord(ambiguous.Source))
}

// memberPick returns one skill of a plugin. If the plugin lies elsewhere, the skill follows the marketplace's
// entry, which may pin it.
func (m *Manager) memberPick(
	ctx context.Context, d *openShelf, in market, listed *source.Plugin, name string,
) (Pick, error) {
	plugin, err := m.openPlugin(ctx, in, listed)
	if err != nil {
		return Pick{}, err
	}
	member, err := plugin.Find(name)
	if err != nil {
		return Pick{}, err
	}

	pick := Pick{Source: plugin.from, Skill: member, qualifier: listed.Name}
	if listed.Remote != nil {
		alone := d.membership(in.Source, listed)
		alone.Alone = true
		pick.Plugins = []origin.Membership{alone}
	}
	return pick, nil
}

// setPicks returns a pick for each skill of a plugin and of its dependencies.
func setPicks(set []openPlugin, membership origin.Membership) []Pick {
	var picks []Pick
	for i, plugin := range set {
		if i > 0 {
			membership.Via = plugin.Name
		}
		for _, member := range plugin.Skills {
			picks = append(picks, Pick{
				Source:      plugin.from,
				Skill:       member,
				Plugins:     []origin.Membership{membership},
				amongOthers: true,
				qualifier:   plugin.Name,
				chosen:      Chosen{Plugin: membership.Plugin, word: plugin.Name + ":" + member.Name},
			})
		}
	}
	return picks
}

// membership returns the record of belonging to a plugin. In a project, a folder's path is relative to the root.
func (d *openShelf) membership(in *source.Source, plugin *source.Plugin) origin.Membership {
	spec := in.Spec
	joined := origin.Membership{
		Plugin: plugin.Name,
		Source: source.Redact(spec.Location),
		Kind:   string(spec.Kind),
		Ref:    spec.Ref,
		Path:   spec.Path,
	}
	if strings.HasPrefix(spec.Location, "ssh://") {
		joined.Source = spec.Location // its user is no secret, and is needed
	}
	if spec.Kind == source.Path && d.Root() != "" {
		if relative, err := filepath.Rel(d.Root(), spec.Location); err == nil {
			joined.Source = filepath.ToSlash(relative)
		}
	}
	return joined
}

// otherParts names what a plugin and its dependencies hold besides skills.
func otherParts(set []openPlugin) []string {
	parts := set[0].OtherParts()
	for _, needed := range set[1:] {
		for _, part := range needed.OtherParts() {
			parts = append(parts, needed.Name+"'s "+part)
		}
	}
	return parts
}

func missingMembers(set []openPlugin) []string {
	const mostNamed = 5
	var warnings []string
	for _, plugin := range set {
		if len(plugin.Missing) > 0 {
			warnings = append(warnings, fmt.Sprintf("the plugin %s lists %s, where there is no skill",
				plugin.Name, text.Shorten(text.ShortList(plugin.Missing, mostNamed), 500)))
		}
	}
	return warnings
}

func errNoSkills(set []openPlugin) error {
	message := "the plugin " + set[0].Name + " has no skills"
	if parts := otherParts(set); len(parts) > 0 {
		message += ", and knack does not install the rest: " + strings.Join(parts, ", ")
	}
	return fault.Invalidf("%s", strings.Join(append([]string{message}, missingMembers(set)...), "; "))
}
