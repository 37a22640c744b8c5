package source

import (
	"context"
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

// registryFile is the file in which a tap maps names to sources.
const registryFile = "skills_registry.json"

// An Offer is a skill or a plugin that a tap lists by name. A tap is a source that the operator has added so
// that its skills can be installed by name.
type Offer struct {
	Name        string
	Description string
	Tap         string
	// IsPlugin reports that the name means a plugin's skills as a set.
	IsPlugin bool
	// From is the tap's own content, if the offer is of that and not an entry of a registry.
	From *Source
	// Spec is where the tap says that the skill is.
	Spec Spec
	// Revision is the content that was scanned. Only the bundled registry sets it.
	Revision string
	// Trusted reports that the operator named the skill's location, or that it is on the tap's host.
	Trusted bool
	// Err is why the tap's entry cannot be used, or nil.
	Err error
}

// Tap returns what a tap offers: the entries of its skills_registry.json, or else its own skills and plugins.
func (f *Fetcher) Tap(ctx context.Context, name string, spec Spec) ([]Offer, error) {
	content, err := f.openTap(ctx, spec)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	if content.source == nil && isMarketplace(content.registry) {
		if content.source, err = f.Fetch(ctx, spec); err != nil {
			return nil, err
		}
	}
	if content.source != nil {
		return sourceOffers(name, content.source), nil
	}

	offers, err := f.registryOffers(name, spec, content.registry)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	return offers, nil
}

// A tapContent is either a tap's registry file or, if it has none, its own skills.
type tapContent struct {
	registry []byte
	source   *Source
}

func (f *Fetcher) openTap(ctx context.Context, spec Spec) (tapContent, error) {
	if err := f.checkAllowed(spec); err != nil {
		return tapContent{}, err
	}

	withoutQuery, _, _ := strings.Cut(spec.Location, "?")
	isRegistry := strings.HasSuffix(withoutQuery, ".json") && spec.Kind != WellKnown

	switch {
	case isRegistry && spec.Kind == Path:
		registry, err := disk.ReadFile(spec.Location, f.Limits.SkillBytes)
		return tapContent{registry: registry}, disk.Cause(err)
	case isRegistry:
		registry, err := f.get(ctx, spec.addressWithLogin())
		return tapContent{registry: registry}, err
	case spec.Kind == site:
		return f.openSiteTap(ctx, spec)
	case spec.Kind == Git, spec.Kind == Path:
		return f.openFolderTap(ctx, spec)
	default:
		source, err := f.fetch(ctx, spec)
		return tapContent{source: source}, err
	}
}

// openSiteTap opens a tap whose URL does not show its kind.
func (f *Fetcher) openSiteTap(ctx context.Context, spec Spec) (tapContent, error) {
	registry, err := f.get(ctx, below(spec.addressWithLogin(), registryFile))
	if err == nil && strings.HasPrefix(strings.TrimSpace(string(registry)), "{") {
		return tapContent{registry: registry}, nil
	}

	source, err := f.fetch(ctx, spec)
	if err != nil {
		return tapContent{}, err
	}
	if source.Spec.Kind == Git {
		return f.openFolderTap(ctx, source.Spec) // the repository may hold a registry file
	}
	return tapContent{source: source}, nil
}

// openFolderTap opens a tap that is a repository or a local path.
func (f *Fetcher) openFolderTap(ctx context.Context, spec Spec) (tapContent, error) {
	files, err := f.open(ctx, &spec)
	if err != nil {
		return tapContent{}, err
	}

	if info, err := fs.Lstat(files.fsys, registryFile); err == nil && info.Mode().IsRegular() {
		contents, err := files.read(ctx, []string{registryFile})
		if err != nil {
			return tapContent{}, err
		}
		return tapContent{registry: contents[0]}, nil
	}

	source, err := f.findSkills(ctx, spec, files)
	return tapContent{source: source}, err
}

// sourceOffers offers a tap's own skills and plugins. A name that several of them have is offered as
// PLUGIN:SKILL or as "PLUGIN:", where that tells them apart.
func sourceOffers(tap string, source *Source) []Offer {
	whole := Offer{Tap: tap, From: source, Spec: source.Spec, Trusted: true}
	whole.Spec.Commit = ""

	var offers []Offer
	for _, offered := range source.Skills {
		offer := whole
		offer.Name = offered.Name
		if word := offered.Word(); !isPathWord(word) {
			offer.Name = word
		}
		offer.Description = offered.Description
		offer.Spec.Path = offered.Path
		offers = append(offers, offer)
	}

	for _, plugin := range source.Sets() {
		offer := whole
		offer.Name = plugin.Word()
		offer.Description = plugin.Description
		offer.IsPlugin = true
		offers = append(offers, offer)
	}
	return offers
}

// Answers reports whether a tap's own content offers what a word means, under a name that is not an [Offer]'s:
// a name of several skills, PLUGIN:SKILL, or a plugin's earlier name.
func (s *Source) Answers(word string) bool {
	name, _, isQualified := strings.Cut(word, ":")
	if plugin, err := s.Plugin(name); err == nil && (isQualified || plugin.MayHaveSkills()) {
		return true
	}
	return !isQualified && slices.Contains(s.Names(), skill.Slug(word))
}

// A registryEntry is the value of one name in a tap's registry file.
type registryEntry struct {
	Source      string
	Description string
}

// registryOffers returns the entries of a tap's registry file, sorted by name.
func (f *Fetcher) registryOffers(tap string, tapSpec Spec, registry []byte) ([]Offer, error) {
	entries, err := decodeJSON[map[string]registryEntry](registry)
	if err != nil {
		return nil, err
	}
	dir := registryDir(tapSpec)

	var offers []Offer
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		name := skill.Slug(key)
		if name == "" {
			continue
		}

		entry := entries[key]
		spec, err := Parse(entry.Source, dir, f.Hub)
		if err == nil && spec.IsLocal() && !tapSpec.IsLocal() {
			err = fault.Invalidf("the tap %s is remote, and points %s at a path on this machine", tap, name)
		}
		offers = append(offers, Offer{
			Name:        name,
			Description: text.Fold(entry.Description),
			Tap:         tap,
			Spec:        spec,
			Trusted:     tapSpec.IsLocal() || hostOf(spec.Location) == hostOf(tapSpec.Location),
			Err:         err,
		})
	}
	return offers, nil
}

// registryDir returns the folder in which the relative paths of a tap's registry start, or "" if the
// tap is not a local path.
func registryDir(tapSpec Spec) string {
	switch {
	case tapSpec.Kind != Path:
		return ""
	case strings.HasSuffix(tapSpec.Location, ".json"):
		return filepath.Dir(tapSpec.Location)
	default:
		return tapSpec.Location
	}
}

// hostOf returns the host of a URL or of git@host:path, with any user name and port.
func hostOf(location string) string {
	_, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		rest, _, _ = strings.Cut(location, ":")
	}
	host, _, _ := strings.Cut(rest, "/")
	return host
}
