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
	// githubShorthand is owner/repo, with either /path or @skill after it.
	githubShorthand = lazyRegexp(`^([A-Za-z0-9][\w-]*/[\w.-]+)(?:/(.*)|@([^/@]+))?$`)
	skillAfterAt    = lazyRegexp(`^\pL[\pL\pN_:-]*$`)
	gitRemoteHelper = lazyRegexp(`^[\w+.-]+::`) // as in ext::command
)

// gitHosts are the hosts whose addresses are known to be repositories, without asking the server.
var gitHosts = []string{
	"github.com", "www.github.com", "gist.github.com", "gitlab.com", bitbucketHost, "codeberg.org", "dev.azure.com",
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
	// npm marks a range in this way.
	arg = strings.Replace(strings.TrimSpace(arg), "#semver:", "#", 1)
	spec, err := parse(arg, dir, hubURL)
	if err != nil {
		return Spec{}, err
	}

	// Any folder on the path may be a skill or a plugin with versions of its own. The innermost comes first.
	for folder := range strings.SplitSeq(spec.Path, "/") {
		spec = spec.For(folder)
	}
	return spec.For(spec.Only), nil
}

func parse(arg, dir, hubURL string) (Spec, error) {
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
	if rest, ok := strings.CutPrefix(arg, "github:"); ok {
		return parseOnGitHub(rest)
	}
	if rest, ok := strings.CutPrefix(arg, "gitlab:"); ok {
		return parseOnGitLab(rest, hubURL)
	}
	return parseRepository(arg, dir, hubURL)
}

// parseOnGitHub reads owner/repo, with an optional /path or @skill, and an optional #ref.
func parseOnGitHub(arg string) (Spec, error) {
	location, ref, _ := strings.Cut(arg, "#")
	match := githubShorthand().FindStringSubmatch(location)
	if match == nil {
		return Spec{}, fault.Invalidf("%q is not a repository on GitHub; write github:owner/repo", forMessage(arg))
	}

	spec := Spec{
		Kind:     Git,
		Location: "https://github.com/" + strings.TrimSuffix(match[1], ".git"),
		Ref:      ref,
		Path:     match[2],
		Only:     match[3],
	}
	return spec, spec.Check()
}

// parseOnGitLab reads group/.../repo, with an optional @skill and #ref. Groups nest, so it can have no path.
func parseOnGitLab(arg, hubURL string) (Spec, error) {
	location, ref, _ := strings.Cut(arg, "#")
	project, only, _ := strings.Cut(location, "@")
	if !strings.Contains(strings.Trim(project, "/"), "/") {
		return Spec{}, fault.Invalidf("%q is not a repository on GitLab; write gitlab:group/repo", forMessage(arg))
	}

	spec, err := parseURL("https://gitlab.com/"+project+"#"+ref, hubURL)
	spec.Only = only
	return spec, err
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

	if githubShorthand().MatchString(location) {
		return parseOnGitHub(arg)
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

	// On the web a user name alone is often a token. In ssh://git@host it is part of the address.
	_, hasPassword := u.User.Password()
	if isWebScheme(u.Scheme) || hasPassword {
		spec.login = u.User
		u.User = nil
	}

	page, isPage := parseRepositoryPage(u)
	u.Fragment = ""
	u.RawFragment = ""

	if name, ok := hubPackageOfPage(u, hubURL); ok {
		return Spec{Kind: Hub, Location: name}, nil
	}
	if u.Scheme == "file" {
		file := filepath.FromSlash(u.Path)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return Spec{Kind: Path, Location: file}, nil
		}
	}
	if isWebScheme(u.Scheme) && isPage {
		// The fragment of a page is a heading or a line number, and no ref.
		spec.Ref, spec.Path, spec.refPath = page.ref, page.path, page.refPath
		u = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/" + strings.Join(page.repository, "/")}
	} else if isWebScheme(u.Scheme) {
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

// classifyWebURL sets the spec's kind from the look of an http or https URL, and tidies the address of a
// repository.
func (s *Spec) classifyWebURL(u *url.URL) {
	switch {
	case isDownload(u):
		s.Kind = URL
		s.Ref = ""
	case isWellKnown(u):
		s.Kind = WellKnown
	case u.Host == "gist.github.com":
		u.Path = "/" + path.Base(u.Path)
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
