package curator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/skill"
)

// An ArchivedSkill has what tells a skill in the archive from its namesakes there.
type ArchivedSkill struct {
	ID          string    `json:"id" doc:"Its folder in the archive, which no namesake has."`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Version     string    `json:"version"`
	Archived    time.Time `json:"archived,omitzero" doc:"Absent if history does not say."`
	Reason      string    `json:"reason,omitempty"`
}

func archiveID(archived *gate.Surveyed) string {
	return strings.TrimPrefix(archived.At, shelf.Archive+"/")
}

// FindArchived returns the archived skill of a name that has an ID, or nil. For the ID "" it returns the last
// skill of that name to be archived, or else the archived skill in a folder of that name.
func (c *Curator) FindArchived(ctx context.Context, name, id string) (*gate.Surveyed, error) {
	const archived = true
	all, err := c.Gate.List(ctx, c.Shelf, archived)
	if err != nil {
		return nil, err
	}

	slug := skill.Slug(name)
	var last *gate.Surveyed
	for _, found := range all {
		isMeant := found.Name == slug && (id == "" || id == archiveID(found))
		if isMeant && (last == nil || generation(found) > generation(last)) {
			last = found
		}
	}
	if last != nil || id != "" {
		return last, nil
	}

	for _, found := range all {
		if found.Record == slug || found.At == name {
			return found, nil
		}
	}
	return nil, nil
}

// ListArchived returns the archived skills of a name, or for "" all, the last to be archived first.
func (c *Curator) ListArchived(ctx context.Context, name string) ([]ArchivedSkill, error) {
	const archived = true
	all, err := c.Gate.List(ctx, c.Shelf, archived)
	if err != nil {
		return nil, err
	}
	if name != "" {
		slug := skill.Slug(name)
		all = slices.DeleteFunc(all, func(found *gate.Surveyed) bool { return found.Name != slug })
	}
	listed := make([]ArchivedSkill, len(all))
	if len(all) == 0 {
		return listed, nil
	}

	arrivals, err := c.arrivals(ctx)
	if err != nil {
		return nil, err
	}
	reader := c.Gate.Reader(c.Shelf)
	for i, found := range all {
		stat, _ := reader.Stat(found.At, found.Record) // a skill that cannot be read is listed with no version
		came := arrivals[placed{path: found.At, tree: stat.Tree}]
		listed[i] = ArchivedSkill{
			ID:          archiveID(found),
			Name:        found.Name,
			Description: found.Entry.Description,
			Version:     stat.Tree,
			Archived:    came.time,
			Reason:      came.reason,
		}
	}

	slices.SortFunc(listed, func(a, b ArchivedSkill) int {
		return cmp.Or(b.Archived.Compare(a.Archived), strings.Compare(a.ID, b.ID))
	})
	return listed, nil
}

// placed is some files at a path.
type placed struct{ path, tree string }

// An arrival says when and why a skill came to a path.
type arrival struct {
	time   time.Time
	reason string
}

// arrivals returns the last arrival of each skill in the archive, as far as history and reports go back.
func (c *Curator) arrivals(ctx context.Context) (map[placed]arrival, error) {
	history, err := c.historySince(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	reports, err := c.reportsOf(ctx, c.Shelf.Location())
	if err != nil {
		return nil, err
	}

	// These stand in for the reasons of a report that is no longer kept.
	usualReasons := map[string]string{
		gate.CuratorRun.Name(): "it had gone unused, or was merged into another skill",
		gate.Curate.Name():     "it nearly duplicated another skill, or had long gone unused",
	}
	arrivals := map[placed]arrival{}
	for _, op := range history {
		for _, change := range op.Changes {
			if shelf.IsArchived(change.Path) && change.New.Tree != "" {
				at := placed{path: change.Path, tree: change.New.Tree}
				arrivals[at] = arrival{time: op.Time.UTC(), reason: usualReasons[op.Action]}
			}
		}
	}

	for _, report := range slices.Backward(reports) {
		for _, action := range report.Actions {
			if action.Action == Archive && action.Status == Done {
				at := placed{path: action.Path, tree: action.Tree}
				arrivals[at] = arrival{time: cmp.Or(arrivals[at].time, report.Time), reason: action.Reason}
			}
		}
	}
	return arrivals, nil
}
