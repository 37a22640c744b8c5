package stack

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/teamreview"
	"github.com/knack/knack/internal/format/tree"
)

// Team returns the project around the working folder, whose reviews count only for the skills in it.
func (f *Folders) Team() teamreview.Project { return teamreview.Project{Home: f.Home, Root: f.Root()} }

// projectTrust returns the trust of one of the project's folders of skills.
func (c *Catalogs) projectTrust(dir string) *FolderTrust {
	return &FolderTrust{catalogs: c, dir: dir, team: c.opts.Folders.Team()}
}

// withReviews adds a team's reviews to some grants, which may be nil.
func withReviews(grants catalog.Grants, reviews []teamreview.Review) catalog.Grants {
	for _, review := range reviews {
		key := catalog.GrantKey{Name: review.Name}
		if grants == nil {
			grants = catalog.Grants{}
		}
		if grants[key] == nil {
			grants[key] = map[string]catalog.Trust{}
		}
		if digest := review.Digest.String(); grants[key][digest] == "" {
			grants[key][digest] = catalog.Reviewed
		}
	}
	return grants
}

// IsAccepted reports whether dangerous files may be read in one of the project's folders, under any of some names.
// The folder need not be one that is read from the working folder.
func (c *Catalogs) IsAccepted(ctx context.Context, dir string, files *tree.Tree, names ...string) bool {
	grants := c.projectTrust(dir).Snapshot(ctx).Grants
	if grants.For("", names...)[files.Digest().String()] == catalog.Reviewed {
		return true
	}
	return c.isWaived(ctx, files.ID()) || c.isWaived(ctx, files.Revision().String())
}
