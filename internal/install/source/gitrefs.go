package source

import (
	"context"
	"maps"
	"slices"
	"strings"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

// A refList has the commit of each branch and tag of a repository, by the ref's full name.
type refList map[string]string

// find returns the full name of the tag or branch that a name means. As in git, a tag wins.
func (refs refList) find(name string) (string, bool) {
	for _, full := range []string{name, tagPrefix + name, branchPrefix + name} {
		if refs[full] != "" {
			return full, true
		}
	}
	return "", false
}

func (refs refList) tags() []string {
	var tags []string
	for _, full := range slices.Sorted(maps.Keys(refs)) {
		if tag, ok := strings.CutPrefix(full, tagPrefix); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

// listRefs returns the repository's branches and tags, and asks a remote only once. The caller holds the lock.
func (r *repository) listRefs(ctx context.Context) (refList, error) {
	if r.refs != nil {
		return r.refs, nil
	}

	var listing []byte
	var err error
	if r.remote {
		listing, err = r.runOnline(ctx, "", "ls-remote", "--heads", "--tags", "origin")
	} else {
		const likeLsRemote = "--format=%(objectname) %(refname)%0a%(*objectname) %(refname)^{}"
		listing, err = r.runOffline(ctx, "for-each-ref", likeLsRemote, branchPrefix, tagPrefix)
	}
	if err != nil {
		return nil, err
	}

	// An annotated tag is listed twice. The second line, whose name ends in ^{}, has its commit.
	r.refs = refList{}
	for line := range strings.Lines(string(listing)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			r.refs[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return r.refs, nil
}

// chooseRef returns what to ask git for. It completes the spec with what only the repository's refs can tell.
func (r *repository) chooseRef(ctx context.Context, spec *Spec) (string, error) {
	if spec.Commit != "" {
		return spec.Commit, nil
	}
	spec.Tag = ""
	if spec.refPath == "" && !IsRange(spec.Ref) && !strings.Contains(spec.Ref, "@") {
		return refOrHead(spec.Ref), nil
	}

	refs, err := r.listRefs(ctx)
	if err != nil {
		return "", err
	}
	if spec.refPath != "" {
		spec.splitRefPath(refs)
	} else if _, exists := refs.find(spec.Ref); !exists {
		spec.splitRefAndSkill()
	}
	if err := spec.Check(); err != nil {
		return "", err
	}

	if full, exists := refs.find(spec.Ref); exists {
		return full, nil
	}
	if !IsRange(spec.Ref) {
		return refOrHead(spec.Ref), nil
	}
	version, err := HighestVersion(refs.tags(), spec.seriesNames(), spec.Ref)
	spec.Tag = version.Tag
	return tagPrefix + version.Tag, err
}

func refOrHead(ref string) string {
	if ref == "" {
		return "HEAD"
	}
	return ref
}

// splitRefPath splits a web page's "ref/path" into the spec's Ref and Path. A ref may contain
// slashes, so the longest branch or tag that fits is taken.
func (s *Spec) splitRefPath(refs refList) {
	segments := strings.Split(s.refPath, "/")
	length := 1
	if isFullRef(s.refPath) {
		length = 3 // refs/heads/NAME
	}
	for longer := len(segments); longer > length; longer-- {
		if _, exists := refs.find(strings.Join(segments[:longer], "/")); exists {
			length = longer
			break
		}
	}

	s.Ref = strings.Join(segments[:length], "/")
	s.Path = strings.Join(segments[length:], "/")
	s.refPath = ""
	if full, _ := refs.find(ShortRef(s.Ref)); full == s.Ref {
		s.Ref = ShortRef(s.Ref)
	}
}

// splitRefAndSkill reads a ref that the repository lacks as REF@SKILL, which the npm program skills takes.
func (s *Spec) splitRefAndSkill() {
	at := strings.LastIndex(s.Ref, "@")
	if at < 0 || !skillAfterAt().MatchString(s.Ref[at+1:]) {
		return
	}
	s.Only = s.Ref[at+1:]
	s.Ref = s.Ref[:at]
	*s = s.For(s.Only)
}

func isFullRef(ref string) bool { return ShortRef(ref) != ref }

// ShortRef returns the name of a branch or a tag without refs/heads/ or refs/tags/.
func ShortRef(ref string) string {
	if branch, ok := strings.CutPrefix(ref, branchPrefix); ok {
		return branch
	}
	return strings.TrimPrefix(ref, tagPrefix)
}

// Tags returns the tags of the repository that a source was fetched from, and none for any other source.
func (s *Source) Tags(ctx context.Context) ([]string, error) {
	if s.repository == nil {
		return nil, nil
	}
	unlock, err := s.repository.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	refs, err := s.repository.listRefs(ctx)
	if err != nil {
		return nil, fetchFailure(ctx, s.Spec, err)
	}
	return refs.tags(), nil
}
