// Package source fetches skills: from a folder or file, a URL, a git repository, a
// well-known index or the hub. Nothing that it fetches touches a shelf, and
// nothing is run. All kinds end as one file system, in which skills are found,
// and links resolved, in the same way.
package source

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Kind is a way of fetching.
type Kind string

// The kinds.
const (
	Path      Kind = "path"
	URL       Kind = "url"
	Git       Kind = "git"
	WellKnown Kind = "well-known"
	Hub       Kind = "hub"
	site      Kind = "site" // a URL that may be any of three, until it is asked
)

// A Spec says where skills are.
type Spec struct {
	Kind     Kind
	Location string // without credentials
	Ref      string // a branch, tag or commit to follow; "" for the default
	Path     string // of one skill or a folder of them, within the source
	Commit   string // to fetch instead of what Ref is now

	login *url.Userinfo // used, and never shown or stored
	// refPath is a web page's "ref/path", which only the repository can divide.
	refPath string
}

func (s Spec) String() string {
	if s.Ref != "" {
		return s.Location + "#" + s.Ref
	}
	return s.Location
}

// address is the location with its credentials.
func (s Spec) address() string {
	u, err := url.Parse(s.Location)
	if err != nil || s.login == nil {
		return s.Location
	}
	u.User = s.login
	return u.String()
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	hubName    = pattern(`^@[\w.-]+/[\w.-]+$`)
	shorthand  = pattern(`^([A-Za-z0-9][\w-]*/[\w.-]+)(?:/(.+))?$`)
	scpLike    = pattern(`^([\w.-]+@)?[A-Za-z0-9][\w.-]+:[^-:]`)
	helper     = pattern(`^[\w+.-]+::`)
	userInURLs = pattern(`(://)[^/\s]*@`)
	parameter  = pattern(`[?&][\w.-]+=[^&\s"']*[^&\s"':;,]`)
)

const redacted = "REDACTED"

// harmless are the query's keys that say what is wanted. Any other may say who wants it.
var harmless = strings.Fields("at branch dl download export file filename format id inline name path plain raw ref ref_type rev skill tag v version")

// Redact removes credentials from any URL in a text.
func Redact(s string) string {
	return parameter().ReplaceAllStringFunc(userInURLs().ReplaceAllString(s, "$1"), func(pair string) string {
		key, _, _ := strings.Cut(pair, "=")
		if slices.Contains(harmless, key[1:]) {
			return pair
		}
		return key + "=" + redacted
	})
}

// IsName reports whether an argument is a skill's name, and not a source.
func IsName(arg string) bool { return !strings.ContainsAny(arg, `/\:.~@`) }

// Parse reads a source as a person gives it. A relative path starts at dir. With
// no dir, nothing is taken for a path unless it is spelled as one.
func Parse(arg, dir, hubURL string) (Spec, error) {
	arg = strings.TrimSpace(arg)
	shown := text.Shorten(Redact(arg), 200)
	switch {
	case arg == "" || strings.ContainsFunc(arg, text.IsControl):
		return Spec{}, fault.Invalidf("the source %q is empty, or has a control character", shown)
	case strings.HasPrefix(arg, "-"):
		return Spec{}, fault.Invalidf("the source %q starts with a hyphen, as an option does; for a path, write ./%s", shown, shown)
	case helper().MatchString(arg):
		return Spec{}, fault.Invalidf("the source %q names one of git's helper programs, which knack does not run; give a plain URL", shown)
	case hubName().MatchString(arg):
		return Spec{Kind: Hub, Location: arg}, nil
	case strings.Contains(arg, "://"):
		return parseURL(arg, hubURL)
	}
	if local, ok := localPath(arg, dir); ok {
		return Spec{Kind: Path, Location: local}, nil
	}
	location, ref, _ := strings.Cut(arg, "#")
	s := Spec{Kind: Git, Location: location, Ref: ref}
	if m := shorthand().FindStringSubmatch(location); m != nil {
		s.Location, s.Path = "https://github.com/"+strings.TrimSuffix(m[1], ".git"), m[2]
	} else if host, _, _ := strings.Cut(location, "/"); slices.Contains(forges, host) {
		return parseURL("https://"+arg, hubURL)
	} else if local, ok := localPath(location, dir); ok {
		s.Location = "file://" + filepath.ToSlash(local)
	} else if !scpLike().MatchString(location) {
		return Spec{}, fault.Invalidf("%q is not a path that exists, a URL, owner/repo or @handle/name", shown)
	}
	return s, s.Check()
}

func localPath(arg, dir string) (string, bool) {
	if rest, ok := strings.CutPrefix(arg, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, the path is not found
		arg = filepath.Join(home, rest)
	}
	full := filepath.Clean(arg)
	if !filepath.IsAbs(arg) {
		full = filepath.Join(dir, arg)
	}
	_, err := os.Lstat(full)
	spelled := filepath.IsAbs(arg) || strings.HasPrefix(arg, ".")
	return full, err == nil && dir != "" || spelled && !strings.Contains(arg, "#")
}

var forges = []string{"github.com", "www.github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}

func parseURL(arg, hubURL string) (Spec, error) {
	u, err := url.Parse(arg)
	if err != nil {
		return Spec{}, fault.Invalidf("%q is not a valid URL", text.Shorten(Redact(arg), 200))
	}
	s := Spec{Kind: Git, Ref: u.Fragment}
	u.Fragment, u.RawFragment = "", ""
	web := u.Scheme == "http" || u.Scheme == "https"
	if _, hasPassword := u.User.Password(); web || hasPassword {
		s.login, u.User = u.User, nil
	}
	if _, name, ok := strings.Cut(u.Path, "/packages/"); ok && hubName().MatchString(strings.TrimSuffix(name, "/")) && isHub(u, hubURL) {
		return Spec{Kind: Hub, Location: strings.TrimSuffix(name, "/")}, nil
	}
	if info, err := os.Stat(filepath.FromSlash(u.Path)); u.Scheme == "file" && err == nil && !info.IsDir() {
		return Spec{Kind: Path, Location: filepath.FromSlash(u.Path)}, nil
	}
	if web {
		s.readWebPath(u)
	}
	s.Location = u.String()
	return s, s.Check()
}

func isHub(u *url.URL, hubURL string) bool {
	return strings.HasPrefix(u.String(), strings.TrimSuffix(hubURL, "/")+"/") || u.Scheme+"://"+u.Host == DefaultHub
}

// readWebPath tells a repository's pages from downloads, and cuts u to the repository.
func (s *Spec) readWebPath(u *url.URL) {
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	page := slices.IndexFunc(parts, func(part string) bool { return part == "-" }) // GitLab's
	repo := page
	if page++; page == 0 {
		page, repo = 2, 2
	}
	switch {
	case len(parts) > page+1 && (parts[page] == "tree" || parts[page] == "blob"):
		s.refPath, u.Path, u.RawPath, u.RawQuery, s.Ref = strings.Join(parts[page+1:], "/"), "/"+strings.Join(parts[:repo], "/"), "", "", ""
	case slices.Contains([]string{".md", ".zip", ".gz", ".tgz", ".tar", ".skill"}, strings.ToLower(path.Ext(u.Path))):
		s.Kind, s.Ref = URL, ""
	case strings.Contains(u.Path, "/.well-known/"):
		s.Kind = WellKnown
	case u.Host == "gist.github.com":
		if u.Path = "/" + parts[len(parts)-1]; strings.HasPrefix(s.Ref, "file-") {
			s.Ref = ""
		}
	case slices.Contains(forges, u.Host):
		u.Path, u.RawQuery = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), ".git"), ""
	case !strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), ".git") && s.Ref == "":
		s.Kind = site
	}
}

var safeRef = pattern(`^[\pL\pN_][\pL\pN_./+@-]*$`)

// Check refuses a spec that could be taken for an option or a command. One from a
// lock file is a stranger's.
func (s Spec) Check() error {
	scheme, rest, hasScheme := strings.Cut(s.Location, "://")
	for _, ref := range []string{s.Ref, s.Commit} {
		if ref != "" && (!safeRef().MatchString(ref) || strings.Contains(ref, "..")) {
			return fault.Invalidf("%.80q is not the name of a branch, a tag or a version", ref)
		}
	}
	switch {
	case s.Path != "" && !filepath.IsLocal(filepath.FromSlash(s.Path)):
		return fault.Invalidf("the path %.80q leads outside the source", s.Path)
	case s.Kind == Path, s.Kind == Hub && hubName().MatchString(s.Location):
		return nil
	case s.Kind == Git && !hasScheme && scpLike().MatchString(s.Location):
		return nil
	case s.Kind == Git && slices.Contains([]string{"ssh", "git", "file"}, scheme) && !strings.HasPrefix(rest, "-"):
		return nil
	case slices.Contains([]Kind{Git, URL, WellKnown, site}, s.Kind) && (scheme == "http" || scheme == "https"):
		return nil
	}
	return fault.Invalidf("the source %s is not one that knack fetches; it takes https, http, ssh, git and file URLs, and paths", text.Shorten(Redact(s.Location), 200))
}

// IsLocal reports whether the source is on this machine.
func (s Spec) IsLocal() bool { return s.Kind == Path || strings.HasPrefix(s.Location, "file://") }

// SameAs reports whether two specs name one place, at whatever ref.
func (s Spec) SameAs(other Spec) bool {
	plain := func(location string) string {
		return strings.TrimSuffix(strings.TrimSuffix(Redact(location), "/"), ".git")
	}
	return plain(s.Location) == plain(other.Location)
}
