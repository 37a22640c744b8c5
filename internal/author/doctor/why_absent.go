package doctor

import (
	"context"
	"fmt"
	"os"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// explainAbsence says why the catalog has no skill of the name.
func (q *inquiry) explainAbsence(ctx context.Context, miss *catalog.NotFoundError) {
	isRecalled := q.explainRecalled(Blocked)
	isWithheld := q.explainWithheld(Blocked)
	isUnreadable := q.explainUnreadable(Blocked)
	if isUnreadable && !q.catalog.Pinned() { // a broken link may be all that is left where the skill was
		q.explainElsewhere(ctx, skill.Slug(miss.Name))
	}
	if isRecalled || isWithheld || isUnreadable || q.explainArchived(ctx) {
		return
	}

	q.add("not found", Blocked, miss.Error(), "")
	if q.catalog.Pinned() {
		q.add("pinned", Info, "the agent has only the skills that its references pin",
			"write them again with: knack refs --json")
		return
	}

	slug := skill.Slug(miss.Name)
	if slug != "" {
		q.explainLayout(slug)
		q.explainElsewhere(ctx, slug)
	}
	for _, layer := range q.catalog.Layers() {
		dir := layer.Shelf.Path(".")
		if !q.Folders.IsIdlePackageDir(dir) {
			q.add("searched", Info, fmt.Sprintf("%s (%s)", dir, layer.Tier), "")
		}
	}
}

// explainArchived tells of each archived skill of the name, and reports whether there is one.
func (q *inquiry) explainArchived(ctx context.Context) bool {
	archived, _ := q.Catalogs.Archived(ctx, q.agent) // an archive that cannot be read leaves the skill "not found"

	found := false
	for _, s := range archived {
		if s.Name == skill.Slug(q.Name) {
			message := "it is archived at " + s.Location() + "; 'knack curator report' says why"
			q.add("archived", Blocked, message, "knack restore "+s.Name)
			found = true
		}
	}
	return found
}

// explainLayout looks for a folder of the name that is read, and does not count as a skill.
func (q *inquiry) explainLayout(slug string) {
	for _, outer := range q.view.Skills {
		folder := outer.Location()
		for _, path := range []string{disk.Under(folder, slug), disk.Under(folder, "skills", slug)} {
			_, err := os.Stat(disk.Under(path, layout.Entry))
			if err == nil {
				message := fmt.Sprintf("%s lies inside the skill %s, and so is part of it", path, outer.Name)
				q.add("layout", Blocked, message, "move it beside that skill")
			}
		}
	}

	for _, layer := range q.catalog.Layers() {
		path := layer.Shelf.Path(slug)
		if disk.IsDir(path) {
			q.add("layout", Blocked, fmt.Sprintf("%s has no %s", path, layout.Entry), "name its document "+layout.Entry)
		}
	}
}
