package source

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A NewerVersion is a tag that an update does not reach, since it is beyond a range or a pin.
type NewerVersion struct {
	Tag string
	// Ref leads there: a range for a source that has a range, and the tag for one that is pinned.
	Ref string
}

// Newer returns the highest release beyond the source's range or pin, or nil. A source that follows a branch has
// none. name is the skill that is asked about, whose own tags count for a source that is pinned to a commit.
func (s *Source) Newer(ctx context.Context, name string) (*NewerVersion, error) {
	_, isVersion := ParseVersion(s.Spec.Ref)
	if s.repository == nil || !isVersion && s.Spec.Tag == "" && !looksLikeCommit(s.Spec.Ref) {
		return nil, nil
	}
	unlock, err := s.repository.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	version, err := s.repository.newerThan(ctx, s.Spec, name)
	if err != nil {
		return nil, fetchFailure(ctx, s.Spec, err)
	}
	if version == nil {
		return nil, nil
	}

	newer := &NewerVersion{Tag: version.Tag, Ref: version.Tag}
	_, isExact := ParseVersion(strings.TrimPrefix(s.Spec.Ref, "="))
	switch {
	case s.Spec.Tag == "":
	case isExact && strings.Count(s.Spec.Ref, ".") >= 2:
		newer.Ref = version.Number.String()
	case strings.HasPrefix(s.Spec.Ref, "~"):
		newer.Ref = "~" + version.Number.String()
	default:
		newer.Ref = "^" + version.Number.String()
	}
	return newer, nil
}

// newerThan returns the highest release that came after the commit that was fetched, or nil.
func (r *repository) newerThan(ctx context.Context, spec Spec, name string) (*Version, error) {
	refs, err := r.listRefs(ctx)
	if err != nil {
		return nil, err
	}
	full, isNamed := refs.find(spec.Ref)
	if spec.Tag != "" {
		full, isNamed = tagPrefix+spec.Tag, true
	}
	current, isVersion := ParseVersion(full)
	if isNamed && !isVersion {
		return nil, nil
	}

	names := []string{name}
	if isVersion {
		names = []string{current.Series}
	}
	highest, err := HighestVersion(refs.tags(), names, "*")
	if errors.Is(err, ErrNoVersion) || refs[tagPrefix+highest.Tag] == r.commit {
		return nil, nil
	}

	isNewer := isVersion && highest.Series == current.Series && highest.Number.GreaterThan(current.Number)
	if !isVersion {
		isNewer, err = r.leadsTo(ctx, refs[tagPrefix+highest.Tag])
	}
	if err != nil || !isNewer {
		return nil, err
	}
	return &highest, nil
}

// leadsTo reports whether the commit that was fetched is an ancestor of another.
func (r *repository) leadsTo(ctx context.Context, later string) (bool, error) {
	if !fullCommit().MatchString(later) {
		return false, nil
	}
	if err := r.needHistory(ctx); err != nil {
		return false, err
	}
	_, err := r.runOffline(ctx, "merge-base", "--is-ancestor", r.commit, later)
	if errors.Is(err, errGitSilent) {
		return false, nil
	}
	return err == nil, err
}

// needHistory fetches a remote's commits and folders, without their files, unless it has just done so.
func (r *repository) needHistory(ctx context.Context) error {
	if !r.remote || r.hasHistory {
		return nil
	}
	err := r.fetchAllHistory(ctx)
	r.hasHistory = err == nil
	return err
}

// A Change is a commit that changed a folder.
type Change struct {
	Commit string
	Tree   string // git's ID for the folder's content after the commit
}

// Changes returns the commits that led to a folder's present content, the latest first. A source that is no
// repository has none.
func (s *Source) Changes(ctx context.Context, folder string) ([]Change, error) {
	if s.repository == nil {
		return nil, nil
	}
	unlock, err := s.repository.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	changes, err := s.repository.changesTo(ctx, folder)
	if err != nil {
		return nil, fetchFailure(ctx, s.Spec, err)
	}
	return changes, nil
}

func (r *repository) changesTo(ctx context.Context, folder string) ([]Change, error) {
	if err := r.needHistory(ctx); err != nil {
		return nil, err
	}
	args := []string{"--literal-pathspecs", "rev-list", r.commit, "--"}
	if folder == "." {
		folder = ""
	}
	if folder != "" {
		args = append(args, folder)
	}
	listing, err := r.runOffline(ctx, args...)
	if err != nil {
		return nil, err
	}

	commits := strings.Fields(string(listing))
	var names strings.Builder
	for _, commit := range commits {
		names.WriteString(commit + ":" + folder + "\n")
	}
	lookUp := r.offlineCommand(ctx, names.String(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	objects, err := gitOutput(lookUp, &gitStderr{})
	if err != nil {
		return nil, err
	}

	var changes []Change
	lines := slices.Collect(strings.Lines(string(objects)))
	for i, line := range lines[:min(len(lines), len(commits))] {
		if tree, isFolder := strings.CutSuffix(line, " tree\n"); isFolder {
			changes = append(changes, Change{Commit: commits[i], Tree: tree})
		}
	}
	return changes, nil
}
