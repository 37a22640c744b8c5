package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text/fault"
)

// An ArchiveInput chooses some of a shelf's archived skills.
type ArchiveInput struct {
	ShelfInput
	Paging
	Name string `query:"name" doc:"Only the skills of this name."`
}

// ListArchive lists archived skills, with when and why each was archived.
var ListArchive = define(&Route[ArchiveInput, []curator.ArchivedSkill]{
	ID:      "list-archive",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/archive",
	Role:    Owner,
	Summary: "List the archived skills, the last to be archived first",
	Handle:  listArchive,
})

func listArchive(ctx context.Context, c *Call, in *ArchiveInput) ([]curator.ArchivedSkill, error) {
	cur, err := c.curator(ctx, in.Tier, true)
	if err != nil {
		return nil, err
	}
	archived, err := cur.ListArchived(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	return pageRanked(c, in.Paging, archived)
}

// An ArchivedName names an archived skill.
type ArchivedName struct {
	NameInput
	Tier string `query:"tier" enum:"private,commons" doc:"By default, the agent's archive, then that of the commons."`
	ID   string `query:"id" doc:"Chooses among namesakes. By default, the last to be archived."`
}

// An ArchivedInput names an archived skill, and one of its files.
type ArchivedInput struct {
	ArchivedName
	File string `query:"file" doc:"A file whose text to return as well."`
}

// GetArchived returns the text and the files of an archived skill.
var GetArchived = define(&Route[ArchivedInput, *StoredSkill]{
	ID:      "get-archived",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/archive/{name}",
	Role:    Owner,
	Summary: "Get an archived skill",
	Handle:  getArchived,
})

func getArchived(ctx context.Context, c *Call, in *ArchivedInput) (*StoredSkill, error) {
	cur, archived, err := c.findArchived(ctx, in.ArchivedName, true)
	if err != nil {
		return nil, err
	}
	return readStored(cur, archived, in.File)
}

// A RestoreInput names an archived skill, and the version of it that the caller has read.
type RestoreInput struct {
	ArchivedName
	Version string `query:"version" doc:"The skill's version, as it was read. Any other gets 409."`
}

// Restore brings back a skill that the curator archived.
var Restore = define(&Route[RestoreInput, *curator.Change]{
	ID:      "restore",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/archive/{name}/restore",
	Role:    Owner,
	Summary: "Restore an archived skill",
	Handle:  restore,
})

func restore(ctx context.Context, c *Call, in *RestoreInput) (*curator.Change, error) {
	cur, archived, err := c.findArchived(ctx, in.ArchivedName, false)
	if err != nil {
		return nil, err
	}
	return cur.Restore(ctx, archived, in.Version)
}

// findArchived returns an archived skill, with the curator of its shelf.
func (c *Call) findArchived(
	ctx context.Context, in ArchivedName, onlyReads bool,
) (*curator.Curator, *gate.Surveyed, error) {
	tiers := []string{in.Tier}
	if in.Tier == "" && c.Caller.Role == Admin {
		tiers = append(tiers, string(catalog.Commons))
	}

	for _, tier := range tiers {
		cur, err := c.curator(ctx, tier, onlyReads)
		if err != nil {
			return nil, nil, err
		}
		archived, err := cur.FindArchived(ctx, in.Name, in.ID)
		if err != nil || archived != nil {
			return cur, archived, err
		}
	}

	if in.ID != "" {
		const format = "the archive has no skill named %.80q with the ID %.80q; it may have been restored already"
		return nil, nil, Errorf(http.StatusNotFound, format, in.Name, in.ID)
	}
	return nil, nil, fault.Hintf(fault.NotFoundf("no skill named %.80q is archived", in.Name),
		"'knack curator archive' shows those that are, and 'knack history' those that were removed")
}
