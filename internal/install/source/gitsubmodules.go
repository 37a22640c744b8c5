package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

const (
	gitmodulesFile = ".gitmodules"
	// maxSubmoduleDepth ends a chain of submodules within submodules.
	maxSubmoduleDepth = 4
)

// listSubmodules returns the commit's submodules, none of them fetched yet. The caller holds the cache's lock.
func (r *repository) listSubmodules(ctx context.Context) []*submodule {
	if len(r.gitlinks) == 0 {
		return nil
	}
	settings, settingsErr := r.readSettings(ctx, gitmodulesFile)
	byPath := submoduleSettings(settings)
	base := r.baseForSubmodules(ctx)

	var modules []*submodule
	for _, name := range r.gitlinks {
		spec, err := r.submoduleSpec(base, byPath[name].url)
		if settingsErr != nil {
			err = settingsErr
		}
		spec.Commit = r.objects[name]

		module := &submodule{path: name}
		if err == nil {
			module.address = Redact(spec.Location) + "#" + spec.Commit
		}
		module.open = func(ctx context.Context, within string) (*fileSet, error) {
			wanted := spec
			wanted.Path = within
			if checkout, ok := r.checkoutOf(ctx, name, byPath[name].name); ok {
				wanted.Kind = Git
				wanted.Location = fileURL(checkout)
			} else if err != nil {
				return nil, err
			}
			return r.openSubmodule(ctx, wanted)
		}
		modules = append(modules, module)
	}
	return modules
}

func fileURL(dir string) string {
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}
	return address.String()
}

// baseForSubmodules returns the address that relative submodules start from. As in git, for a clone on this machine
// that is its origin.
func (r *repository) baseForSubmodules(ctx context.Context) string {
	if r.remote {
		return r.spec.Location
	}
	out, _ := r.runOffline(ctx, "config", "--get", "remote.origin.url") // it fails if there is none
	origin := strings.TrimSpace(string(out))
	switch {
	case filepath.IsAbs(origin):
		return fileURL(origin)
	case strings.Contains(origin, ":"):
		return origin
	default:
		return r.spec.Location
	}
}

// submoduleSpec returns the repository that an address in .gitmodules names.
func (r *repository) submoduleSpec(base, address string) (Spec, error) {
	if address == "" {
		return Spec{}, errors.New(gitmodulesFile + " gives no address for it")
	}
	if err := checkArgument(address); err != nil {
		return Spec{}, err
	}

	location := address
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		location = resolveRelativeAddress(base, address)
	} else if filepath.IsAbs(address) {
		location = fileURL(address)
	}
	spec := Spec{Kind: Git, Location: location}
	if spec.IsLocal() && r.remote {
		return Spec{}, errors.New("its address is a path on this machine, which a remote repository may not name")
	}

	if u, err := url.Parse(location); err == nil && isWebScheme(u.Scheme) {
		spec.login = u.User
		u.User = nil
		spec.Location = u.String()

		parent, err := url.Parse(r.spec.Location)
		if err == nil && spec.login == nil && isSameOrigin(u, parent) {
			spec.login = r.spec.login
		}
	}
	return spec, spec.Check()
}

// resolveRelativeAddress takes a repository's address for a folder, and follows a relative path from there. The
// host stays the same, however far the path climbs.
func resolveRelativeAddress(base, relative string) string {
	if u, err := url.Parse(base); err == nil && strings.Contains(base, "://") {
		u.Path = path.Join("/", u.Path, relative)
		u.RawPath = ""
		return u.String()
	}
	host, folder, _ := strings.Cut(base, ":")
	return host + ":" + path.Join(folder, relative)
}

// checkoutOf returns where a repository on this machine has a submodule's pinned commit already.
func (r *repository) checkoutOf(ctx context.Context, name, settingName string) (string, bool) {
	if r.remote {
		return "", false
	}
	candidates := []string{filepath.Join(r.dir, filepath.FromSlash(name))}
	if gitDir, err := r.commonDir(ctx); err == nil && filepath.IsLocal(settingName) {
		candidates = append(candidates, filepath.Join(gitDir, "modules", settingName))
	}

	for _, dir := range candidates {
		checkout := &repository{Fetcher: r.Fetcher, dir: dir}
		if _, err := checkout.revParse(ctx, r.objects[name], name); err == nil {
			return dir, true
		}
	}
	return "", false
}

func (r *repository) openSubmodule(ctx context.Context, spec Spec) (*fileSet, error) {
	if r.depth == maxSubmoduleDepth {
		return nil, fmt.Errorf("it is nested in %d other submodules", r.depth)
	}
	fetcher := r.following(r.spec.Location, spec.Location)
	if err := fetcher.checkAllowed(spec); err != nil {
		return nil, err
	}

	fetcher.reportProgress("Fetching the submodule " + Redact(spec.Location))
	files, err := fetcher.openNested(ctx, &spec, r.depth+1)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Location, err)
	}
	return files, nil
}

// addEmptySubmodules marks the folders of a clone or an archive that stand for submodules, and are empty. Which
// commit they stand for is not in the files, so they can only be refused.
func (files *fileSet) addEmptySubmodules(ctx context.Context, root string) error {
	data, locate := files.findGitmodules()
	if data == nil {
		return nil
	}
	settings, _ := parseGitSettings(ctx, gitmodulesFile, data) // git would take no submodule from a damaged file

	var modules []*submodule
	for listed := range submoduleSettings(settings) {
		name, isInside := locate(listed)
		if !isInside || !fs.ValidPath(name) || name == "." {
			continue
		}
		if entries, err := fs.ReadDir(files.fsys, name); err != nil || len(entries) > 0 {
			continue
		}
		modules = append(modules, &submodule{path: name, open: func(context.Context, string) (*fileSet, error) {
			return nil, errors.New("its folder is empty; " +
				"run 'git submodule update --init' in a clone, or install from the git repository's address")
		}})
	}
	return files.addSubmodules(ctx, modules, root)
}

// findGitmodules returns the .gitmodules that governs the files, or nil, and a function that turns a path in it
// into a path among the files. It may lie above a folder, or in the only folder of an archive.
func (files *fileSet) findGitmodules() ([]byte, func(listed string) (string, bool)) {
	const maxBytes = 1 << 20
	if files.dir == "" {
		top := "."
		if entries, _ := fs.ReadDir(files.fsys, "."); len(entries) == 1 && entries[0].IsDir() {
			top = entries[0].Name()
		}
		data, _ := fs.ReadFile(files.fsys, path.Join(top, gitmodulesFile)) // most have none
		return data, func(listed string) (string, bool) { return path.Join(top, listed), true }
	}

	for top := files.dir; ; top = filepath.Dir(top) {
		_, err := os.Lstat(filepath.Join(top, ".git"))
		isClone := err == nil
		if isClone || top == files.dir {
			if data, err := disk.ReadFile(filepath.Join(top, gitmodulesFile), maxBytes); err == nil {
				below, _ := filepath.Rel(top, files.dir) // top is an ancestor
				return data, func(listed string) (string, bool) { return relativeTo(filepath.ToSlash(below), listed) }
			}
		}
		if isClone || top == filepath.Dir(top) {
			return nil, nil
		}
	}
}
