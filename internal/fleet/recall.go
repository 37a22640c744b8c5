package fleet

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// The words for the version of a skill that is registered now, and for the one that is being rolled out.
const (
	currentVersion = "current"
	rolloutVersion = "rollout"
)

const (
	longestReason = 500
	// shortestDigest is how many digits name a version. Fewer are the number of an entry of history.
	shortestDigest = 7
)

// A knownVersion is one content that a registered skill has, or has had.
type knownVersion struct {
	recall.Fingerprint
	archive string
	names   []string // the entries of history that left the skill so, and words such as currentVersion
}

// Recall takes a skill from every agent, or unless version is "" only that version. It returns the recall as
// it then holds, and the entry of history, which is 0 if all was so already.
func (f *Fleet) Recall(ctx context.Context, id, version, reason string) (*recall.Recall, int64, error) {
	if utf8.RuneCountInString(reason) > longestReason {
		return nil, 0, fault.Invalidf("the reason is longer than %d characters", longestReason)
	}
	versions, err := f.versionsOf(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	if len(versions) == 0 {
		return nil, 0, &UnknownError{ID: id}
	}

	r := recall.Recall{Skill: id, Reason: text.Fold(reason), Contents: []recall.Fingerprint{}}
	if version != "" {
		r.Version, err = digestNamed(id, versions, version)
		if err != nil {
			return nil, 0, err
		}
	}
	for _, v := range versions {
		switch {
		case v.Digest == "":
		case version == "" || v.Digest == r.Version:
			r.Cover(v.Fingerprint)
		case v.Whole != "" && !slices.Contains(r.Spared, v.Whole):
			r.Spared = append(r.Spared, v.Whole)
		}
	}

	history, err := f.Gate.Recall(ctx, f.Actor, r)
	if err != nil {
		return nil, 0, err
	}
	state, err := f.Registry.State(ctx)
	if err != nil {
		return nil, 0, err
	}
	for _, stored := range state.Recalls().OfSkill(id) {
		if stored.Version == r.Version {
			return stored, history, nil
		}
	}
	return nil, 0, fault.Conflictf("another admin has lifted the recall of %s meanwhile", id)
}

// LiftRecall ends the recall of one version of a skill, or for "" that of the whole skill.
// It returns the recall, or nil if there was none, and the entry of history.
func (f *Fleet) LiftRecall(ctx context.Context, id, version string) (*recall.Recall, int64, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, 0, err
	}
	standing := state.Recalls().OfSkill(id)
	if len(standing) == 0 && state.Row(registry.System, id) == nil {
		return nil, 0, &UnknownError{ID: id}
	}

	chosen, err := f.recallNamed(ctx, id, standing, version)
	if err != nil || chosen == nil {
		return nil, 0, err
	}
	history, err := f.Gate.LiftRecall(ctx, f.Actor, chosen)
	return chosen, history, err
}

// recallNamed chooses among a skill's recalls, of which that of the whole skill is first.
func (f *Fleet) recallNamed(
	ctx context.Context, id string, standing []*recall.Recall, version string,
) (*recall.Recall, error) {
	switch {
	case len(standing) == 0:
		return nil, nil
	case version == "" && standing[0].Version == "":
		return standing[0], nil
	case version == "": // a request that is sent twice must not go on to lift another recall
		partly := fault.Invalidf("%s is not recalled as a whole, so name the version", id)
		return nil, fault.Hintf(partly, "'knack fleet recalls %s' lists them; for example: %s",
			id, standing[0].LiftCommand())
	}

	versions, err := f.versionsOf(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, r := range standing { // history may have forgotten these
		for _, content := range r.Contents {
			versions = append(versions, knownVersion{Fingerprint: content})
		}
	}
	digest, err := digestNamed(id, versions, version)
	if err != nil {
		return nil, err
	}

	i := slices.IndexFunc(standing, func(r *recall.Recall) bool { return r.Version == digest })
	switch {
	case i >= 0:
		return standing[i], nil
	case standing[0].Version == "":
		whole := fault.Invalidf("the whole of %s is recalled, and that cannot be lifted for one version", id)
		return nil, fault.Hintf(whole, "recall the bad versions, and then run: %s", standing[0].LiftCommand())
	}
	return nil, nil
}

// versionsOf returns each content that a skill has had, as far as history goes back.
func (f *Fleet) versionsOf(ctx context.Context, id string) ([]knownVersion, error) {
	if CheckID(id) != nil {
		return nil, &UnknownError{ID: id}
	}
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	history, err := f.historyOf(ctx, id)
	if err != nil {
		return nil, err
	}
	rollouts, err := f.historyOf(ctx, store.RolloutPath(id))
	if err != nil {
		return nil, err
	}

	var versions []knownVersion
	add := func(archive, digest string, names ...string) {
		i := slices.IndexFunc(versions, func(v knownVersion) bool { return v.archive == archive })
		if i >= 0 {
			versions[i].names = append(versions[i].names, names...)
		} else if archive != "" {
			known := recall.Fingerprint{Digest: digest}
			versions = append(versions, knownVersion{Fingerprint: known, archive: archive, names: names})
		}
	}
	if row := state.Row(registry.System, id); row != nil {
		add(row.Tree, row.Entry.Digest, currentVersion)
	}
	if row := state.Rollout(id); row != nil {
		add(row.Tree, row.Entry.Digest, rolloutVersion)
	}
	for _, op := range slices.Concat(history, rollouts) {
		for _, change := range op.Changes {
			if change.Path == id || change.Path == store.RolloutPath(id) {
				add(change.New.Tree, "", strconv.FormatInt(op.ID, 10))
				add(change.Old.Tree, "")
			}
		}
	}

	for i := range versions {
		err := f.fingerprint(&versions[i])
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// fingerprint reads a version's archive. One that is lost, or is no skill, must not stand in a recall's way.
func (f *Fleet) fingerprint(v *knownVersion) error {
	files, err := f.Registry.Tree(v.archive)
	if errors.Is(err, blob.ErrLost) {
		return nil
	}
	if err != nil {
		return err
	}

	v.Digest = files.Digest().String()
	if read, err := recall.FingerprintOf(files, f.Gate.Limits()); err == nil {
		v.Fingerprint = read
	}
	return nil
}

// digestNamed returns the digest of the version that a word names: an entry of history, a word such as
// currentVersion, or the start of a digest or of an archive's ID.
func digestNamed(id string, versions []knownVersion, word string) (string, error) {
	const scheme = "sha256:"
	digits := strings.TrimPrefix(word, scheme)
	startsSo := func(sum string) bool {
		return len(digits) >= shortestDigest && strings.HasPrefix(strings.TrimPrefix(sum, scheme), digits)
	}

	var found []string
	for _, v := range versions {
		isNamed := slices.Contains(v.names, word) || startsSo(v.Digest) || startsSo(v.archive)
		if isNamed && v.Digest != "" && !slices.Contains(found, v.Digest) {
			found = append(found, v.Digest)
		}
	}

	switch len(found) {
	case 0:
		return "", fault.Hintf(fault.NotFoundf("%s has no version %.80q", id, word),
			"give %s, %s, an entry of 'knack history %s --files', or at least %d digits of a digest",
			currentVersion, rolloutVersion, id, shortestDigest)
	case 1:
		return found[0], nil
	}
	return "", fault.Invalidf("%.80q names %d versions of %s; give more digits", word, len(found), id)
}
