package policy

import (
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
)

// An Address is a source in the one form that all its spellings share: a host and a path, without credentials,
// a ref, a query or ".git". The zero value is a source that is not on record, which no pattern matches.
type Address struct {
	scheme string // "file" on this machine, and "" for a package on the hub
	port   string // "" for the scheme's usual one
	// segments are the host and then the path. On this machine they are only the path.
	segments []string

	// ambiguous says that the address cannot be read, or that servers may differ on where it leads.
	ambiguous bool
	// repository is how many segments name the repository of a download that may hold any of its folders, or 0.
	repository int
}

const github = "github.com"

// hostAliases are other names under which a forge serves the same repositories, with what they stand for.
var hostAliases = map[string]string{
	"www.github.com":                    github,
	"ssh.github.com":                    github,
	"codeload.github.com":               github,
	"raw.github.com":                    github,
	"raw.githubusercontent.com":         github,
	"api.github.com/repos":              github,
	"media.githubusercontent.com/media": github,
	"gist.githubusercontent.com":        "gist.github.com",
	"www.gitlab.com":                    "gitlab.com",
	"altssh.gitlab.com":                 "gitlab.com",
	"www.bitbucket.org":                 "bitbucket.org",
	"altssh.bitbucket.org":              "bitbucket.org",
	"www.codeberg.org":                  "codeberg.org",
	"ssh.dev.azure.com/v3":              "dev.azure.com",
}

var usualPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418"}

// AddressOf returns the address of a folder within a source. The location is a URL, git's host:path,
// @handle/name or a full path, and the folder may be "".
func AddressOf(location, folder string) Address {
	if filepath.IsAbs(location) {
		return localAddress(filepath.Join(location, filepath.FromSlash(folder)))
	}

	var a Address
	switch {
	case location == "":
		return Address{}
	case strings.HasPrefix(location, "@") && !strings.Contains(location, ":"):
		a.segments = splitPath(strings.ToLower(location))
	case strings.Contains(location, "://"):
		u, err := url.Parse(location)
		if err != nil {
			return Address{ambiguous: true}
		}
		if u.Scheme == "file" {
			return localAddress(filepath.Join(filepath.FromSlash(u.Path), filepath.FromSlash(folder)))
		}
		a = remoteAddress(u.Scheme, u.Hostname(), u.Port(), u.Path)
	default:
		userAndHost, path, _ := strings.Cut(location, ":")
		a = remoteAddress("ssh", withoutUser(userAndHost), "", path)
	}

	if len(a.segments) > 3 && a.segments[0] == github {
		a.repository = 3
	}
	a.ambiguous = a.ambiguous || isAmbiguous(folder)
	a.segments = append(a.segments, splitPath(strings.ToLower(folder))...)
	return a
}

// AddressOfRecord returns where an installed skill came from. A relative path starts at root, which is the folder
// of its lock.
func AddressOfRecord(r *origin.Record, root string) Address {
	location := r.Source
	if r.Kind == "path" && location != "" && !filepath.IsAbs(location) {
		if root == "" {
			return Address{}
		}
		location = filepath.Join(root, filepath.FromSlash(location))
	}
	return AddressOf(location, r.Path)
}

func withoutUser(authority string) string {
	return authority[strings.LastIndex(authority, "@")+1:]
}

func remoteAddress(scheme, host, port, path string) Address {
	a := Address{scheme: scheme, port: strings.TrimLeft(port, "0"), ambiguous: host == "" || isAmbiguous(path)}
	if a.port == usualPorts[scheme] {
		a.port = ""
	}
	a.segments = append([]string{canonicalHost(host)}, splitPath(strings.ToLower(path))...)

	for n := min(2, len(a.segments)); n > 0; n-- {
		if forge, ok := hostAliases[strings.Join(a.segments[:n], "/")]; ok {
			a.segments = slices.Replace(a.segments, 0, n, forge)
			a.port = ""
			break
		}
	}
	if a.segments[0] == "dev.azure.com" {
		a.segments = slices.DeleteFunc(a.segments, func(segment string) bool { return segment == "_git" })
	}
	// A site's older index is the same source as its newer one.
	if i := slices.Index(a.segments, ".well-known") + 1; i > 0 && i < len(a.segments) && a.segments[i] == "skills" {
		a.segments[i] = "agent-skills"
	}
	return a
}

// canonicalHost also folds the wide and invisible characters that resolvers map to plain ones, or drop.
func canonicalHost(host string) string {
	host = strings.ToLower(norm.NFKC.String(host))
	host = strings.Map(func(r rune) rune {
		switch {
		case r == '。':
			return '.'
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, host)
	host = strings.TrimRight(host, ".")

	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return host
}

// isAmbiguous reports whether a decoded path climbs, or has what some servers decode again or take for a slash.
func isAmbiguous(path string) bool {
	again, err := url.PathUnescape(path)
	if err == nil && again != path {
		return true
	}
	climbs := func(segment string) bool { return segment == ".." || strings.HasPrefix(segment, "..;") }
	return strings.Contains(path, `\`) || slices.ContainsFunc(strings.Split(path, "/"), climbs)
}

func splitPath(path string) []string {
	var segments []string
	for segment := range strings.SplitSeq(path, "/") {
		segment = strings.TrimSuffix(segment, ".git")
		if segment != "" && segment != "." {
			segments = append(segments, segment)
		}
	}
	return segments
}

func localAddress(path string) Address {
	return Address{scheme: "file", segments: splitPath(filepath.ToSlash(resolveExisting(path)))}
}

// resolveExisting follows the links in as much of a path as exists.
func resolveExisting(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolveExisting(parent), filepath.Base(path))
}

func (a Address) isLocal() bool { return a.scheme == "file" }

// isUnencrypted reports whether anyone on the way could answer in place of the host.
func (a Address) isUnencrypted() bool { return a.scheme == "http" || a.scheme == "git" }

// String returns the address as a pattern would name it, safe to print.
func (a Address) String() string {
	if len(a.segments) == 0 && !a.isLocal() {
		return "an unknown source"
	}

	segments := slices.Clone(a.segments)
	if a.port != "" {
		segments[0] = net.JoinHostPort(segments[0], a.port)
	}
	whole := strings.Join(segments, "/")
	switch {
	case a.isLocal():
		whole = "/" + whole
	case a.isUnencrypted():
		whole = a.scheme + "://" + whole
	}
	return text.Line(text.Shorten(whole, 300))
}
