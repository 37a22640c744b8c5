package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/knack/knack/internal/text"
)

// seriesSeparator joins a skill's or plugin's name to its version, as in the tag review--v1.2.0.
const seriesSeparator = "--v"

// ErrNoVersion means that no tag of a repository is in a range.
var ErrNoVersion = errors.New("no tag fits the range")

// A Version is a tag that names a version.
type Version struct {
	Tag string
	// Series is the NAME of a tag NAME--vX.Y.Z. It is "" for a version of the whole repository.
	Series string
	Number *semver.Version
}

// ParseVersion reads a tag of the form vX, X.Y or NAME--vX, where X may go on to X.Y.Z-PRE. A bare
// number with no dot is more often a date or a build than a version.
func ParseVersion(tag string) (Version, bool) {
	tag = strings.TrimPrefix(tag, tagPrefix)
	version := Version{Tag: tag}

	number := tag
	if at := strings.LastIndex(tag, seriesSeparator); at > 0 {
		version.Series = tag[:at]
		number = "v" + tag[at+len(seriesSeparator):]
	}
	release, _, _ := strings.Cut(number, "-")
	if !isSafeRef(tag) || !strings.HasPrefix(number, "v") && !strings.Contains(release, ".") {
		return Version{}, false
	}

	parsed, err := semver.NewVersion(number)
	version.Number = parsed
	return version, err == nil
}

// IsRange reports whether a ref can be read as one of npm's version ranges, such as ^1.2, 1.x or 1.2.3.
func IsRange(ref string) bool {
	const longest = 200
	if ref == "" || len(ref) > longest || looksLikeCommit(ref) || strings.ContainsFunc(ref, text.IsControl) {
		return false
	}
	_, err := semver.NewConstraint(ref)
	return err == nil
}

// InRange reports whether a version, such as 1.2.3, is in a range. As in npm, a pre-release is only in a
// range that names a pre-release of the same three numbers.
func InRange(version, versionRange string) bool {
	number, err := semver.NewVersion(version)
	return err == nil && inRange(number, versionRange)
}

var prereleaseInRange = lazyRegexp(`(\d+\.\d+\.\d+)-\w`)

func inRange(number *semver.Version, versionRange string) bool {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil || !constraint.Check(number) {
		return false
	}
	if number.Prerelease() == "" {
		return true
	}

	release := fmt.Sprintf("%d.%d.%d", number.Major(), number.Minor(), number.Patch())
	named := prereleaseInRange().FindAllStringSubmatch(versionRange, -1)
	return slices.ContainsFunc(named, func(match []string) bool { return match[1] == release })
}

// versionsIn returns those of some tags that name versions, the highest first. Of v1.2 and v1.2.0 the longer
// comes first, since the shorter is often moved.
func versionsIn(tags []string) []Version {
	var versions []Version
	for _, tag := range tags {
		if version, ok := ParseVersion(tag); ok {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b Version) int {
		return cmp.Or(b.Number.Compare(a.Number), len(b.Tag)-len(a.Tag), strings.Compare(a.Tag, b.Tag))
	})
	return versions
}

// HighestVersion returns the highest of some tags that is in every one of the ranges. The tags of each of the
// names are tried in turn, and then the repository's own. The error is [ErrNoVersion], and lists the tags.
func HighestVersion(tags, names []string, ranges ...string) (Version, error) {
	versions := versionsIn(tags)
	searched := seriesToSearch(versions, names)

	for _, series := range searched {
		for _, version := range versions {
			isOutside := func(versionRange string) bool { return !inRange(version.Number, versionRange) }
			if version.Series == series && !slices.ContainsFunc(ranges, isOutside) {
				return version, nil
			}
		}
	}
	return Version{}, fmt.Errorf("%w %s; %s", ErrNoVersion, strings.Join(ranges, " and "), listTags(versions, searched))
}

// seriesToSearch returns the series whose tags may answer for some names, in order. If nothing was named, and
// all of a repository's versions are of one series, that series is the repository's.
func seriesToSearch(versions []Version, names []string) []string {
	if len(names) == 0 && len(versions) > 0 {
		isOther := func(version Version) bool { return version.Series != versions[0].Series }
		if !slices.ContainsFunc(versions, isOther) {
			return []string{versions[0].Series}
		}
	}
	return append(slices.Clone(names), "")
}

// listTags tells which versions there are to choose from.
func listTags(versions []Version, searched []string) string {
	const mostListed = 12
	var own, others []string
	for _, version := range versions {
		if slices.Contains(searched, version.Series) {
			own = append(own, version.Tag)
		} else {
			others = append(others, version.Tag)
		}
	}

	switch {
	case len(own) > 0:
		return "the versions are " + text.ShortList(own, mostListed)
	case len(others) > 0:
		return "the only versions are those of single skills or plugins (" + text.ShortList(others, mostListed) +
			"), so name that skill or plugin, or give a tag after the #"
	default:
		return "the repository has no tag such as v1.2.3, so give a branch or a commit after the #, or nothing"
	}
}

// For returns the spec as it is when a skill or plugin is asked for by name, so that a range also looks at the tags
// NAME--vX.Y.Z. For PLUGIN:SKILL it looks at the tags of both.
func (s Spec) For(name string) Spec {
	if name != "" && IsRange(s.Ref) {
		s.Series = strings.TrimSuffix(name+":"+s.Series, ":")
	}
	return s
}

// At returns the spec as it is for a skill that was installed at a tag, so that a range stays in that tag's series.
func (s Spec) At(tag string) Spec {
	version, _ := ParseVersion(tag) // any other tag has no series
	s.Series = version.Series
	return s
}

func (s Spec) seriesNames() []string {
	return strings.FieldsFunc(s.Series, func(r rune) bool { return r == ':' })
}
