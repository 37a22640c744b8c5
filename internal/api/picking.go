package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Selection is the skills that a person wants of a collection.
type Selection struct {
	Source string   `json:"source" doc:"The source, exactly as the collection gave it."`
	Names  []string `json:"names"`
}

// A wanted is one thing to install: a name, a source, or a name in a source.
type wanted struct{ name, source string }

func (r *InstallSkillsRequest) wanted() []wanted {
	if len(r.Skills) == 0 {
		return []wanted{{source: r.Source}}
	}

	var all []wanted
	for _, arg := range r.Skills {
		if r.Source == "" && !source.IsName(arg) && !source.IsQualified(arg) {
			all = append(all, wanted{source: arg})
		} else {
			all = append(all, wanted{name: arg, source: r.Source})
		}
	}
	return all
}

// A picker works out which skills an install means.
type picker struct {
	call    *Call
	manager *install.Manager
	request *InstallSkillsRequest

	picks    []install.Pick
	recorded []string // the names to restore
	failures []*install.Outcome
	unchosen []Collection
}

func (p *picker) pickAll(ctx context.Context) {
	for _, w := range p.request.wanted() {
		isPlain := w.source == "" && !source.IsQualified(w.name) && p.request.Adapting == (Adapting{})
		if isPlain && p.manager.Recorded(ctx, p.manager.Shelves[0], w.name, p.request.Force) {
			p.recorded = append(p.recorded, w.name)
			continue
		}

		picks, leftOut, err := p.pick(ctx, w)
		if err != nil {
			failure := install.Unpicked(text.Shorten(source.Redact(cmp.Or(w.name, w.source)), 200), err)
			failure.DryRun = p.request.DryRun
			failure.LeftOut = leftOut
			p.failures = append(p.failures, failure)
			continue
		}
		p.picks = append(p.picks, picks...)
	}
}

// pick returns the skills that one argument means. If it fails on a whole source, it also counts what that
// source leaves out.
func (p *picker) pick(ctx context.Context, w wanted) ([]install.Pick, *install.LeftOut, error) {
	to := p.manager.Shelves[0]
	picks, from, err := p.manager.Picks(ctx, to, w.name, w.source, p.request.Force)
	if errors.Is(err, install.ErrNoOffer) && p.call.isLocal() && disk.Exists(w.name) {
		return p.pick(ctx, wanted{source: w.name})
	}
	if whole := sourceOf(picks, from); whole != nil && w.name == "" {
		for _, unread := range whole.Submodules {
			p.call.warn("%s", unread.Reason)
		}
	}
	if from == nil {
		return picks, nil, err
	}
	leftOut := install.LeftOutOf(from, w.source)
	if err != nil {
		return nil, leftOut, err
	}

	all := install.Everything(from, w.source)
	if p.request.All && len(all) > 0 {
		return all, nil, nil
	}
	collection := collectionOf(from, cmp.Or(w.source, w.name))
	words, err := p.choose(ctx, collection, len(from.Sets()))
	switch {
	case err != nil:
		return nil, leftOut, err
	case len(words) == 0:
		return nil, leftOut, fault.Invalidf("none was chosen")
	case slices.Equal(words, collection.Names()):
		return all, nil, nil
	}

	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		chosen, err := p.manager.PicksIn(ctx, to, from, word)
		if err != nil {
			return nil, leftOut, err
		}
		picks = append(picks, chosen...)
	}
	return picks, nil, nil
}

// sourceOf returns the source that is to be chosen from, or else that of some picks, or nil.
func sourceOf(picks []install.Pick, collection *source.Source) *source.Source {
	if collection == nil && len(picks) > 0 {
		return picks[0].Source
	}
	return collection
}

// choose returns the words for what the caller wants of a collection, which also has some plugins. If nobody
// can be asked, it notes the collection as unchosen.
func (p *picker) choose(ctx context.Context, from Collection, plugins int) ([]string, error) {
	for _, selection := range p.request.Selections {
		if selection.Source == from.Source {
			return selection.Names, nil
		}
	}
	if p.call.Local.Choose != nil {
		return p.call.Local.Choose(ctx, from), nil
	}

	p.unchosen = append(p.unchosen, from)
	if len(from.Skills) == 0 {
		return nil, fault.Invalidf("it has %s, and no skill of its own; name those that you want, with it as --source",
			text.Count(plugins, "plugin"))
	}

	const mostNamed = 10
	has := text.Count(len(from.Skills), "skill") + " (" + text.ShortList(from.Names(), mostNamed) + ")"
	if plugins > 0 {
		has += " and " + text.Count(plugins, "plugin")
	}
	return nil, fault.Invalidf("it has %s; name those that you want, with it as --source, or use --all", has)
}

// install installs the skills that were picked, and then restores those that are already recorded.
func (p *picker) install(ctx context.Context, opts install.Options) (*install.Report, error) {
	report, err := p.manager.Install(ctx, p.manager.Shelves[0], p.picks, opts)
	if err != nil || p.recorded == nil {
		return report, err
	}

	restored, err := p.manager.Restore(ctx, p.recorded, opts)
	report.Add(restored)
	return report, err
}
