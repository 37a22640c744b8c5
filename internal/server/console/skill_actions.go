package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

// skillState is what a skill's page shows of the files that its buttons act on.
func skillState(detail *api.Detail) state {
	const (
		longestDescription = 200
		mostFilesNamed     = 10
	)
	var paths []string
	for _, file := range detail.Files {
		paths = append(paths, file.Path)
	}

	return state{
		{Label: "Description", Value: text.Shorten(detail.Description, longestDescription)},
		{Label: "Procedure", Value: text.Count(len(strings.Fields(detail.Body)), "word")},
		{Label: "Files", Value: text.ShortList(paths, mostFilesNamed)},
		{Label: "Path", Value: detail.Path},
		{Label: "Version", Value: shortDigest(detail.Version)},
	}
}

// pinSkill refuses a pin that someone else has set meanwhile, since its Undo would remove theirs.
func pinSkill(r *request) (outcome, error) {
	detail, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err == nil && detail.Pinned {
		return outcome{}, changedMeanwhile(detail.Name, "not pinned", "pinned")
	}

	pinned, err := call(r, api.Pin, r.named(r.skillName()))
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{
		Text:   pinned.Name + " is pinned, so it comes first in the index, and the curator leaves it alone.",
		Button: "Undo",
		Action: r.SkillURL(pinned.Name) + "/unpin",
	}), nil
}

func unpinSkill(r *request) (outcome, error) {
	// A skill that is gone, or cannot be read, can still be unpinned.
	detail, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err == nil && !detail.Pinned {
		return outcome{}, changedMeanwhile(detail.Name, "pinned", "not pinned")
	}

	unpinned, err := call(r, api.Unpin, r.named(r.skillName()))
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{
		Text:   unpinned.Name + " is no longer pinned.",
		Button: "Undo",
		Action: r.SkillURL(unpinned.Name) + "/pin",
	}), nil
}

func deleteSkill(r *request) (outcome, error) {
	name := r.skillName()
	detail, err := call(r, api.GetDetail, r.named(name))
	if err != nil {
		return outcome{}, err
	}
	if err := r.expect(skillState(detail)); err != nil {
		return outcome{}, err
	}

	removed, err := call(r, api.RemoveSkill, api.VersionInput{NameInput: r.named(name), Version: r.field("version")})
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base, Notice: r.undoable(name+" is deleted.", removed.History)}, nil
}
