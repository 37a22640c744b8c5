package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A market is a source that declares plugins.
type market struct {
	*source.Source
	// trusted says that a person named the source, so that it need not be public.
	trusted bool
	// to is the shelf that the plugins are for, whose policies say where they may be fetched from.
	to Shelf
}

// An openPlugin is a plugin whose skills are known, with the source that holds them.
type openPlugin struct {
	*source.Plugin
	from *source.Source
}

// openPlugin fetches a plugin that lies outside its marketplace, once.
func (m *Manager) openPlugin(ctx context.Context, in market, listed *source.Plugin) (openPlugin, error) {
	if err := listed.Unusable(); err != nil {
		return openPlugin{}, err
	}
	if listed.Remote == nil {
		return openPlugin{Plugin: listed, from: in.Source}, nil
	}

	fetcher, err := m.fetcherFor(in.to, in.trusted && listed.Remote.Trusted)
	if err != nil {
		return openPlugin{}, err
	}
	return m.plugins.do(listed, func() (openPlugin, error) {
		from, plugin, err := fetcher.FetchPlugin(ctx, listed)
		return openPlugin{Plugin: plugin, from: from}, err
	})
}

// A memo does the work for each key once. Its zero value is ready, and it is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

func (c *memo[K, V]) do(key K, work func() (V, error)) (V, error) {
	c.mu.Lock()
	if c.results == nil {
		c.results = map[K]func() (V, error){}
	}
	once := c.results[key]
	if once == nil {
		once = sync.OnceValues(work)
		c.results[key] = once
	}
	c.mu.Unlock()
	return once()
}

// mostPlugins bounds how many plugins one plugin may bring as its dependencies.
const mostPlugins = 100

// openSet returns a plugin, followed by every plugin that it depends on.
func (m *Manager) openSet(ctx context.Context, in market, listed *source.Plugin) ([]openPlugin, error) {
	return m.sets.do(listed, func() ([]openPlugin, error) {
		root, err := m.openPlugin(ctx, in, listed)
		if err != nil {
			return nil, err
		}

		r := &setResolver{manager: m, top: in, ranges: map[neededPlugin][]string{}}
		for range mostPlugins {
			set, err := r.resolve(ctx, root)
			if !errors.Is(err, errNarrowed) {
				return set, err
			}
		}
		return nil, fault.Invalidf("the versions that the plugin %s depends on do not settle", listed.Name)
	})
}

// errNarrowed means that a dependency has turned out to have one more range, so its version is chosen again.
var errNarrowed = errors.New("a dependency has a further range of versions")

type neededPlugin struct{ marketplace, name string }

// A setResolver follows a plugin's dependencies. Plugins that need each other are each taken once.
type setResolver struct {
	manager *Manager
	top     market
	ranges  map[neededPlugin][]string
}

func (r *setResolver) resolve(ctx context.Context, root openPlugin) ([]openPlugin, error) {
	set := []openPlugin{root}
	markets := []market{r.top}
	rootKey := neededPlugin{marketplace: nameOf(r.top), name: root.Name}
	seen := map[neededPlugin]bool{rootKey: true}

	for i := 0; i < len(set); i++ {
		for _, need := range set[i].Needs {
			in, listed, err := r.find(ctx, markets[i], need)
			if err != nil {
				return nil, needError(set[i], need, err)
			}

			key := neededPlugin{marketplace: nameOf(in), name: listed.Name}
			if key != rootKey && need.Version != "" && !slices.Contains(r.ranges[key], need.Version) {
				r.ranges[key] = append(r.ranges[key], need.Version)
				if seen[key] {
					return nil, errNarrowed
				}
			}
			if seen[key] {
				continue
			}
			seen[key] = true

			if len(set) > mostPlugins {
				return nil, fault.Invalidf("the plugin %s depends on more than %d others", root.Name, mostPlugins)
			}
			needed, err := r.openInRange(ctx, in, listed, r.ranges[key])
			if err != nil {
				return nil, needError(set[i], need, err)
			}
			set = append(set, needed)
			markets = append(markets, in)
		}
	}
	return set, nil
}

// needError keeps only the words of its cause, so that a missing dependency is not taken for a missing plugin.
func needError(needing openPlugin, need source.Dependency, cause error) error {
	return fault.Invalidf("the plugin %s needs the plugin %.80q: %s", needing.Name, need.Name, cause.Error())
}

func nameOf(in market) string {
	if in.Marketplace == nil {
		return ""
	}
	return skill.Slug(in.Marketplace.Name)
}

// find returns the entry of a dependency. Another marketplace must be a tap, and the first marketplace must
// allow it.
func (r *setResolver) find(ctx context.Context, in market, need source.Dependency) (market, *source.Plugin, error) {
	wanted := skill.Slug(need.Marketplace)
	isWanted := func(name string) bool { return skill.Slug(name) == wanted }
	switch {
	case wanted == "" || wanted == nameOf(in):
	case wanted == nameOf(r.top):
		in = r.top
	case r.top.Marketplace == nil || !slices.ContainsFunc(r.top.Marketplace.MayDependOn, isWanted):
		return in, nil, fmt.Errorf("it is in the marketplace %s, "+
			"which allowCrossMarketplaceDependenciesOn does not list", wanted)
	default:
		var err error
		if in, err = r.manager.tappedMarket(ctx, in.to, wanted); err != nil {
			return in, nil, err
		}
	}

	listed, err := in.Plugin(need.Name)
	return in, listed, err
}

// tappedMarket returns the first tap that is a marketplace of some name.
func (m *Manager) tappedMarket(ctx context.Context, s Shelf, name string) (market, error) {
	taps, err := m.Taps(ctx, s)
	if err != nil {
		return market{}, err
	}
	for _, tap := range taps {
		offers, err := m.offersOf(ctx, s, tap)
		if isViolation(err) {
			continue
		}
		if err != nil {
			return market{}, err
		}
		if len(offers) == 0 || offers[0].From == nil {
			continue
		}
		if tapped := (market{Source: offers[0].From, trusted: true, to: s}); nameOf(tapped) == name {
			return tapped, nil
		}
	}
	return market{}, fmt.Errorf("it is in the marketplace %s, so add that marketplace as a tap first", name)
}

// openInRange opens a plugin at the highest tag that is in every range. Without such a tag it takes the
// version that the marketplace lists, unless that is known to be outside a range.
func (r *setResolver) openInRange(
	ctx context.Context, in market, listed *source.Plugin, ranges []string,
) (openPlugin, error) {
	m := r.manager
	current, err := m.openPlugin(ctx, in, listed)
	if err != nil || len(ranges) == 0 {
		return current, err
	}

	var tags []string
	if current.from.Spec.Kind == source.Git {
		if tags, err = current.from.Tags(ctx); err != nil {
			return openPlugin{}, err
		}
	}
	isOwnTag := func(tag string) bool {
		version, _ := source.ParseVersion(tag) // any other tag has no series
		return version.Series == listed.Name
	}
	if listed.Remote == nil {
		// The marketplace's own versions say nothing of one of its plugins.
		tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !isOwnTag(tag) })
	}

	highest, err := source.HighestVersion(tags, []string{listed.Name}, ranges...)
	if err != nil {
		isOutside := func(versionRange string) bool { return !source.InRange(current.Version, versionRange) }
		isUnversioned := current.Version == "" && !slices.ContainsFunc(tags, isOwnTag)
		if isUnversioned || !slices.ContainsFunc(ranges, isOutside) {
			return current, nil
		}
		return openPlugin{}, fmt.Errorf("neither its version %.40q nor any of its tags is in %s",
			current.Version, strings.Join(ranges, " and "))
	}
	if listed.Remote != nil {
		return m.openPlugin(ctx, in, listed.AtTag(highest.Tag))
	}

	spec := source.Spec{Kind: source.Git, Location: in.Spec.Location, Path: in.Spec.Path, Ref: highest.Tag}
	if in.Source, err = m.fetch(ctx, in.to, spec, in.trusted); err != nil {
		return openPlugin{}, err
	}
	if listed, err = in.Plugin(listed.Name); err != nil {
		return openPlugin{}, err
	}
	return m.openPlugin(ctx, in, listed)
}
