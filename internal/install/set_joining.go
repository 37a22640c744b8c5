package install

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
)

// A joining is an update's search for the skills that its plugins have gained.
type joining struct {
	everything bool              // the update names nothing
	late       map[string]bool   // the paths of the skills whose sources have not answered
	found      map[string]joiner // by path
	named      []namedSet
}

// concerns reports whether the update, which may be nil, names a membership's plugin or no plugin at all.
func (j *joining) concerns(membership origin.Membership) bool {
	isIt := func(set namedSet) bool { return set.SamePlugin(membership) }
	return j == nil || len(j.named) == 0 || slices.ContainsFunc(j.named, isIt)
}

// expandSets replaces the names of plugins by those of their skills, if the options allow that.
func (m *Manager) expandSets(words []string, opts Options) ([]string, *joining) {
	j := &joining{everything: len(words) == 0, found: map[string]joiner{}}
	if !opts.Sets {
		return words, j
	}

	names, sets := m.splitSets(words)
	j.named = sets
	for _, set := range sets {
		names = append(names, set.names...)
	}
	return names, j
}

// addJoiners adds to an update the new skills of each set that it covers whole, and new skills that it names.
// remaining are the names that no shelf has had so far.
func (m *Manager) addJoiners(
	ctx context.Context, d *openShelf, opts Options, plan planner, members []*member, remaining []resolved,
) ([]*member, []resolved) {
	j := opts.joining
	planned := map[string]bool{}
	for _, mem := range members {
		planned[mem.name] = true
	}

	var covered, others []*installedSet
	for _, set := range d.sets() {
		isLate := func(name string) bool { return j.late[d.reader.Path(name)] }
		isWhole := !slices.ContainsFunc(set.names, func(name string) bool { return !planned[name] })
		switch {
		case slices.ContainsFunc(set.names, isLate):
		case j.everything || opts.Sets && j.concerns(set.Membership) && isWhole:
			set.Ref = cmp.Or(opts.To, set.Ref)
			covered = append(covered, set)
		case len(remaining) > 0:
			others = append(others, set)
		}
	}

	joiners := m.joiners(ctx, d, covered)
	onRequest := m.joiners(ctx, d, others)
	remaining = slices.DeleteFunc(remaining, func(r resolved) bool {
		if newcomer, isNew := onRequest[r.name]; isNew {
			joiners[r.name] = newcomer
		}
		_, isNew := joiners[r.name]
		return isNew
	})

	for _, name := range slices.Sorted(maps.Keys(joiners)) {
		newcomer := joiners[name]
		if planned[name] && !d.isInstalledAs(newcomer.pick, d.knownRecord(name)) {
			continue // another source's skill has the name, and has an update of its own
		}
		j.found[d.reader.Path(name)] = newcomer
		if !planned[name] {
			members = append(members, &member{
				name: name,
				spec: specOfPick(newcomer.pick),
				pick: newcomer.pick,
				plan: func(o *Outcome) error { return plan(d, name, o) },
			})
		}
	}
	return members, remaining
}

// planJoining plans the install of a skill that a plugin has gained. It never replaces another skill.
func (m *Manager) planJoining(ctx context.Context, d *openShelf, newcomer joiner, opts Options, o *Outcome) error {
	opts.Force = false
	if d.knownRecord(o.Name) == nil {
		opts.Clients = newcomer.clients
	}
	return m.planArranged(ctx, d, newcomer.pick, opts, o)
}

// A joiner is a skill that a plugin has gained since its set was installed.
type joiner struct {
	pick    Pick
	clients []string // those of the set
}

// joiners returns the new skills of some sets, by the names that they will have. A set whose marketplace
// does not answer has none, and its members report the failure.
func (m *Manager) joiners(ctx context.Context, d *openShelf, sets []*installedSet) map[string]joiner {
	joiners := map[string]joiner{}
	for _, set := range sets {
		first := set.records[set.names[0]]
		picks, err := m.currentPicks(ctx, d, set.Membership, isTrusted(first))
		if err != nil {
			continue
		}

		isInstalled := map[*source.Skill]bool{}
		hasMoved := false
		for name, record := range set.records {
			if i := d.findMember(picks, name, record); i >= 0 {
				isInstalled[picks[i].Skill.Original()] = true
				hasMoved = hasMoved || d.checkMove(record, picks[i]) != nil
			}
		}
		if hasMoved || !set.stillLiesIn(d, picks) {
			continue
		}

		var gained []Pick
		for _, pick := range picks {
			if !isInstalled[pick.Skill.Original()] && !slices.Contains(set.Without, pick.Skill.Name) {
				pick.Tap = first.Tap
				pick.warnings = []string{"it is new in the plugin " + pick.chosen.Plugin}
				gained = append(gained, pick)
			}
		}

		clients := append([]string{noClients}, first.Clients...)
		for _, pick := range m.arrange(ctx, d, gained, Options{Clients: clients}) {
			if earlier, ok := joiners[pick.Name()]; ok {
				pick.Plugins = joinMemberships(earlier.pick.Plugins, pick.Plugins)
			}
			joiners[pick.Name()] = joiner{pick: pick, clients: clients}
		}
	}
	return joiners
}

// stillLiesIn reports whether the plugin's own skills come from where the installed ones did. If a plugin has moved
// and has renamed every skill, no member is left to tell of the move.
func (set *installedSet) stillLiesIn(d *openShelf, picks []Pick) bool {
	if len(picks) == 0 || picks[0].Plugins[0].Via != "" {
		return true
	}
	hasOwn := false
	for _, record := range set.records {
		i := slices.IndexFunc(record.Plugins, set.SamePlugin)
		if record.Plugins[i].Via != "" {
			continue
		}
		hasOwn = true
		if isSameHome(d.specOf(record), picks[0].Source.Spec) {
			return true
		}
	}
	return !hasOwn
}
