package install

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// This file translates the sources that other installers record. One spelling means different
// things to each of them: "@acme/sdk" is an npm package or the hub's, and "team/skills" a folder or
// a repository on any forge. So the recorded type decides, and a source whose meaning is not
// certain becomes no source, and never a similar one.

// ErrForeignSource is a source on another installer's record that knack cannot fetch from.
var ErrForeignSource = fault.Invalidf("knack cannot tell where to fetch it from")

// ErrMisreadSource is a source that an earlier import recorded wrongly.
var ErrMisreadSource = fault.Invalidf("an earlier 'knack import' recorded the wrong source")

// lockedSource translates an entry in the lock of the npm program skills, which lies in lockDir.
func lockedSource(e origin.SkillsEntry, lockDir string) (source.Spec, error) {
	var spec source.Spec
	known := false
	address := cmp.Or(e.SourceURL, e.Source)

	switch e.SourceType {
	case "local":
		spec, known = folderSource(address, lockDir), true
	case "node_modules":
		spec, known = npmSource(e.Source, lockDir)
	case "github", "": // that program also takes an entry with no type for GitHub's
		spec, known = githubSource(address)
	case "git", "gitlab":
		spec, known = gitSource(address)
	case "well-known":
		spec, known = indexSource(e)
	case "mintlify", "huggingface", "direct-url":
		spec, known = downloadSource(e.SourceURL)
	}
	if !known {
		return source.Spec{}, fmt.Errorf("%w: its source is %.100q, of the type %.40q",
			ErrForeignSource, source.Redact(address), e.SourceType)
	}

	spec.Ref = cmp.Or(e.Ref, e.PinnedRef, spec.Ref)
	if folder := path.Dir(e.SkillPath); folder != "." {
		spec.Path = folder
	}
	return spec, spec.Check()
}

// markedSource translates what gh skill writes into a header. A relative path starts at dir.
func markedSource(p origin.Provenance, dir string) (source.Spec, error) {
	spec := folderSource(p.LocalPath, dir)
	if p.Repo != "" {
		repository, known := githubSource(p.Repo)
		if !known {
			return source.Spec{}, fmt.Errorf("%w: its repository is %.100q", ErrForeignSource, source.Redact(p.Repo))
		}
		spec = repository
	}

	// Without a pin, gh skill follows the latest release, or else the default branch, and the ref only says
	// where that led.
	version, isVersion := source.ParseVersion(p.Ref)
	switch {
	case p.Pinned != "":
		spec.Ref = source.ShortRef(p.Pinned)
	case isVersion:
		spec.Ref = ">=" + version.Number.String()
		spec.Tag = version.Tag
	case strings.HasPrefix(p.Ref, "refs/tags/"):
		spec.Tag = source.ShortRef(p.Ref)
	default:
		spec.Ref = cmp.Or(source.ShortRef(p.Ref), spec.Ref)
	}
	spec.Path = cmp.Or(p.Path, spec.Path)
	return spec, spec.Check()
}

// pepeSource translates a source in Pepe's settings, for the skill that lies in the folder or file at.
func pepeSource(recorded, at, hubURL string) (source.Spec, error) {
	// Pepe records a hub package by one version's address, which never updates. The package's name
	// stands for it only if knack asks the same hub.
	rest, onOurHub := strings.CutPrefix(recorded, strings.TrimSuffix(hubURL, "/")+"/api/v1/packages/@")
	if onOurHub {
		name, _, _ := strings.Cut(rest, "/versions/")
		spec := source.Spec{Kind: source.Hub, Location: "@" + name}
		return spec, spec.Check()
	}

	if isURL(recorded) || filepath.IsAbs(recorded) || strings.HasPrefix(recorded, "~/") {
		return source.Parse(recorded, "", hubURL)
	}
	// Nothing says where a relative path started, so Pepe's own copy is the source.
	return source.Spec{Kind: source.Path, Location: at}, nil
}

func isURL(address string) bool { return strings.Contains(address, "://") }

func folderSource(folder, relativeTo string) source.Spec {
	folder = filepath.FromSlash(folder)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(relativeTo, folder)
	}
	return source.Spec{Kind: source.Path, Location: filepath.Clean(folder)}
}

// npmSource is the package's folder in the project, which npm keeps up to date.
func npmSource(name, project string) (source.Spec, bool) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return source.Spec{}, false
	}
	return folderSource(path.Join("node_modules", name), project), true
}

// githubSource also takes owner/repo, even where a folder has that name.
func githubSource(address string) (source.Spec, bool) {
	if strings.Contains(address, ":") {
		return gitSource(address)
	}
	spec, err := source.Parse(address, "", "")
	return spec, err == nil && spec.Kind == source.Git && !spec.IsLocal()
}

// gitSource takes only an address that names its host.
func gitSource(address string) (source.Spec, bool) {
	if !strings.Contains(address, ":") {
		return source.Spec{}, false
	}
	spec, err := source.Parse(address, "", "")
	if err != nil || spec.Kind == source.Path || spec.Kind == source.Hub {
		return source.Spec{}, false
	}
	spec.Kind = source.Git
	return spec, true
}

// indexSource finds the site's index. The source itself is only a label, such as the host's name.
func indexSource(e origin.SkillsEntry) (source.Spec, bool) {
	const wellKnown = "/.well-known/"

	site := e.SourceBaseURL
	if site == "" && e.ComputedHash != "" { // a project's lock has the site where a home's has the skill's file
		site = e.SourceURL
	}

	index := strings.TrimSuffix(site, "/") + wellKnown + "agent-skills"
	if before, after, found := strings.Cut(cmp.Or(site, e.SourceURL), wellKnown); found {
		folder, _, _ := strings.Cut(after, "/")
		index = before + wellKnown + folder
	}
	if !isURL(index) {
		return source.Spec{}, false
	}

	spec, err := source.Parse(index+"/index.json", "", "")
	return spec, err == nil && spec.Kind == source.WellKnown
}

func downloadSource(address string) (source.Spec, bool) {
	spec, err := source.Parse(address, "", "")
	return spec, err == nil && spec.Kind == source.URL
}

// checkImportedSource refuses a record, which may be nil, that leads to a namesake of the skill's
// real source. The first release's import wrote such records, as it ignored each source's type.
func (m *Manager) checkImportedSource(d *openShelf, name string, r *origin.Record) error {
	if r == nil || r.Tap != "" {
		return nil
	}
	recorded := d.specOf(r)

	for _, file := range skillsLocks(d) {
		entries, _ := origin.ReadSkillsLock(file) // one that cannot be read shows nothing
		for key, e := range entries {
			if skill.Slug(key) == name && m.wasMisread(d, e, filepath.Dir(file), recorded) {
				return fmt.Errorf("%w: %s is not the %.40q source that %s names; "+
					"run 'knack import' to correct it, "+
					"or delete the skill's entry from that file to keep the source",
					ErrMisreadSource, r.Source, e.SourceType, file)
			}
		}
	}

	// The other lock may have been deleted since. What came from the hub has a version on record,
	// and what Pepe took from there has neither a path nor an npm package of the same name.
	if recorded.Kind == source.Hub && r.Commit == "" {
		npm, _ := npmSource(r.Source, d.Root())
		if r.Path != "" || d.Root() != "" && disk.Exists(npm.Location) {
			return fmt.Errorf("%w: %s is an npm package, and not the hub's; "+
				"run: knack install --force %s --source ./node_modules/%[2]s",
				ErrMisreadSource, r.Source, name)
		}
	}
	return nil
}

// wasMisread reports whether recorded is what an entry's source looks like, and not what it is.
func (m *Manager) wasMisread(d *openShelf, e origin.SkillsEntry, lockDir string, recorded source.Spec) bool {
	spelled := cmp.Or(e.SourceURL, e.Source)
	if isURL(spelled) {
		return false
	}
	apparent, err := source.Parse(spelled, cmp.Or(d.Root(), m.Places.WorkDir), m.Fetcher.Hub)
	if err != nil || !apparent.SameAs(recorded) {
		return false
	}
	actual, err := lockedSource(e, lockDir)
	return err != nil || !actual.SameAs(recorded)
}

// skillsLocks returns the locks of the npm program skills that lie beside a shelf.
func skillsLocks(d *openShelf) []string {
	var files []string
	for _, file := range origin.ProvenanceFiles(d.Location()) {
		base := filepath.Base(file)
		if (base == origin.SkillsLock || base == origin.SkillsGlobalLock) && disk.Exists(file) {
			files = append(files, file)
		}
	}
	return files
}
