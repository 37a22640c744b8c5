package source

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // all that a registry has for an old package
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/text/fault"
)

// An npmPackage is a plugin in an npm registry. It is downloaded as an archive, so none of its scripts run.
type npmPackage struct {
	name     string
	version  string // a version, a range or a tag; "" for the latest
	registry string // "" for the user's own
}

var npmName = lazyRegexp(`^(@\w[\w.-]*/)?\w[\w.-]*$`)

func (s entrySource) npmPackage() (*npmPackage, error) {
	if !npmName().MatchString(s.Package) {
		return nil, fault.Invalidf("%.80q is not the name of an npm package", s.Package)
	}
	if s.Registry != "" {
		if _, err := downloadSpec(s.Registry); err != nil {
			return nil, err
		}
	}
	return &npmPackage{name: s.Package, version: s.Version, registry: s.Registry}, nil
}

// An npmRelease is a registry's description of one version of a package.
type npmRelease struct {
	Dist struct {
		Tarball   string
		Integrity string
		Shasum    string
	}
}

// findRelease asks a package's registry for the highest version that the marketplace's entry allows.
func (f *Fetcher) findRelease(ctx context.Context, pkg *npmPackage) (*npmRelease, error) {
	registry, err := registryOf(ctx, pkg)
	if err != nil {
		return nil, err
	}
	err = f.Policies.CheckFetch(policy.AddressOf(registry, pkg.name))
	if err != nil {
		return nil, err
	}
	data, err := f.get(ctx, strings.TrimSuffix(registry, "/")+"/"+strings.Replace(pkg.name, "/", "%2f", 1))
	if err != nil {
		return nil, err
	}
	document, err := decodeJSON[struct {
		Tags     map[string]string `json:"dist-tags"`
		Versions map[string]*npmRelease
	}](data)
	if err != nil {
		return nil, err
	}

	wanted := cmp.Or(pkg.version, "latest")
	if release := document.Versions[cmp.Or(document.Tags[wanted], wanted)]; release != nil {
		return release, nil
	}
	allowed, err := semver.NewConstraint(wanted)
	if err != nil {
		return nil, fmt.Errorf("it has no version or tag %.80q", wanted)
	}

	var highest *semver.Version
	for name, release := range document.Versions {
		version, err := semver.NewVersion(name)
		if err == nil && release != nil && allowed.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			highest = version
		}
	}
	if highest == nil {
		return nil, fmt.Errorf("it has no version in the range %.80q", wanted)
	}
	return document.Versions[highest.Original()], nil
}

// registryOf returns the registry that the entry names, or else the one that the user's npm would use.
func registryOf(ctx context.Context, pkg *npmPackage) (string, error) {
	if pkg.registry != "" {
		return pkg.registry, nil
	}
	if scope, _, isScoped := strings.Cut(pkg.name, "/"); isScoped {
		if registry := npmSetting(ctx, scope+":registry"); registry != "" {
			return registry, nil
		}
	}

	registry := cmp.Or(os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"))
	if registry == "" {
		registry = npmSetting(ctx, "registry")
	}
	if registry == "" {
		return "", errors.New("its entry names no registry, and npm is not there to ask; " +
			"install npm, or set NPM_CONFIG_REGISTRY to the registry's address")
	}
	return registry, nil
}

// npmSetting returns an address from the user's npm settings, or "".
func npmSetting(ctx context.Context, key string) string {
	// With --global, the .npmrc of a cloned project has no say.
	out, err := exec.CommandContext(ctx, "npm", "config", "get", "--global", key).Output()
	value := strings.TrimSpace(string(out))
	if err != nil || !strings.HasPrefix(value, "http") {
		return ""
	}
	return value
}

// verify checks a download against the strongest digest that the registry gives.
func (r *npmRelease) verify(tarball []byte) error {
	var matches bool
	if strings.Contains(r.Dist.Integrity, "sha512-") {
		sum := sha512.Sum512(tarball)
		matches = slices.Contains(strings.Fields(r.Dist.Integrity), "sha512-"+base64.StdEncoding.EncodeToString(sum[:]))
	} else {
		sum := sha1.Sum(tarball) //nolint:gosec // see the import
		matches = hex.EncodeToString(sum[:]) == strings.ToLower(r.Dist.Shasum)
	}
	if !matches {
		return errors.New("the download does not have the digest that its registry gives")
	}
	return nil
}
