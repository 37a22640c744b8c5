package source

import (
	"context"
	_ "embed"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

const (
	registryFile = "skills_registry.json"
	// BundledTap is the name of the registry that ships with knack.
	BundledTap = "bundled"
)

// An Offer is a name that a tap knows, and where it says the skill is.
type Offer struct {
	Name, Description string
	Tap               string
	Spec              Spec
	Revision          string // that the bundled registry has scanned
	// Trusted says that the operator has named the place, or the tap's own host.
	Trusted bool
	Err     error // if the tap's entry is unusable
}

//go:embed registry.json
var bundledRegistry []byte

type registryEntry struct{ Source, Description, Path, Commit, Revision string }

// Bundled returns the offers of the registry that ships with knack.
func Bundled() []Offer {
	var entries map[string]registryEntry
	_ = decodeJSON(bundledRegistry, &entries) // a test reads it
	var offers []Offer
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		offers = append(offers, Offer{name, e.Description, BundledTap, Spec{Kind: Git, Location: e.Source, Path: e.Path, Commit: e.Commit}, e.Revision, true, nil})
	}
	return offers
}

// Tap returns what a tap offers: the entries of its skills_registry.json, or else its own skills.
func (f *Fetcher) Tap(ctx context.Context, name string, spec Spec) ([]Offer, error) {
	registry, source, err := f.openTap(ctx, spec)
	var offers []Offer
	switch {
	case err != nil:
	case source == nil:
		offers, err = f.readRegistry(name, spec, registry)
	default:
		for _, s := range source.Skills {
			at := source.Spec
			at.Path, at.Commit = s.Path, ""
			offers = append(offers, Offer{Name: s.Name, Description: s.Description, Tap: name, Spec: at, Trusted: true})
		}
	}
	if err != nil {
		return nil, failure(ctx, spec, err)
	}
	return offers, nil
}

func (f *Fetcher) openTap(ctx context.Context, spec Spec) (registry []byte, source *Source, err error) {
	if err := f.admit(spec); err != nil {
		return nil, nil, err
	}
	switch isFile := strings.HasSuffix(strings.SplitN(spec.Location, "?", 2)[0], ".json") && spec.Kind != WellKnown; {
	case isFile && spec.Kind == Path:
		registry, err = disk.ReadFile(spec.Location, f.Limits.SkillBytes)
		return registry, nil, disk.Cause(err)
	case isFile:
		registry, err = f.get(ctx, spec.address())
		return registry, nil, err
	case spec.Kind == site:
		if registry, err = f.get(ctx, strings.TrimSuffix(spec.address(), "/")+"/"+registryFile); err == nil && strings.HasPrefix(strings.TrimSpace(string(registry)), "{") {
			return registry, nil, nil
		}
		source, err = f.fetch(ctx, spec)
		if err != nil || source.Spec.Kind != Git {
			return nil, source, err
		}
		spec = source.Spec
	case spec.Kind != Git && spec.Kind != Path:
		source, err = f.fetch(ctx, spec)
		return nil, source, err
	}
	fl, err := f.open(ctx, &spec)
	if err != nil {
		return nil, nil, err
	}
	if info, err := fs.Lstat(fl.fsys, registryFile); err == nil && info.Mode().IsRegular() {
		contents, err := fl.read(ctx, []string{registryFile})
		if err != nil {
			return nil, nil, err
		}
		return contents[0], nil, nil
	}
	source, err = f.find(ctx, spec, fl)
	return nil, source, err
}

func (f *Fetcher) readRegistry(tap string, at Spec, data []byte) ([]Offer, error) {
	var entries map[string]struct{ Source, Description string }
	if err := decodeJSON(data, &entries); err != nil {
		return nil, err
	}
	dir := "" // where its relative paths start
	if at.Kind == Path {
		if dir = at.Location; strings.HasSuffix(dir, ".json") {
			dir = filepath.Dir(dir)
		}
	}
	var offers []Offer
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		o := Offer{Name: skill.Slug(name), Description: text.Fold(entries[name].Description), Tap: tap}
		if o.Spec, o.Err = Parse(entries[name].Source, dir, f.Hub); o.Err == nil && o.Spec.IsLocal() && !at.IsLocal() {
			o.Err = fault.Invalidf("the tap %s is remote, and points %s at a path on this machine", tap, o.Name)
		}
		if o.Trusted = at.IsLocal() || hostOf(o.Spec.Location) == hostOf(at.Location); o.Name != "" {
			offers = append(offers, o)
		}
	}
	return offers, nil
}

func hostOf(location string) string {
	_, rest, isURL := strings.Cut(location, "://")
	if !isURL { // as in git@host:path
		rest, _, _ = strings.Cut(location, ":")
	}
	host, _, _ := strings.Cut(rest, "/")
	return host
}
