package install

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// An arranger fits picks to each other and to what a shelf has: it gives each pick its name, its build
// and its plugins.
type arranger struct {
	*Manager
	shelf *openShelf
	opts  Options

	taken   map[string]Pick           // by the name that each will have
	renamed map[string][]string       // the installed skills that have other names, by their names in their sources
	records map[string]*origin.Record // of those
}

// arrange returns picks as they are to be installed. A skill that two plugins share becomes one pick.
func (m *Manager) arrange(ctx context.Context, d *openShelf, picks []Pick, opts Options) []Pick {
	a := &arranger{Manager: m, shelf: d, opts: opts, taken: map[string]Pick{}}
	picks = mergeShared(picks)

	// An installed skill keeps its name, whichever namesake comes first in the source.
	named := make([]bool, len(picks))
	for i := range picks {
		if named[i] = a.keepName(ctx, &picks[i]); named[i] {
			a.taken[picks[i].Name()] = picks[i]
		}
	}
	for i := range picks {
		pick := &picks[i]
		if !named[i] {
			a.chooseName(ctx, pick)
			a.taken[pick.Name()] = *pick
		}

		known := d.knownRecord(pick.Name())
		if known != nil && !d.isSameSource(known, *pick) {
			known = nil
		}
		a.chooseBuild(pick, known)
		if known != nil {
			pick.Plugins = joinMemberships(known.Plugins, pick.Plugins)
			markNamed(pick.Plugins, wasNamed(known))
		}
	}
	return picks
}

// mergeShared makes one pick of the picks of one skill, if a plugin brings any of them.
func mergeShared(picks []Pick) []Pick {
	type key struct{ source, path, name string }
	var merged []Pick
	first := map[key]int{}
	for _, pick := range picks {
		k := key{source: pick.Source.Spec.Location, path: pick.Skill.Original().Path, name: pick.Name()}
		at, isRepeated := first[k]
		if !isRepeated || len(pick.Plugins)+len(merged[at].Plugins) == 0 {
			first[k] = len(merged)
			merged = append(merged, pick)
			continue
		}

		earlier := &merged[at]
		earlier.Plugins = joinMemberships(earlier.Plugins, pick.Plugins)
		earlier.warnings = slices.Concat(earlier.warnings, pick.warnings)
		for _, part := range pick.chosen.NotInstalled {
			earlier.chosen.NotInstalled = append(earlier.chosen.NotInstalled, pick.chosen.Plugin+"'s "+part)
		}
	}
	return merged
}

// joinMemberships adds memberships to others. Asking for one skill of a set does not take it out of the set.
func joinMemberships(known, added []origin.Membership) []origin.Membership {
	joined := slices.Clone(known)
	for _, membership := range added {
		i := slices.IndexFunc(joined, membership.SamePlugin)
		switch {
		case i < 0:
			joined = append(joined, membership)
		case !membership.Alone || joined[i].Alone:
			joined[i] = membership
		}
	}
	return joined
}

// wasNamed reports whether a person has asked for an installed skill itself, and not only for a set that has it.
func wasNamed(r *origin.Record) bool {
	isNamed := func(m origin.Membership) bool { return m.Alone || m.Named }
	return !r.Indirect && (len(r.Plugins) == 0 || slices.ContainsFunc(r.Plugins, isNamed))
}

func markNamed(memberships []origin.Membership, isNamed bool) {
	for i, membership := range memberships {
		memberships[i].Named = isNamed && !membership.Alone
	}
}

// knownRecord returns the lock's record of a name, or else its receipt, or nil.
func (d *openShelf) knownRecord(name string) *origin.Record {
	name = skill.Slug(name)
	if d.lock == nil && d.LockFile() != "" {
		d.lock, _ = d.reader.ReadLock() // Check has refused a damaged lock
	}
	if name == "" {
		return nil
	}
	return cmp.Or(d.lock[name], d.reader.Receipt(name))
}

// keepName gives a pick the name under which it is installed already. It reports whether the name is settled.
func (a *arranger) keepName(ctx context.Context, pick *Pick) bool {
	if pick.As != "" {
		pick.refusal = pick.ambiguity // another name is rather meant for a namesake than for the installed skill
		return true
	}
	if a.isSame(ctx, a.shelf.knownRecord(pick.Skill.Name), *pick) {
		return true
	}
	if !pick.amongOthers {
		return false
	}

	if a.renamed == nil {
		a.renamed = map[string][]string{}
		a.records = map[string]*origin.Record{}
		for _, name := range a.shelf.installed() {
			if known := a.shelf.knownRecord(name); known != nil && known.SourceName != "" {
				a.renamed[known.SourceName] = append(a.renamed[known.SourceName], name)
				a.records[name] = known
			}
		}
	}
	for _, name := range a.renamed[pick.Skill.Name] {
		if a.isSame(ctx, a.records[name], *pick) {
			pick.As = name
			return true
		}
	}
	return false
}

// recordedSkill returns the skill at a record's path, if the record is of the pick's source.
func (a *arranger) recordedSkill(
	ctx context.Context, known *origin.Record, pick Pick,
) (recorded, picked *source.Skill) {
	if known == nil || !a.shelf.specOf(known).SameAs(pick.Source.Spec) {
		return nil, nil
	}
	recordedPath := cmp.Or(known.Path, ".")
	if found := pick.Source.At(recordedPath); found != nil || pick.Source.Spec.Path == "" {
		return found, pick.Skill
	}

	// Only a part of the source was asked for, and the recorded skill lies in another.
	spec := pick.Source.Spec
	spec.Path = ""
	whole, err := a.fetch(ctx, a.shelf.Shelf, spec, pick.Tap != "")
	if err != nil {
		return nil, nil
	}
	return whole.At(recordedPath), cmp.Or(whole.At(pick.Skill.Path), pick.Skill)
}

// isSame reports whether a record is of the pick's skill, or of a copy or another build of that skill.
func (a *arranger) isSame(ctx context.Context, known *origin.Record, pick Pick) bool {
	recorded, picked := a.recordedSkill(ctx, known, pick)
	return recorded != nil && recorded.Original() == picked.Original()
}

// installedRival describes the other skill of the pick's source or marketplace that is installed under a name.
// It returns "" if there is none.
func (a *arranger) installedRival(ctx context.Context, name string, pick Pick) string {
	known := a.shelf.knownRecord(name)
	if known == nil {
		return ""
	}
	recorded, picked := a.recordedSkill(ctx, known, pick)
	if recorded != nil {
		isRival := recorded.Original() != picked.Original() && recorded.Original().Reason == ""
		if isRival && recorded.Name == pick.Skill.Name {
			return recorded.Path
		}
		return ""
	}

	for _, mine := range pick.Plugins {
		if slices.ContainsFunc(known.Plugins, mine.SamePlugin) {
			return ""
		}
		for _, theirs := range known.Plugins {
			if theirs.Source == mine.Source {
				return "a skill of the plugin " + theirs.Plugin
			}
		}
		if known.Source == mine.Source && !a.shelf.specOf(known).SameAs(pick.Source.Spec) {
			return known.Path
		}
	}
	return ""
}

// chooseName gives a pick another name if a namesake from the same source or marketplace has its own. A skill
// that was asked for by itself is refused instead, since the person may want it to replace the other.
func (a *arranger) chooseName(ctx context.Context, pick *Pick) {
	name := pick.Skill.Name
	var rival string
	earlier, isTaken := a.taken[name]
	if !isTaken {
		rival = a.installedRival(ctx, name, *pick)
	} else if areNamesakes(earlier, *pick) {
		rival = earlier.Skill.Path
	}

	if rival == "" {
		return
	}
	if !isTaken && !pick.amongOthers {
		if !a.opts.Force {
			pick.refusal = a.errRival(rival, a.freeName(*pick))
		}
		return
	}

	pick.As = a.freeName(*pick)
	pick.warnings = append(slices.Clone(pick.warnings),
		fmt.Sprintf("it is %s, under another name since %s is called %s too", pick.Skill.Path, rival, name))
}

// areNamesakes reports whether two picks of one name are different skills of one source, or of plugins. Any other
// two are refused as named twice.
func areNamesakes(a, b Pick) bool {
	if !a.Source.Spec.SameAs(b.Source.Spec) {
		return len(a.Plugins) > 0 && len(b.Plugins) > 0
	}
	return a.Skill.Original().Path != b.Skill.Original().Path
}

func (a *arranger) errRival(rival, freeName string) error {
	taken := fault.Invalidf("its namesake from the same source is installed, which is %s", rival)
	if !a.Actor.IsPerson() {
		return fault.Hintf(taken, "only a person can replace it")
	}
	return fault.Hintf(taken, "install this one beside it with --as %s, or replace it with --force", freeName)
}

// freeName returns an unused name for a pick, which starts with its plugin or with the folder that holds it.
func (a *arranger) freeName(pick Pick) string {
	const longest = 60 // leaves room for a number within the specification's limit

	qualifier := pick.qualifier
	if plugins := pick.Skill.Plugins(); qualifier == "" && len(plugins) > 0 {
		qualifier = plugins[0].Name
	}
	for folder := pick.Skill.Path; qualifier == "" && folder != "." && folder != ""; folder = path.Dir(folder) {
		if word := skill.Slug(path.Base(folder)); word != "skills" && word != pick.Skill.Name {
			qualifier = word
		}
	}

	letters := []rune(skill.Slug(qualifier + "-" + pick.Skill.Name))
	stem := skill.Slug(string(letters[max(0, len(letters)-longest):]))
	name := stem
	for n := 2; !a.isFree(name, pick); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

func (a *arranger) isFree(name string, pick Pick) bool {
	_, isTaken := a.taken[name]
	isOffered := slices.ContainsFunc(pick.Source.Skills, func(other *source.Skill) bool { return other.Name == name })
	return !isTaken && !isOffered && !a.shelf.reader.Has(name) && a.shelf.knownRecord(name) == nil
}

// chooseBuild takes the build for the clients that the skill is installed for. There is one copy of a skill
// for all clients, so clients with different builds get the build for any client.
func (a *arranger) chooseBuild(pick *Pick, known *origin.Record) {
	if pick.byPath {
		return
	}
	if known != nil && a.opts.Clients == nil {
		recorded := pick.Source.At(cmp.Or(known.Path, "."))
		if recorded != nil && recorded != pick.Skill && recorded.Original() == pick.Skill.Original() {
			pick.Skill = recorded
		}
		return
	}
	builds := pick.Skill.Builds()
	if len(builds) == 1 {
		return
	}

	clients, _ := a.chooseClients(a.shelf.Shelf, a.opts.Clients, nil) // planning reports an unknown client
	wanted := make([]*source.Skill, len(clients))
	for i, id := range clients {
		wanted[i] = pick.Skill.BuildFor(id, a.opts.Clients != nil)
	}
	if build := commonBuild(wanted, builds[0]); build != nil && build != builds[0] {
		pick.Skill = build
	}

	var others []string
	for i, build := range wanted {
		if build != nil && build != pick.Skill && (build != builds[0] || pick.Skill.Reason == source.ReasonBuild) {
			others = append(others, clients[i]+" ("+build.Path+")")
		}
	}
	if len(others) > 0 {
		pick.warnings = append(slices.Clone(pick.warnings), fmt.Sprintf(
			"all clients share the build at %s, though its source has another for %s",
			pick.Skill.Path, text.List(others, "and")))
	}
}

// commonBuild returns the build that all clients want, or else the usual build. If the usual build is for a client
// that is not among them, it returns the first build that one of them wants.
func commonBuild(wanted []*source.Skill, usual *source.Skill) *source.Skill {
	first := cmp.Or(wanted...)
	allAgree := !slices.ContainsFunc(wanted, func(build *source.Skill) bool { return build != first })
	if allAgree || usual.IsForOneClient() && !slices.Contains(wanted, usual) {
		return first
	}
	return usual
}

// planArranged plans the install of a pick that has been arranged, and says how its skill was chosen.
func (m *Manager) planArranged(ctx context.Context, d *openShelf, pick Pick, opts Options, o *Outcome) error {
	o.Chosen = pick.chosen
	if pick.refusal == nil {
		o.Warnings = append(o.Warnings, pick.warnings...)
		return m.planInstall(ctx, d, pick, opts, o)
	}
	o.Choices = choicesIn(pick.refusal)
	o.fail(Refused, pick.refusal)
	return nil
}
