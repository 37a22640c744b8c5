package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/knack/knack/skill"
)

// DefaultHub is the address of PepeHub, the only hub whose "official" mark is believed.
const DefaultHub = "https://hub.pepe-agent.com"

// A hubPackage is the hub's description of a package.
type hubPackage struct {
	Kind          string
	LatestVersion string
	Official      json.RawMessage // only the JSON value true counts
}

// fetchHubPackage fetches the version of a package in spec.Commit, or else the latest. It asks the
// hub each time, so that an update is not tied to the address of an earlier download.
func (f *Fetcher) fetchHubPackage(ctx context.Context, spec Spec) (*Source, error) {
	// The operator chose the hub, so the hub may have a private address.
	unguarded := *f
	unguarded.Guard = nil

	hub := strings.TrimSuffix(f.Hub, "/")
	packageURL := hub + "/api/v1/packages/" + spec.Location
	info, err := unguarded.getHubPackage(ctx, packageURL)
	if err != nil {
		return nil, err
	}
	if spec.Commit == "" {
		spec.Commit = info.LatestVersion
	}
	if err := spec.Check(); err != nil {
		return nil, err
	}

	data, err := unguarded.get(ctx, packageURL+"/versions/"+url.PathEscape(spec.Commit)+"/download")
	if err != nil {
		return nil, err
	}
	name := path.Base(spec.Location)
	found, err := f.skillInDownload(ctx, spec, data, name)
	if err != nil {
		return nil, err
	}

	// The skill takes the package's name, wherever it is in the download.
	found.Name = skill.Slug(name)
	found.Path = ""
	found.Unnamed = false

	official := string(info.Official) == "true" && hub == DefaultHub
	return &Source{Spec: spec, Official: official, Skills: []*Skill{found}}, nil
}

// getHubPackage returns the description of a package, which must be a published skill.
func (f *Fetcher) getHubPackage(ctx context.Context, packageURL string) (*hubPackage, error) {
	data, err := f.get(ctx, packageURL)
	if errors.Is(err, statusError{code: http.StatusNotFound}) {
		return nil, fmt.Errorf("the hub at %s has no such package", f.Hub)
	}
	if err != nil {
		return nil, err
	}
	info, err := decodeJSON[hubPackage](data)
	if err != nil {
		return nil, err
	}

	if info.Kind == "plugin" {
		return nil, errors.New("it is a plugin and not a skill; plugins are for Pepe, whose 'plugin install' takes it")
	}
	if info.Kind != "skill" || info.LatestVersion == "" {
		return nil, errors.New("the hub has no published skill of that name")
	}
	return &info, nil
}
