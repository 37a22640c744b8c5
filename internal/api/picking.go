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

// A Collection is a source with several skills.
type Collection struct {
	Source string      `json:"source"`
	Skills []Available `json:"skills"`
}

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
		if r.Source == "" && !source.IsName(arg) {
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
		isPlain := w.source == "" && p.request.Adapting == (Adapting{})
		if isPlain && p.manager.Recorded(ctx, p.manager.Shelves[0], w.name, p.request.Force) {
			p.recorded = append(p.recorded, w.name)
			continue
		}

		picks, err := p.pick(ctx, w)
		if err != nil {
			p.failures = append(p.failures, &install.Outcome{
				Name:   text.Shorten(source.Redact(cmp.Or(w.name, w.source)), 200),
				Status: install.Failed,
				Error:  err.Error(),
				DryRun: p.request.DryRun,
			})
		}
		p.picks = append(p.picks, picks...)
	}
}

func (p *picker) pick(ctx context.Context, w wanted) ([]install.Pick, error) {
	picks, err := p.manager.Picks(ctx, p.manager.Shelves[0], w.name, w.source, p.request.Force)
	if errors.Is(err, install.ErrNoOffer) && p.call.isLocal() && disk.Exists(w.name) {
		return p.pick(ctx, wanted{source: w.name})
	}
	if err != nil {
		return nil, err
	}
	if w.name == "" {
		for _, unread := range picks[0].Source.Submodules {
			p.call.warn("%s", unread.Reason)
		}
	}
	if len(picks) == 1 || p.request.All {
		return picks, nil
	}

	names, err := p.choose(ctx, Collection{Source: source.Redact(w.source), Skills: availableIn(picks)})
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault.Invalidf("none was chosen")
	}

	chosen := map[*source.Skill]bool{}
	for _, name := range names {
		found, err := picks[0].Source.Find(name)
		if err != nil {
			return nil, err
		}
		chosen[found] = true
	}
	return slices.DeleteFunc(picks, func(pick install.Pick) bool { return !chosen[pick.Skill] }), nil
}

// choose returns the names that the caller wants of a collection. If nobody can be asked, it notes the collection
// as unchosen.
func (p *picker) choose(ctx context.Context, from Collection) ([]string, error) {
	for _, selection := range p.request.Selections {
		if selection.Source == from.Source {
			return selection.Names, nil
		}
	}
	if p.call.Local.Choose != nil {
		return p.call.Local.Choose(ctx, from), nil
	}

	const mostNamed = 10
	p.unchosen = append(p.unchosen, from)
	return nil, fault.Invalidf("it has %s (%s); name those that you want, with it as --source, or use --all",
		text.Count(len(from.Skills), "skill"), text.ShortList(from.Names(), mostNamed))
}

// Names returns the names of the collection's skills.
func (c Collection) Names() []string {
	names := make([]string, len(c.Skills))
	for i, offered := range c.Skills {
		names[i] = offered.Name
	}
	return names
}

func availableIn(picks []install.Pick) []Available {
	all := make([]Available, len(picks))
	for i, pick := range picks {
		all[i] = Available{Name: pick.Skill.Name, Description: pick.Skill.Description}
	}
	return all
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
