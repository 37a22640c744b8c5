package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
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
	// DefaultHub is PepeHub, the one hub whose mark of "official" counts.
	DefaultHub = "https://hub.pepe-agent.com"

	indexPath   = "/.well-known/agent-skills/index.json"
	indexSchema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
)

func (f *Fetcher) getJSON(ctx context.Context, address string, into any) error {
	data, err := f.get(ctx, address)
	if err != nil {
		return err
	}
	return decodeJSON(data, into)
}

func decodeJSON(data []byte, into any) error {
	src, _ := text.Decode(data)
	if err := json.Unmarshal([]byte(src), into); err != nil {
		return fmt.Errorf("the answer is not the JSON that was expected: %w", err)
	}
	return nil
}

// site finds out what a plain URL is: a download, a site with an index, or a repository.
func (f *Fetcher) site(ctx context.Context, spec Spec) (*Source, error) {
	data, pageErr := f.get(ctx, spec.address())
	if _, answered := errors.AsType[statusError](pageErr); pageErr != nil && !answered {
		return nil, pageErr
	}
	if pageErr == nil {
		var fl *files
		if fl, pageErr = f.unpack(data, urlPath(spec.Location)); pageErr == nil && (tree.IsArchive(data) || bytes.Contains(data[:min(len(data), 8)], []byte("---")) || data[0] == '#') {
			spec.Kind = URL
			return f.find(ctx, spec, fl)
		}
	}
	index := spec
	index.Kind, index.Location = WellKnown, strings.TrimSuffix(spec.Location, "/")+indexPath
	if data, err := f.get(ctx, index.address()); err == nil && json.Valid(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		return f.readIndex(index, data)
	}
	spec.Kind = Git
	source, err := f.fetch(ctx, spec)
	if err != nil && pageErr != nil {
		return nil, fmt.Errorf("%w; nor is it a site with %s, nor a repository (%w)", pageErr, indexPath, err)
	}
	return source, err
}

func (f *Fetcher) wellKnown(ctx context.Context, spec Spec) (*Source, error) {
	if path.Ext(urlPath(spec.Location)) != ".json" {
		spec.Location = strings.TrimSuffix(spec.Location, "/") + "/index.json"
	}
	data, err := f.get(ctx, spec.address())
	if err != nil {
		return nil, err
	}
	return f.readIndex(spec, data)
}

type indexEntry struct{ Name, Type, Description, URL, Digest string }

func (f *Fetcher) readIndex(spec Spec, data []byte) (*Source, error) {
	var index struct {
		Schema string `json:"$schema"`
		Skills []indexEntry
	}
	if err := decodeJSON(data, &index); err != nil {
		return nil, err
	}
	if index.Schema != indexSchema && (index.Schema != "" || slices.ContainsFunc(index.Skills, func(e indexEntry) bool { return e.Digest == "" })) {
		return nil, errors.New("its index is not of version 0.2.0, the first with digests that can be checked")
	}
	base, err := url.Parse(spec.address())
	source := &Source{Spec: spec}
	for _, e := range index.Skills {
		if name := skill.Slug(e.Name); name != "" && (e.Type == "skill-md" || e.Type == "archive") {
			load := func(ctx context.Context) (*tree.Tree, error) { return f.loadEntry(ctx, base, e) }
			source.Skills = append(source.Skills, &Skill{Name: name, Description: text.Fold(e.Description), load: load})
		}
	}
	return source, err
}

func (f *Fetcher) loadEntry(ctx context.Context, base *url.URL, e indexEntry) (*tree.Tree, error) {
	address, err := base.Parse(e.URL)
	if err != nil {
		return nil, fmt.Errorf("the index gives the invalid address %.100q", Redact(e.URL))
	}
	spec := Spec{Kind: URL, Location: address.String()}
	data, err := f.get(ctx, spec.Location)
	if got := skill.Digest(sha256.Sum256(data)).String(); err == nil && got != strings.ToLower(e.Digest) {
		err = fmt.Errorf("its digest is %s, but the index says %.80q; tell its publisher", got, e.Digest)
	}
	if err != nil {
		return nil, failure(ctx, spec, err)
	}
	only, err := f.only(ctx, spec, data, e.Name)
	if err != nil {
		return nil, failure(ctx, spec, err)
	}
	return only.Load(ctx)
}

// only returns the one skill of a download.
func (f *Fetcher) only(ctx context.Context, spec Spec, data []byte, name string) (*Skill, error) {
	fl, err := f.unpack(data, skill.Slug(name)+"/"+layout.Entry)
	if err != nil {
		return nil, err
	}
	source, err := f.find(ctx, Spec{Location: spec.Location}, fl)
	if err != nil || len(source.Skills) == 0 {
		return nil, cmp.Or(err, ErrEmpty)
	}
	if len(source.Skills) == 1 {
		return source.Skills[0], nil
	}
	return source.Find(name)
}

// hub asks for the latest version each time, so that an update is not tied to a download's address.
func (f *Fetcher) hub(ctx context.Context, spec Spec) (*Source, error) {
	operators := *f
	operators.Guard = nil // the operator chose the hub
	address := strings.TrimSuffix(f.Hub, "/") + "/api/v1/packages/" + spec.Location
	var info struct {
		Kind, LatestVersion string
		Official            json.RawMessage
	}
	switch err := operators.getJSON(ctx, address, &info); {
	case errors.Is(err, statusError{http.StatusNotFound}):
		return nil, fmt.Errorf("the hub at %s has no such package", f.Hub)
	case err != nil:
		return nil, err
	case info.Kind == "plugin":
		return nil, errors.New("it is a plugin and not a skill; plugins are for Pepe, whose 'plugin install' takes it")
	case info.Kind != "skill" || info.LatestVersion == "":
		return nil, errors.New("the hub has no published skill of that name")
	}
	spec.Commit = cmp.Or(spec.Commit, info.LatestVersion)
	if err := spec.Check(); err != nil {
		return nil, err
	}
	data, err := operators.get(ctx, address+"/versions/"+url.PathEscape(spec.Commit)+"/download")
	if err != nil {
		return nil, err
	}
	only, err := f.only(ctx, spec, data, path.Base(spec.Location))
	if err != nil {
		return nil, err
	}
	only.Name, only.Path, only.Unnamed = skill.Slug(path.Base(spec.Location)), "", false
	official := string(info.Official) == "true" && strings.TrimSuffix(f.Hub, "/") == DefaultHub
	return &Source{Spec: spec, Official: official, Skills: []*Skill{only}}, nil
}
