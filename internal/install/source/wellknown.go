package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

const (
	indexPath      = "/.well-known/agent-skills/index.json"
	olderIndexPath = "/.well-known/skills/index.json"
	indexSchema    = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
)

// A siteIndex is the list of skills that a site publishes at indexPath.
type siteIndex struct {
	Schema string `json:"$schema"`
	Skills []indexEntry
}

type indexEntry struct {
	Name        string
	Type        string
	Description string
	URL         string // may be relative to the index
	Digest      string // of the bytes at URL
	// Files stands in the older index for the type, the URL and the digest.
	Files []string
}

// isSupported reports whether the index has the known schema, or names no schema but gives a
// digest or a list of files for every skill.
func (index siteIndex) isSupported() bool {
	if index.Schema != "" {
		return index.Schema == indexSchema
	}
	isUnknown := func(entry indexEntry) bool { return entry.Digest == "" && entry.Files == nil }
	return !slices.ContainsFunc(index.Skills, isUnknown)
}

// fetchIndex fetches a well-known index, given its own address or that of its folder.
func (f *Fetcher) fetchIndex(ctx context.Context, spec Spec) (*Source, error) {
	if path.Ext(urlPath(spec.Location)) != ".json" {
		spec.Location = below(spec.Location, "index.json")
	}
	address := spec.addressWithLogin()
	data, err := f.get(ctx, address)

	// A site may have moved from one of the two places to the other, and other installers record only the site.
	status, _ := errors.AsType[statusError](err)
	isAbsent := status.code == http.StatusNotFound || err == nil && !isJSON(data)
	other := strings.NewReplacer(indexPath, olderIndexPath, olderIndexPath, indexPath).Replace(address)
	if isAbsent && other != address {
		if moved, err := f.get(ctx, other); err == nil && isJSON(moved) {
			return f.readIndex(spec, other, moved)
		}
	}

	if err != nil {
		return nil, err
	}
	return f.readIndex(spec, address, data)
}

// readIndex returns the skills that the index from an address lists. It skips entries of an unknown type.
func (f *Fetcher) readIndex(spec Spec, address string, data []byte) (*Source, error) {
	index, err := decodeJSON[siteIndex](data)
	if err != nil {
		return nil, err
	}
	if !index.isSupported() {
		return nil, errors.New("its index is neither of version 0.2.0, nor the older kind that lists files")
	}
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}

	source := &Source{Spec: spec}
	for _, entry := range index.Skills {
		name := skill.Slug(entry.Name)
		knownType := entry.Type == "skill-md" || entry.Type == "archive"
		listsFiles := index.Schema == "" && entry.Digest == ""
		if name == "" || !knownType && !listsFiles {
			continue
		}
		source.Skills = append(source.Skills, &Skill{
			Name:        name,
			Description: text.Fold(entry.Description),
			load: func(ctx context.Context) (*tree.Tree, error) {
				if listsFiles {
					return f.loadListedFiles(ctx, base, entry)
				}
				return f.loadIndexEntry(ctx, base, entry)
			},
		})
	}
	return source, nil
}

// loadIndexEntry downloads a skill of the index at base, and checks it against the entry's digest.
func (f *Fetcher) loadIndexEntry(ctx context.Context, base *url.URL, entry indexEntry) (*tree.Tree, error) {
	address, err := base.Parse(entry.URL)
	if err != nil {
		return nil, fmt.Errorf("the index gives the invalid address %.100q", Redact(entry.URL))
	}
	spec := Spec{Kind: URL, Location: address.String()}
	data, err := f.get(ctx, spec.Location)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}

	digest := skill.Digest(sha256.Sum256(data)).String()
	if digest != strings.ToLower(entry.Digest) {
		err := fmt.Errorf("its digest is %s, but the index says %.80q; tell its publisher", digest, entry.Digest)
		return nil, fetchFailure(ctx, spec, err)
	}

	found, err := f.skillInDownload(ctx, spec, data, entry.Name)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	return found.Load(ctx)
}

// skillInDownload returns the only skill in a download, or the named skill if there are several.
func (f *Fetcher) skillInDownload(ctx context.Context, spec Spec, data []byte, name string) (*Skill, error) {
	files, err := f.unpack(data, skill.Slug(name)+"/"+layout.Entry)
	if err != nil {
		return nil, err
	}
	if err := files.addEmptySubmodules(ctx, "."); err != nil {
		return nil, err
	}
	return f.skillAmong(ctx, spec, files, name)
}

// skillAmong returns the only skill among some files, or the named skill if there are several.
func (f *Fetcher) skillAmong(ctx context.Context, spec Spec, files *fileSet, name string) (*Skill, error) {
	source, err := f.findSkills(ctx, Spec{Location: spec.Location}, files)
	if err != nil {
		return nil, err
	}

	switch all := source.All(); {
	case len(all) == 0:
		return nil, ErrEmpty
	case len(all) == 1 || len(source.Skills) == 1 && len(named(all, name)) == 0:
		return all[0], nil
	default:
		return source.Find(name)
	}
}
