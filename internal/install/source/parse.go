package source

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

var (
	githubShorthand = lazyRegexp(`^([A-Za-z0-9][\w-]*/[\w.-]+)(?:/(.+))?$`) // owner/repo[/path]
	gitRemoteHelper = lazyRegexp(`^[\w+.-]+::`)                             // as in ext::command
)

// gitHosts are the hosts whose addresses are known to be repositories, without asking the server.
var gitHosts = []string{
	"github.com", "www.github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "codeberg.org",
}

// downloadExtensions mark a URL as a file to download.
var downloadExtensions = []string{".md", ".zip", ".gz", ".tgz", ".tar", ".skill"}

// IsName reports whether an argument is a skill's name, and not a source.
func IsName(arg string) bool {
	return !strings.ContainsAny(arg, `/\:.~@`)
}

// Parse reads a source as a person types it. A relative path starts at dir. If dir is empty, only
// an argument that is absolute or starts with "." or "~/" is taken for a path.
func Parse(arg, dir, hubURL string) (Spec, error) {
	arg = strings.TrimSpace(arg)
	if err := checkArgument(arg); err != nil {
		return Spec{}, err
	}

	if hubName().MatchString(arg) {
		return Spec{Kind: Hub, Location: arg}, nil
	}
	if strings.Contains(arg, "://") {
		return parseURL(arg, hubURL)
	}
	if local, ok := localPath(arg, dir); ok {
		return Spec{Kind: Path, Location: local}, nil
	}
	return parseRepository(arg, dir, hubURL)
}

// checkArgument refuses an argument that is unsafe to print, or to pass to git.
func checkArgument(arg string) error {
	shown := forMessage(arg)
	switch {
	case arg == "" || strings.ContainsFunc(arg, text.IsControl):
		return fault.Invalidf("the source %q is empty, or has a control character", shown)
	case strings.HasPrefix(arg, "-"):
		return fault.Invalidf(
			"the source %q starts with a hyphen, as an option does; for a path, write ./%s", shown, shown)
	case gitRemoteHelper().MatchString(arg):
		return fault.Invalidf(
			"the source %q names one of git's helper programs, which knack does not run; give a plain URL", shown)
	}
	return nil
}

// parseRepository reads a repository that is given without a scheme, with an optional #ref:
// owner/repo, github.com/owner/repo, a local path, or git@host:path.
func parseRepository(arg, dir, hubURL string) (Spec, error) {
	location, ref, _ := strings.Cut(arg, "#")
	spec := Spec{Kind: Git, Location: location, Ref: ref}

	if match := githubShorthand().FindStringSubmatch(location); match != nil {
		spec.Location = "https://github.com/" + strings.TrimSuffix(match[1], ".git")
		spec.Path = match[2]
		return spec, spec.Check()
	}

	host, _, _ := strings.Cut(location, "/")
	if slices.Contains(gitHosts, host) {
		return parseURL("https://"+arg, hubURL)
	}

	if local, ok := localPath(location, dir); ok {
		spec.Location = "file://" + filepath.ToSlash(local)
		return spec, spec.Check()
	}

	if !scpAddress().MatchString(location) {
		return Spec{}, fault.Invalidf(
			"%q is not a path that exists, a URL, owner/repo or @handle/name", forMessage(arg))
	}
	return spec, spec.Check()
}

// localPath returns an argument as a full path, and whether the argument means that path: either
// the path exists, or the argument is spelled like a path and has no #ref.
func localPath(arg, dir string) (string, bool) {
	if rest, ok := strings.CutPrefix(arg, "~/"); ok {
		home, _ := os.UserHomeDir() // without a home folder, the path is simply not found
		arg = filepath.Join(home, rest)
	}
	full := filepath.Clean(arg)
	if !filepath.IsAbs(arg) {
		full = filepath.Join(dir, arg)
	}

	if _, err := os.Lstat(full); err == nil && dir != "" {
		return full, true
	}
	spelledAsPath := filepath.IsAbs(arg) || strings.HasPrefix(arg, ".")
	return full, spelledAsPath && !strings.Contains(arg, "#")
}

func parseURL(arg, hubURL string) (Spec, error) {
	u, err := url.Parse(arg)
	if err != nil {
		return Spec{}, fault.Invalidf("%q is not a valid URL", forMessage(arg))
	}

	spec := Spec{Kind: Git, Ref: u.Fragment}
	u.Fragment = ""
	u.RawFragment = ""

	// On the web a user name alone is often a token. In ssh://git@host it is part of the address.
	_, hasPassword := u.User.Password()
	if isWebScheme(u.Scheme) || hasPassword {
		spec.login = u.User
		u.User = nil
	}

	if name, ok := hubPackageOfPage(u, hubURL); ok {
		return Spec{Kind: Hub, Location: name}, nil
	}
	if u.Scheme == "file" {
		file := filepath.FromSlash(u.Path)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return Spec{Kind: Path, Location: file}, nil
		}
	}
	if isWebScheme(u.Scheme) {
		spec.classifyWebURL(u)
	}

	spec.Location = u.String()
	return spec, spec.Check()
}

// hubPackageOfPage returns @handle/name if u is a package's page on the configured or default hub.
func hubPackageOfPage(u *url.URL, hubURL string) (string, bool) {
	_, name, _ := strings.Cut(u.Path, "/packages/")
	name = strings.TrimSuffix(name, "/")
	if !hubName().MatchString(name) {
		return "", false
	}

	onConfiguredHub := strings.HasPrefix(u.String(), strings.TrimSuffix(hubURL, "/")+"/")
	onDefaultHub := u.Scheme+"://"+u.Host == DefaultHub
	return name, onConfiguredHub || onDefaultHub
}

// classifyWebURL sets the spec's kind from the look of an http or https URL. If u is a page within
// a repository, it shortens u to the repository's own address.
func (s *Spec) classifyWebURL(u *url.URL) {
	segments := strings.Split(strings.Trim(u.Path, "/"), "/")

	if repository, refPath, ok := splitRepositoryPage(segments); ok {
		s.refPath = refPath
		s.Ref = "" // the fragment of a page is a heading or a line number
		u.Path = "/" + repository
		u.RawPath = ""
		u.RawQuery = ""
		return
	}

	switch {
	case slices.Contains(downloadExtensions, strings.ToLower(path.Ext(u.Path))):
		s.Kind = URL
		s.Ref = ""
	case strings.Contains(u.Path, "/.well-known/"):
		s.Kind = WellKnown
	case u.Host == "gist.github.com":
		u.Path = "/" + segments[len(segments)-1]
		if strings.HasPrefix(s.Ref, "file-") { // an anchor on the gist's page
			s.Ref = ""
		}
	case slices.Contains(gitHosts, u.Host):
		u.Path = trimRepositorySuffix(u.Path)
		u.RawQuery = ""
	case s.Ref == "" && !strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), ".git"):
		s.Kind = site
	}
}

// splitRepositoryPage splits the path of a page that shows a folder or file of a repository. On
// GitHub that is owner/repo/tree/ref/path, and on GitLab group/.../repo/-/tree/ref/path.
func splitRepositoryPage(segments []string) (repository, refPath string, ok bool) {
	repositoryEnd := 2
	view := 2
	if separator := slices.Index(segments, "-"); separator >= 0 {
		repositoryEnd = separator
		view = separator + 1
	}

	if len(segments) <= view+1 {
		return "", "", false
	}
	if segments[view] != "tree" && segments[view] != "blob" {
		return "", "", false
	}
	return strings.Join(segments[:repositoryEnd], "/"), strings.Join(segments[view+1:], "/"), true
}
