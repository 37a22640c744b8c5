package policy

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A Pattern names some sources, with everything below them. In it, * stands for any part of one segment, and **
// for any number of segments.
type Pattern struct {
	Text string
	Line int

	address Address // whose segments may have stars; its scheme is "" unless the pattern gives one
	reach   reach
}

// A reach says which addresses a pattern is compared with.
type reach int

const (
	remoteOnly reach = iota
	localOnly
	anywhere    // the pattern names no host, and may match from any segment on
	wholeScheme // as in http://*
)

// ParsePattern reads a pattern. A relative path starts at dir, and "~" means userHome.
func ParsePattern(written, dir, userHome string) (Pattern, error) {
	p := Pattern{Text: written}
	if err := checkPattern(written); err != nil {
		return p, err
	}

	var err error
	if path, ok := localPattern(written, dir, userHome); ok {
		p.reach = localOnly
		p.address = localAddress(path)
	} else {
		p.address, p.reach, err = remotePattern(written)
	}
	if err != nil {
		return p, err
	}

	// A pattern covers what is below it anyway.
	segments := p.address.segments
	for len(segments) > 1 && strings.Trim(segments[len(segments)-1], "*") == "" {
		segments = segments[:len(segments)-1]
	}
	// The page of a folder on GitHub has tree/BRANCH between the repository and the folder.
	if len(segments) > 4 && segments[0] == github && segments[3] == "tree" {
		segments = slices.Delete(segments, 3, 5)
	}
	p.address.segments = segments
	return p, nil
}

// checkPattern refuses what could never match, since a deny list would then fail silently.
func checkPattern(written string) error {
	switch {
	case strings.TrimSpace(written) == "":
		return errors.New("it is empty")
	case strings.ContainsFunc(written, text.IsControl):
		return errors.New("it has a control character")
	case strings.Contains(written, "#"):
		return errors.New("a pattern names sources and not versions, so leave out the # and what follows it")
	case strings.ContainsAny(written, "?{}|^$") || strings.HasPrefix(written, "!"):
		return errors.New("the only wildcards are * and **")
	}
	return nil
}

// localPattern returns the full path that a pattern names, if it is for this machine.
func localPattern(written, dir, userHome string) (string, bool) {
	if rest, ok := strings.CutPrefix(written, "file://"); ok {
		if decoded, err := url.PathUnescape(rest); err == nil {
			rest = decoded
		}
		if strings.HasPrefix(rest, "*") {
			rest = "/**/" + rest
		}
		return filepath.Clean(filepath.FromSlash(strings.TrimPrefix(rest, "localhost"))), true
	}

	first, rest, _ := strings.Cut(filepath.ToSlash(written), "/")
	switch first {
	case "~":
		return filepath.Join(userHome, rest), true
	case ".", "..":
		return filepath.Join(dir, written), true
	}
	return filepath.Clean(written), first == "" || filepath.IsAbs(written)
}

func remotePattern(written string) (Address, reach, error) {
	if strings.ContainsAny(written, " ,") {
		return Address{}, 0, errors.New("it has a space or a comma; give each pattern as an item of the list")
	}

	scheme, rest, hasScheme := strings.Cut(written, "://")
	if hasScheme {
		return urlPattern(strings.ToLower(scheme), rest)
	}
	if rest, ok := strings.CutPrefix(written, "github:"); ok {
		return hostPattern("", github+"/"+rest)
	}
	if rest, ok := strings.CutPrefix(written, "gitlab:"); ok {
		return hostPattern("", "gitlab.com/"+rest)
	}

	first, _, hasPath := strings.Cut(written, "/")
	host, afterColon, hasColon := strings.Cut(first, ":")
	looksLikeHost := hasColon || first == "localhost" || strings.Contains(strings.TrimSuffix(first, ".git"), ".")
	isPort := strings.Trim(afterColon, "0123456789*") == "" && !strings.Contains(host, "@")

	switch {
	case strings.HasPrefix(written, "@"):
		return Address{segments: splitPath(strings.ToLower(written))}, remoteOnly, nil
	case hasColon && !isPort && !strings.HasPrefix(host, "["): // as in git@host:path
		return hostPattern("ssh", strings.Replace(written, ":", "/", 1))
	case looksLikeHost:
		return hostPattern("", written)
	case strings.HasPrefix(written, "*"):
		return Address{segments: splitPath("**/" + strings.ToLower(written))}, anywhere, nil
	case hasPath:
		return hostPattern("", github+"/"+written)
	}
	return Address{}, 0, errors.New("one word could mean several things; write OWNER/*, a host such as " +
		"git.example.com, or a path that starts with ./")
}

func urlPattern(scheme, rest string) (Address, reach, error) {
	if scheme == "*" {
		return hostPattern("", rest)
	}
	if usualPorts[scheme] == "" {
		return Address{}, 0, errors.New("knack fetches only https, http, ssh, git and file URLs")
	}
	if strings.Trim(rest, "*/") == "" {
		return Address{scheme: scheme}, wholeScheme, nil
	}
	return hostPattern(scheme, rest)
}

// hostPattern reads [user@]host[:port][/path].
func hostPattern(scheme, rest string) (Address, reach, error) {
	authority, path, _ := strings.Cut(rest, "/")
	host, port := withoutUser(authority), ""
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		host, port = host[:colon], host[colon+1:]
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if strings.ContainsAny(path, "[]") {
		return Address{}, 0, errors.New("the only wildcards are * and **")
	}

	a := remoteAddress(scheme, strings.Trim(host, "[]"), port, path)
	if a.ambiguous {
		return a, 0, errors.New("it has no host, or has .. or a backslash in its path")
	}
	if a.segments[0] == github && strings.Contains(path, "@") {
		return a, 0, errors.New("a pattern cannot name a skill after @; give the skill's folder in the repository")
	}
	return a, remoteOnly, nil
}

// covers reports whether an address may be one of the pattern's. It errs towards yes, as a deny list needs.
func (p Pattern) covers(a Address) bool {
	if !p.isComparable(a) {
		return false
	}
	pattern, segments := lowered(p.address.segments), lowered(a.segments)
	if whole, _ := matchSegments(pattern, segments); whole {
		return true
	}

	// Which folder of a repository a download holds cannot be told from its address.
	if a.repository == 0 || len(pattern) < a.repository || slices.Contains(pattern[:a.repository], "**") {
		return false
	}
	whole, _ := matchSegments(pattern[:a.repository], segments)
	return whole
}

// admits reports whether an address is certainly one of the pattern's, as an allow list needs. With inPart it is
// enough that something below the address could be.
func (p Pattern) admits(a Address, inPart bool) bool {
	isDowngrade := a.isUnencrypted() && p.address.scheme != "" && !p.address.isUnencrypted()
	if a.ambiguous || isDowngrade || !p.isComparable(a) {
		return false
	}

	segments := a.segments
	if p.reach == anywhere {
		segments = lowered(segments)
	}
	whole, partly := matchSegments(p.address.segments, segments)
	return whole || inPart && partly
}

// isComparable compares all but the segments.
func (p Pattern) isComparable(a Address) bool {
	switch p.reach {
	case localOnly:
		return a.isLocal()
	case wholeScheme:
		return a.scheme == p.address.scheme
	case anywhere:
		return len(a.segments) > 0
	}
	port := cmp.Or(a.port, usualPorts[a.scheme])
	return !a.isLocal() && len(a.segments) > 0 && (p.address.port == "" || matchStars(p.address.port, port))
}

func lowered(segments []string) []string {
	all := make([]string, len(segments))
	for i, segment := range segments {
		all[i] = strings.ToLower(segment)
	}
	return all
}

// matchSegments reports whether a pattern matches some segments or their beginning, and whether it could match
// with more segments after them. It follows all readings of ** at once, so no pattern makes it slow.
func matchSegments(pattern, segments []string) (whole, partly bool) {
	// at[i] says that the pattern so far can have used exactly i segments.
	at := make([]bool, len(segments)+1)
	at[0] = true

	for _, part := range pattern {
		next := make([]bool, len(at))
		for i := range next {
			if part == "**" {
				next[i] = at[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && at[i-1] && matchStars(part, segments[i-1])
			}
		}
		at = next
		partly = partly || at[len(segments)]
	}
	return slices.Contains(at, true), partly
}

// matchStars matches one segment, where only * is special.
func matchStars(pattern, s string) bool {
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`).Replace(pattern)
	matches, _ := path.Match(literal, s) // no class is left that could be malformed
	return matches
}
