package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
)

// A Remote is where a marketplace says that a plugin is: a repository, an archive or an npm package.
type Remote struct {
	// Spec is empty for an npm package, whose address only its registry knows. Its Path is the plugin's folder.
	Spec Spec
	// Trusted reports that the marketplace is on this machine, or that the plugin is on the marketplace's host.
	Trusted bool

	sha256 string
	npm    *npmPackage
}

// String says where the plugin is.
func (r *Remote) String() string {
	if r.npm != nil {
		return "npm:" + r.npm.name
	}
	return Redact(r.Spec.String())
}

// AtTag returns a remote plugin's entry as it would be if it named a tag of the same repository.
func (p *Plugin) AtTag(tag string) *Plugin {
	remote := *p.Remote
	remote.Spec.Ref = tag
	remote.Spec.Commit = ""

	moved := *p
	moved.Remote = &remote
	return &moved
}

// relativePath returns the plugin's folder, if the entry gives one within the marketplace.
func (s entrySource) relativePath() (string, bool) {
	switch {
	case s.Kind == "local":
		return s.Path, true
	case s.Kind == "url" && (s.URL == "." || strings.HasPrefix(s.URL, "./")) && s.Ref == "" && s.SHA == "":
		return path.Join(s.URL, s.Path), true // as Codex reads it
	}
	return "", false
}

// remote reads a source outside the marketplace. It contacts nobody.
func (s entrySource) remote(marketplace Spec) (*Remote, error) {
	var r Remote
	var err error
	switch s.Kind {
	case "github":
		r.Spec, err = s.repository(s.Repo)
	case "url", "git", "git-subdir":
		r.Spec, err = s.repository(s.URL)
	case "archive":
		r.Spec, err = downloadSpec(s.URL)
		r.sha256 = strings.ToLower(s.SHA256)
	case "npm":
		r.npm, err = s.npmPackage()
	case "command":
		err = fault.Invalidf("its source is a command, and knack runs nothing that a source names; " +
			"if you trust the command, run it yourself and install the folder that it prints")
	case "":
		err = fault.Invalidf("its entry has no source that can be read")
	default:
		err = fault.Invalidf("its source is of the kind %.40q, which knack does not know", s.Kind)
	}
	if err != nil {
		return nil, err
	}

	if r.Spec.IsLocal() && !marketplace.IsLocal() {
		return nil, fault.Invalidf("the marketplace is remote, and points it at a path on this machine")
	}
	address := r.Spec.Location
	if r.npm != nil {
		address = r.npm.registry
	}
	r.Trusted = marketplace.IsLocal() || hostOf(address) == hostOf(marketplace.Location)
	return &r, nil
}

// repository returns the spec of a plugin in a git repository.
func (s entrySource) repository(address string) (Spec, error) {
	spec, err := Parse(address, "", "")
	if err != nil {
		return Spec{}, err
	}
	if spec.Kind == Path {
		if !filepath.IsAbs(spec.Location) {
			return Spec{}, fault.Invalidf("its repository %.200q is not an address", address)
		}
		spec.Location = "file://" + filepath.ToSlash(spec.Location)
	}

	spec.Kind = Git
	spec.Commit = strings.ToLower(s.SHA)
	// A pin is also the ref, so that a skill which only comes along with the plugin's is not updated beyond it.
	spec.Ref = cmp.Or(spec.Commit, s.Ref, spec.Ref)
	if folder := path.Join(spec.Path, strings.TrimPrefix(s.Path, "/")); folder != "." {
		spec.Path = folder
	}
	if spec.Commit != "" && !looksLikeCommit(spec.Commit) {
		return Spec{}, fault.Invalidf("its sha %.80q is not a commit", s.SHA)
	}
	return spec, spec.Check()
}

// downloadSpec returns the spec of an http or https address, whatever the address looks like.
func downloadSpec(address string) (Spec, error) {
	if err := checkArgument(address); err != nil {
		return Spec{}, err
	}
	spec := Spec{Kind: URL, Location: address}
	return spec, spec.Check()
}

// FetchPlugin fetches a plugin that lies outside its marketplace. It returns the source that holds the plugin,
// and the plugin with its skills in that source.
func (f *Fetcher) FetchPlugin(ctx context.Context, listed *Plugin) (*Source, *Plugin, error) {
	f.reportProgress("Fetching " + listed.Remote.String())
	from, plugin, err := f.fetchPlugin(ctx, listed)
	if err != nil {
		return nil, nil, fetchFailure(ctx, Spec{Location: listed.Remote.String()}, err)
	}
	return from, plugin, nil
}

func (f *Fetcher) fetchPlugin(ctx context.Context, listed *Plugin) (*Source, *Plugin, error) {
	spec, files, err := f.openRemote(ctx, listed.Remote)
	if err != nil {
		return nil, nil, err
	}
	folder := path.Clean(spec.Path)
	if spec.Kind != Git {
		folder = archiveRoot(files.fsys)
	}

	// The whole source is read, as a restore reads it, so that the two see the same skills around the plugin.
	spec.Path = ""
	s := f.newSurvey(spec, files)
	root, isFolder, ok := s.inside(".", pluginFolder(folder))
	if !ok || !isFolder {
		return nil, nil, fmt.Errorf("it has no folder %.200q, where the marketplace says that the plugin is", folder)
	}

	plugin := &Plugin{Name: listed.Name, Description: listed.Description, Version: listed.Version}
	err = s.run(ctx, &declaration{plugin: plugin, root: root, client: listed.client, entry: listed.entry})
	return s.source, plugin, err
}

// openRemote returns a remote plugin's files, after checking any digest that pins them.
func (f *Fetcher) openRemote(ctx context.Context, r *Remote) (Spec, *fileSet, error) {
	spec := r.Spec
	verify := r.verify
	if r.npm != nil {
		release, err := f.findRelease(ctx, r.npm)
		if err != nil {
			return spec, nil, err
		}
		spec = Spec{Kind: URL, Location: release.Dist.Tarball}
		verify = release.verify
		f = f.following(r.npm.registry, spec.Location)
	}
	if err := f.checkAllowed(spec); err != nil {
		return spec, nil, err
	}
	if spec.Kind == Git {
		files, err := f.open(ctx, &spec)
		return spec, files, err
	}

	data, err := f.get(ctx, spec.Location)
	if err != nil {
		return spec, nil, err
	}
	if err := verify(data); err != nil {
		return spec, nil, err
	}
	if !tree.IsArchive(data) {
		return spec, nil, fault.Invalidf("it is neither a zip nor a tar archive")
	}
	files, err := f.unpack(data, urlPath(spec.Location))
	return spec, files, err
}

// verify checks an archive against the marketplace's digest, if it gives one.
func (r *Remote) verify(archive []byte) error {
	sum := sha256.Sum256(archive)
	if got := hex.EncodeToString(sum[:]); r.sha256 != "" && got != r.sha256 {
		return fmt.Errorf("its sha256 is %s, but the marketplace says %.80q; tell its publisher", got, r.sha256)
	}
	return nil
}

// archiveRoot returns the folder of the plugin in an archive: the top, or the one folder that wraps everything.
func archiveRoot(fsys fs.FS) string {
	children, _ := fs.ReadDir(fsys, ".") // the archive is in memory
	children = slices.DeleteFunc(children, func(child fs.DirEntry) bool { return child.Name() == "__MACOSX" })
	if len(children) != 1 || !children[0].IsDir() {
		return "."
	}
	only := children[0].Name()
	if only == "skills" || strings.HasPrefix(only, ".") {
		return "."
	}
	return only
}

// pluginFolder returns a plugin's folder, given that folder or the one that holds only its manifest.
func pluginFolder(folder string) string {
	for _, file := range pluginFiles {
		above, ok := strings.CutSuffix("/"+folder, "/"+path.Dir(file.path))
		if ok && folder != "." {
			return path.Clean(strings.TrimPrefix(above, "/"))
		}
	}
	return folder
}
