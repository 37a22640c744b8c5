package source

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/text/fault"
)

// A Kind is a way of fetching a source.
type Kind string

// The kinds of source.
const (
	Path      Kind = "path"       // a folder, archive or Markdown file on this machine
	URL       Kind = "url"        // an archive or Markdown file to download
	Git       Kind = "git"        // a git repository
	WellKnown Kind = "well-known" // a site's index of skills
	Hub       Kind = "hub"        // a package on the hub

	// site is a web address that turns out to be URL, WellKnown or Git when it is fetched.
	site Kind = "site"
)

// A Spec says where to fetch skills from.
type Spec struct {
	Kind Kind
	// Location is a path, a URL without its user and password, or @handle/name.
	Location string
	// Ref is the branch, tag, commit or range of versions to follow. If empty, the default branch is followed.
	Ref string
	// Series are the names whose tags NAME--vX.Y.Z a range looks at first, with colons between them. They are
	// one string so that a Spec can be a map's key. See [Spec.For].
	Series string
	// Tag is the tag that a range led to. A fetch sets it.
	Tag string
	// Only is the name of the one skill that is wanted, as in owner/repo@skill.
	Only string
	// Path selects one skill, or a folder of skills, within the source.
	Path string
	// Commit, if set, is fetched instead of the commit that Ref points at now.
	Commit string

	// login is the URL's user and password. It is sent to the server, and never shown or stored.
	login *url.Userinfo
	// refPath is the "ref/path" of a repository's web page. A ref may contain slashes, so the two
	// can be split only once the repository's refs are known.
	refPath string
}

// String returns the location, followed by #ref if the spec has a ref.
func (s Spec) String() string {
	if s.Ref != "" {
		return s.Location + "#" + s.Ref
	}
	return s.Location
}

// Address returns the source as a policy sees it.
func (s Spec) Address() policy.Address { return policy.AddressOf(s.Location, s.Path) }

// IsLocal reports whether the source is on this machine.
func (s Spec) IsLocal() bool {
	return s.Kind == Path || strings.HasPrefix(s.Location, "file://")
}

// SameAs reports whether two specs have the same location, whatever their refs and credentials.
func (s Spec) SameAs(other Spec) bool {
	return s.identity() == other.identity()
}

func (s Spec) identity() string {
	location := strings.Replace(Redact(s.Location), olderIndexPath, indexPath, 1)
	return trimRepositorySuffix(location)
}

// trimRepositorySuffix removes the optional ".git" and "/" from the end of a repository's address.
func trimRepositorySuffix(address string) string {
	address = strings.TrimSuffix(address, "/")
	return strings.TrimSuffix(address, ".git")
}

// addressWithLogin returns the location with its credentials, for use in a request.
func (s Spec) addressWithLogin() string {
	u, err := url.Parse(s.Location)
	if err != nil || s.login == nil {
		return s.Location
	}
	u.User = s.login
	return u.String()
}

// lazyRegexp compiles an expression on its first use, so that start-up does not pay for it.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	safeRef    = lazyRegexp(`^[\pL\pN_][\pL\pN_./+@-]*$`)
	hubName    = lazyRegexp(`^@[\w.-]+/[\w.-]+$`)
	scpAddress = lazyRegexp(`^([\w.-]+@)?[A-Za-z0-9][\w.-]+:[^-:]`) // as in git@host:path
)

// Check refuses a spec that git could take for an option or a command, or whose path leaves the
// source. A spec from a lock file may have been written by anyone.
func (s Spec) Check() error {
	if s.Ref != "" && !isSafeRef(s.Ref) && !s.hasRange() {
		return fault.Invalidf("%.80q is not the name of a branch, a tag or a version, nor a range such as ^1.2", s.Ref)
	}
	if s.Commit != "" && !isSafeRef(s.Commit) {
		return fault.Invalidf("%.80q is not the name of a branch, a tag or a version", s.Commit)
	}
	if s.Path != "" && !filepath.IsLocal(filepath.FromSlash(s.Path)) {
		return fault.Invalidf("the path %.80q leads outside the source", s.Path)
	}
	if !s.hasSupportedLocation() {
		return fault.Invalidf(
			"the source %s is not one that knack fetches; it takes https, http, ssh, git and file URLs, and paths",
			forMessage(s.Location))
	}
	return nil
}

// isSafeRef reports whether git can only take a ref for the name of one.
func isSafeRef(ref string) bool {
	return safeRef().MatchString(ref) && !strings.Contains(ref, "..")
}

// hasRange reports whether the spec is a repository's, and its ref is a range, perhaps with @SKILL after it.
func (s Spec) hasRange() bool {
	versionRange, name, hasName := strings.Cut(s.Ref, "@")
	return s.Kind == Git && IsRange(versionRange) && (!hasName || skillAfterAt().MatchString(name))
}

// hasSupportedLocation reports whether the location has a form that suits the spec's kind.
func (s Spec) hasSupportedLocation() bool {
	scheme, rest, hasScheme := strings.Cut(s.Location, "://")

	switch s.Kind {
	case Path:
		return true
	case Hub:
		return hubName().MatchString(s.Location)
	case URL, WellKnown, site:
		return isWebScheme(scheme)
	case Git:
		if !hasScheme && scpAddress().MatchString(s.Location) {
			return true
		}
		if scheme == "ssh" || scheme == "git" || scheme == "file" {
			return !strings.HasPrefix(rest, "-") // ssh would take such a host for an option
		}
		return isWebScheme(scheme)
	}
	return false
}

func isWebScheme(scheme string) bool {
	return scheme == "http" || scheme == "https"
}
