package gate

import (
	"context"

	"github.com/knack/knack/internal/catalog/teamreview"
	"github.com/knack/knack/skill"
)

// ReviewInProject records a review in the project's own files, and returns the file. It raises no trust by itself.
func (g *Gate) ReviewInProject(
	ctx context.Context, actor Actor, project teamreview.Project, name string, digest skill.Digest,
) (file string, err error) {
	err = requireAdmin(actor, "record a review in the project")
	if err != nil {
		return "", err
	}

	writer := g.audited(ctx, actor, "review-in-project", name+" at "+digest.String()+" in "+project.Root)
	err = writer.LogFileChange(ctx, func() error {
		file, err = teamreview.Add(project.Root, name, digest)
		return err
	})
	return file, err
}

// RevokeInProject deletes the project's reviews of a name.
func (g *Gate) RevokeInProject(ctx context.Context, actor Actor, project teamreview.Project, name string) error {
	err := requireAdmin(actor, "withdraw a review from the project")
	if err != nil {
		return err
	}
	writer := g.audited(ctx, actor, "revoke-in-project", name+" in "+project.Root)
	return writer.LogFileChange(ctx, func() error { return teamreview.Remove(project.Root, name) })
}

// SetProjectTrust says whether a project's reviews count like an admin's own.
func (g *Gate) SetProjectTrust(ctx context.Context, actor Actor, project teamreview.Project, trusted bool) error {
	err := requireAdmin(actor, "decide whether a project's reviews count")
	if err != nil {
		return err
	}
	if trusted {
		return g.audited(ctx, actor, "trust-project", project.Root).LogFileChange(ctx, project.Trust)
	}
	return g.audited(ctx, actor, "distrust-project", project.Root).LogFileChange(ctx, project.Distrust)
}
