package install

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A leftPluginError says that a plugin is still there, and no longer has a skill.
type leftPluginError struct {
	plugin string
	inSet  bool
}

func (e leftPluginError) Error() string { return "the plugin " + e.plugin + " no longer has it" }

// FaultKind implements [fault.Error].
func (e leftPluginError) FaultKind() fault.Kind { return fault.NotFound }

// hasLeftSet reports whether an error says that a set has dropped a skill, which an update then removes.
func hasLeftSet(err error) bool {
	left, ok := errors.AsType[leftPluginError](err)
	return ok && left.inSet
}

// hasLeftPlugin reports whether an error says that a skill's plugin is gone, or no longer has the skill.
func hasLeftPlugin(err error) bool {
	_, hasLeft := errors.AsType[leftPluginError](err)
	_, isGone := errors.AsType[*source.NoPluginError](err)
	return hasLeft || isGone
}

// marketSpec returns where a membership's plugin is declared.
func (d *openShelf) marketSpec(membership origin.Membership) source.Spec {
	where := &origin.Record{
		Source: membership.Source,
		Kind:   membership.Kind,
		Ref:    membership.Ref,
		Path:   membership.Path,
	}
	return d.specOf(where).For(membership.Plugin)
}

// currentPicks returns the skills that a membership's plugin has now.
func (m *Manager) currentPicks(
	ctx context.Context, d *openShelf, membership origin.Membership, trusted bool,
) ([]Pick, error) {
	from, err := m.fetch(ctx, d.Shelf, d.marketSpec(membership), trusted)
	if err != nil {
		return nil, err
	}
	in := market{Source: from, trusted: trusted, to: d.Shelf}
	listed, err := in.Plugin(membership.Plugin)
	if err != nil {
		return nil, err
	}

	var set []openPlugin
	if membership.Alone {
		var plugin openPlugin
		plugin, err = m.openPlugin(ctx, in, listed)
		set = []openPlugin{plugin}
	} else {
		set, err = m.openSet(ctx, in, listed)
	}
	if err != nil {
		return nil, err
	}

	membership.Plugin = listed.Name // which the marketplace may have renamed
	membership.Via = ""
	return setPicks(set, membership), nil
}

// findMember returns the index of the pick that an installed skill came from, or -1.
func (d *openShelf) findMember(picks []Pick, name string, r *origin.Record) int {
	name = nameInSource(name, r)
	recorded := d.specOf(r)
	byName := -1
	for i, pick := range picks {
		hasPath := pick.Skill.Path == cmp.Or(r.Path, ".")
		if !hasPath && pick.Skill.Name != name {
			continue
		}
		if pick.Source.Spec.SameAs(recorded) {
			atPath := pick.Source.At(cmp.Or(r.Path, "."))
			if atPath != nil && atPath.Original() == pick.Skill.Original() {
				return i
			}
		}
		if byName < 0 && pick.Skill.Name == name {
			byName = i
		}
	}
	return byName
}

// latestMember finds a skill that came with a plugin, wherever the marketplace's entry now leads. A skill
// of several plugins follows the first that still has it.
func (m *Manager) latestMember(
	ctx context.Context, d *openShelf, name string, r *origin.Record, trusted bool,
) (Pick, error) {
	var latest Pick
	var gone error
	for _, membership := range r.Plugins {
		picks, err := m.currentPicks(ctx, d, membership, trusted)
		if hasLeftPlugin(err) {
			gone = err
			continue
		}
		if err != nil {
			return Pick{}, err
		}

		i := d.findMember(picks, name, r)
		switch {
		case i < 0:
			isOnlyInSet := !membership.Alone && !membership.Named
			gone = cmp.Or[error](gone, leftPluginError{plugin: membership.Plugin, inSet: isOnlyInSet})
		case latest.Skill == nil:
			latest = picks[i]
		default:
			latest.Plugins = joinMemberships(latest.Plugins, picks[i].Plugins)
		}
	}
	if latest.Skill == nil {
		return Pick{}, gone
	}

	if err := d.checkMove(r, latest); err != nil {
		return Pick{}, err
	}
	recorded := latest.Source.At(cmp.Or(r.Path, "."))
	if recorded != nil && recorded.Original() == latest.Skill.Original() {
		latest.Skill = recorded
	} else {
		latest.Skill = latest.Skill.BuildLike(r.Path)
	}
	latest.Tap = r.Tap
	return latest, nil
}

// checkMove refuses a plugin that has moved to another repository, or whose archives have moved to another host.
func (d *openShelf) checkMove(r *origin.Record, latest Pick) error {
	now := latest.Source.Spec
	if isSameHome(d.specOf(r), now) {
		return nil
	}

	membership := latest.Plugins[0]
	word := membership.Plugin + ":"
	if membership.Alone {
		word += latest.Skill.Name
	}
	moved := movedError{by: "the marketplace's entry " + membership.Plugin, to: source.Redact(now.String())}
	return fault.Hintf(moved, "if you trust that, run: knack install --force %s --source %s",
		text.ShellWord(word), text.ShellWord(d.marketSpec(membership).String()))
}

// isSameHome reports whether two versions of a plugin come from one place. An archive's address differs with each.
func isSameHome(before, now source.Spec) bool {
	if before.Kind != source.URL || now.Kind != source.URL {
		return before.SameAs(now)
	}
	old, oldErr := url.Parse(before.Location)
	next, nextErr := url.Parse(now.Location)
	return oldErr == nil && nextErr == nil && old.Scheme == next.Scheme && old.Host == next.Host
}

// isSameSource reports whether a pick is from where an installed skill came from.
func (d *openShelf) isSameSource(known *origin.Record, pick Pick) bool {
	if known == nil {
		return false
	}
	isOfPlugin := func(mine origin.Membership) bool { return slices.ContainsFunc(known.Plugins, mine.SamePlugin) }
	if slices.ContainsFunc(pick.Plugins, isOfPlugin) {
		return isSameHome(d.specOf(known), pick.Source.Spec)
	}
	return d.specOf(known).SameAs(pick.Source.Spec)
}

// followed returns a record as it would be if it followed the ref that the options give. For a skill of a plugin
// that is a ref of the marketplace. If the update names plugins, the skill's other plugins stay where they are.
func (opts Options) followed(r *origin.Record) (*origin.Record, error) {
	if opts.To == "" || r == nil || len(r.Plugins) == 0 {
		return following(r, opts.To)
	}

	moved := r.WithPlugins(slices.Clone(r.Plugins))
	for i, membership := range moved.Plugins {
		if !opts.joining.concerns(membership) {
			continue
		}
		if membership.Kind != string(source.Git) {
			return nil, fault.Invalidf("the marketplace of its plugin %s is not a git repository, "+
				"so it has no other version to follow", membership.Plugin)
		}
		moved.Plugins[i].Ref = opts.To
	}
	return moved, nil
}
