package console

import (
	"net/url"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
)

// An archivedRow is an archived skill on a page.
type archivedRow struct {
	curator.ArchivedSkill
	URL         string // of its page, which also needs its ID
	IsNameTaken bool   // by a skill in use, so that it cannot be restored
}

// A storedPage shows a skill in the archive or the commons.
type storedPage struct {
	*api.StoredSkill
	Query    string       // what the page's address needs before another parameter, such as "id=deploy-2&"
	Archived *archivedRow // nil in the commons
	Lines    []sourceLine
	Pager    pager
}

// FileLink returns the address of one of the skill's files, relative to the page.
func (p storedPage) FileLink(path string) string {
	return "?" + p.Query + "file=" + url.QueryEscape(path)
}

func (r *request) newStoredPage(stored *api.StoredSkill) storedPage {
	p := storedPage{StoredSkill: stored}
	if stored.File != nil {
		p.Lines, p.Pager = paginate(r, linesPerPage, sourceLines(*stored.File, nil))
	}
	return p
}

func (r *request) newArchivedRow(archived curator.ArchivedSkill, all []*curator.Skill) archivedRow {
	takesName := func(s *curator.Skill) bool { return s.Name == archived.Name && s.State != curator.Archived }
	return archivedRow{
		ArchivedSkill: archived,
		URL:           r.Base + "curator/archive/" + url.PathEscape(archived.Name),
		IsNameTaken:   slices.ContainsFunc(all, takesName),
	}
}

// archivedRows returns a page of the archive. All is every skill that the curator's status has.
func (r *request) archivedRows(all []*curator.Skill) ([]archivedRow, pager, error) {
	const param = "archive"
	in := api.ArchiveInput{ShelfInput: r.ownSkills(), Paging: r.paging(param, curatedPerPage)}
	archive, listed, err := api.ListArchive.CallPage(r.req.Context(), r.client(), in)
	if err != nil {
		return nil, pager{}, err
	}

	rows := make([]archivedRow, len(archive))
	for i, archived := range archive {
		rows[i] = r.newArchivedRow(archived, all)
	}
	return rows, r.pager(param, in.Paging, listed.Total), nil
}

func (r *request) archivedName() api.ArchivedName {
	return api.ArchivedName{NameInput: r.named(r.skillName()), ID: r.param("id")}
}

func showArchived(r *request) error {
	stored, err := call(r, api.GetArchived, api.ArchivedInput{ArchivedName: r.archivedName(), File: r.param("file")})
	if err != nil {
		return err
	}
	namesakes, err := call(r, api.ListArchive, api.ArchiveInput{ShelfInput: r.ownSkills(), Name: stored.Name})
	if err != nil {
		return err
	}
	status, err := call(r, api.GetCurator, r.ownSkills())
	if err != nil {
		return err
	}

	i := slices.IndexFunc(namesakes, func(s curator.ArchivedSkill) bool { return s.ID == r.param("id") })
	if i < 0 {
		return noSuchPage(r)
	}
	row := r.newArchivedRow(namesakes[i], status.Skills)

	p := r.newStoredPage(stored)
	p.Query = "id=" + url.QueryEscape(row.ID) + "&"
	p.Archived = &row
	return show(r, view{Template: "stored", Title: stored.Name + ", archived", Section: sectionCurator}, p)
}

func restoreSkill(r *request) (outcome, error) {
	// The archived skill's own page is about to be gone, or may be so already.
	next := r.Base + "curator"

	change, err := call(r, api.Restore, api.RestoreInput{ArchivedName: r.archivedName(), Version: r.field("version")})
	if err != nil {
		refused := r.refusal(withVersionDifferences(err))
		refused.To = next
		return refused, nil
	}
	return outcome{To: next, Notice: r.undoable(change.Name+" is restored.", change.History)}, nil
}
