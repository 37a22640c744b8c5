package manifest

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/adapt"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

const mostNamedPaths = 8

// A Whole is a skill whose paths to the rest of its source still work once it is registered.
type Whole struct {
	Files *tree.Tree
	Trust catalog.Trust // "" unless it is a third party's
	Notes []string

	copied []string // the files that were copied in, from the source's root
}

// MendFolder mends the links of a skill that was read from a folder, so that it gets the files that applying the
// folder's repository would give it.
func (r Reader) MendFolder(ctx context.Context, id, dir string, plain Whole) (Whole, error) {
	dir, err := filepath.Abs(dir)
	if err != nil || !disk.IsDir(dir) {
		return plain, err
	}
	fetcher := *r.Fetcher
	fetcher.Policies = nil // the gate judges the skill by where it was installed from
	from, err := fetcher.Fetch(ctx, source.Spec{Kind: source.Path, Location: dir})
	if err != nil || from.At(".") == nil {
		return plain, err
	}
	return r.mendLinks(ctx, from, member{id: id, skill: from.At(".")}, nil, plain)
}

// mendLinks copies in the files that a skill links to, as install does. Members are those that are registered with it.
func (r Reader) mendLinks(
	ctx context.Context, from *source.Source, m member, members []member, plain Whole,
) (Whole, error) {
	around := from.Surroundings()
	isInstalled := IsFolder(from.Spec) && fleet.SourceOf(disk.Under(from.Spec.Location, m.skill.Path)).Location != ""
	if around == nil || m.keepsLinks || isInstalled { // the files around an installed skill are not its source's
		return plain, nil
	}

	var notes []string
	around = around.Reporting(func(err error) { notes = append(notes, "a path in it will not work; "+err.Error()) })
	siblings := &siblings{around: around, members: members}
	setting := adapt.Setting{
		Around: around,
		Folder: around.FromTop(m.skill.Path),
		Name:   m.id,
		Beside: func(folder, _ string) string { return siblings.idAt(ctx, folder) },
	}
	if m.skill.PluginRoot != "" {
		setting.PluginRoot = around.FromTop(m.skill.PluginRoot)
	}
	draft := adapt.NewDraft(plain.Files, r.Fetcher.Limits)
	unmended, err := draft.MendPaths(ctx, setting)
	if err != nil {
		return plain, fmt.Errorf("cannot bring the files that it links to: %w", err)
	}

	if _, isSigned := plain.Files.Find(signature.FileName); isSigned && draft.Files.ID() != plain.Files.ID() {
		plain.Notes = []string{m.id + ": its links will not work, since mending them would break its signature"}
		return plain, nil
	}

	whole := Whole{Files: draft.Files, Trust: plain.Trust}
	for _, adaptation := range draft.Adaptations {
		whole.copied = slices.AppendSeq(whole.copied, maps.Values(adaptation.Copies))
	}
	slices.Sort(whole.copied)
	slices.Sort(notes)
	for _, note := range slices.Concat(slices.Compact(notes), linkNotes(whole.copied, siblings.outside, unmended)) {
		whole.Notes = append(whole.Notes, m.id+": "+note)
	}
	whole.Trust, err = r.trustWithCopies(ctx, from.Spec.Location, whole)
	return whole, err
}

// siblings finds the IDs of the skills that a skill links to. Those are not copied, since a copy would escape
// their assignments and recalls.
type siblings struct {
	around  *source.Surroundings
	members []member
	outside []string // the names of those that are no members
}

// idAt returns the ID of the skill in a folder, or "" if the source offers none there.
func (s *siblings) idAt(ctx context.Context, folder string) string {
	for _, m := range s.members {
		if s.around.FromTop(m.skill.Path) == folder {
			return m.id
		}
	}
	_, found := s.around.SkillAt(ctx, folder)
	if found == nil {
		return ""
	}
	if !slices.Contains(s.outside, found.Name) {
		s.outside = append(s.outside, found.Name)
	}
	return found.Name
}

func linkNotes(copied, otherSkills []string, unmended adapt.Mended) []string {
	var notes []string
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, text.ShortList(names, mostNamedPaths)))
		}
	}
	note("copies in the linked %s", copied)
	note("its links to %s work only for agents that have those skills too", otherSkills)
	note("knack's limits keep it from following the links to %s", slices.Concat(unmended.TooLarge, unmended.NotFollowed))
	note("paths in %s cannot be mended, and may not work", slices.Concat(unmended.NeedPlugin, unmended.Computed))
	return notes
}

// trustWithCopies keeps copies from gaining trust: no review has covered them, and a third party's stay that.
func (r Reader) trustWithCopies(ctx context.Context, root string, whole Whole) (catalog.Trust, error) {
	if len(whole.copied) > 0 && whole.Trust != "" {
		return catalog.Community, nil
	}

	seen := map[string]bool{".": true}
	for _, name := range whole.copied {
		for folder := path.Dir(name); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			dir := filepath.Join(root, filepath.FromSlash(folder))
			if !disk.Exists(filepath.Join(dir, layout.Entry)) {
				continue
			}
			trust, err := r.TrustOf(ctx, dir)
			if err != nil || trust != "" {
				return catalog.Community, err
			}
		}
	}
	return whole.Trust, nil
}
