package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

func (r *release) tag() string { return "v" + r.description.Version }

// carryOut writes the planned files, and commits and tags them, as far as the options say.
func (r *release) carryOut(ctx context.Context) (State, error) {
	if !r.options.NoTag {
		isCurrent, err := r.checkTaggable(ctx)
		switch {
		case isCurrent:
			return Current, nil
		case fault.KindOf(err) == fault.Conflict && r.options.DryRun:
			r.warnf("%v", err) // a dry run is also the check of work in progress
		case err != nil:
			return "", err
		}
	}
	if r.options.DryRun {
		return Planned, nil
	}

	if err := r.files.write(); err != nil {
		return "", err
	}
	if r.options.NoTag {
		return Written, nil
	}

	message := fmt.Sprintf("Publish %s %s", r.description.Name, r.description.Version)
	err := r.git.commit(ctx, r.files.paths(), message)
	if err == nil {
		err = r.git.tag(ctx, r.tag(), message)
	}
	if err != nil {
		return "", fmt.Errorf("%w; the files are written, so mend that and publish again", err)
	}
	return Published, nil
}

// checkTaggable fails if the tag would not hold the skills that were checked, or if it is taken by other content.
func (r *release) checkTaggable(ctx context.Context) (isCurrent bool, err error) {
	const mostNamed = 5

	written := r.files.paths()
	uncommitted := slices.DeleteFunc(slices.Clone(r.status.uncommitted), func(name string) bool {
		return !r.isInSkill(name) || slices.Contains(written, name)
	})
	if len(uncommitted) > 0 {
		return false, fault.Conflictf("the tag would lack your changes to %s; commit them first",
			text.ShortList(uncommitted, mostNamed))
	}
	if !slices.Contains(r.git.tags(ctx), r.tag()) {
		return false, nil
	}

	changed, err := r.git.changedSince(ctx, r.tag())
	if err != nil {
		return false, err
	}
	isPublished := func(name string) bool { return r.isInSkill(name) || slices.Contains(written, name) }
	lacksFiles := slices.ContainsFunc(r.status.uncommitted, isPublished)
	if r.files.changesAnything() || lacksFiles || slices.ContainsFunc(changed, isPublished) {
		return false, fault.Conflictf("the tag %s is taken by other content; give the next version with --version",
			r.tag())
	}
	return true, nil
}

func (r *release) isInSkill(name string) bool {
	return slices.ContainsFunc(r.report.Skills, func(c *Checked) bool { return isWithin(c.Path, name) })
}
