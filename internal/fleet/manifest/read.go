package manifest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Reader reads sources on this machine, with its credentials.
type Reader struct {
	Fetcher *source.Fetcher
	WorkDir string
	// TrustOf returns the trust that the skill in a folder has here if it is a third party's, and otherwise "".
	TrustOf func(ctx context.Context, dir string) (catalog.Trust, error)
}

// Read returns what a source declares, and notes on what was passed over.
func (r Reader) Read(ctx context.Context, location string) (d fleet.Declaration, notes []string, err error) {
	from, beside, err := r.fetch(ctx, location)
	if err != nil {
		return d, nil, err
	}

	var f file
	folder := "."
	if beside != nil {
		folder = beside.Folder
		f, err = parse(beside.Content)
		if err != nil {
			return d, nil, err
		}
	}
	members, err := f.members(from, folder)
	if err != nil {
		return d, nil, err
	}

	spec := from.Spec
	d = fleet.Declaration{
		Source:      fleet.InstalledSource{Location: spec.Location, Path: spec.Path, Commit: spec.Commit},
		Fetched:     !IsFolder(from.Spec),
		Groups:      f.groups,
		Assignments: f.assignments,
	}
	var local *checkout
	if !d.Fetched {
		local = openCheckout(ctx, spec.Location)
	}
	if beside != nil {
		local.compare(beside.Content)
	}

	notes = leftOut(from, members)
	for _, m := range members {
		declared, more, err := r.declare(ctx, from, m, members, local)
		if err != nil {
			return d, nil, fmt.Errorf("%s: %w", m.skill.Path, err)
		}
		d.Skills = append(d.Skills, declared)
		notes = append(notes, more...)
		if omitted := m.skill.LeftBehind(); len(omitted) > 0 {
			notes = append(notes, m.id+": "+private.Describe(omitted))
		}
	}

	switch {
	case local == nil:
	case local.differs:
		note := fmt.Sprintf("the folder differs from commit %.12s, so history records no commit", local.commit)
		notes = append(notes, note)
	default:
		d.Source.Commit = local.commit
	}
	return d, notes, d.Check()
}

// IsFolder reports whether a source is a folder on this machine. Its skills are then the operator's own, unless a
// record says otherwise.
func IsFolder(spec source.Spec) bool { return spec.Kind == source.Path && disk.IsDir(spec.Location) }

func (r Reader) fetch(ctx context.Context, location string) (*source.Source, *source.Beside, error) {
	const misnamed = "fleet.yml"

	spec, err := source.Parse(location, r.WorkDir, r.Fetcher.Hub)
	if err != nil {
		return nil, nil, err
	}
	if spec.Kind == source.Path && path.Base(location) == FileName {
		return nil, nil, fault.Invalidf("give the folder that holds %s, and not the file", FileName)
	}
	fetcher := *r.Fetcher
	if IsFolder(spec) {
		fetcher.Policies = nil // the gate judges each skill in it by where that was installed from
	}

	from, beside, err := fetcher.FetchWith(ctx, spec, FileName, misnamed)
	if err != nil {
		return nil, nil, err
	}
	if beside != nil && beside.Name == misnamed {
		return nil, nil, fault.Invalidf("%s must be named %s", misnamed, FileName)
	}
	// Skills that could not be fetched would look as if they had been removed.
	return from, beside, from.SubmoduleFailure()
}

// A member is a skill of a source, with what fleet.yaml says of it.
type member struct {
	entry
	id    string
	skill *source.Skill
}

// members returns the skills that the file lists, and the others that the source offers. Folder holds the file.
func (f file) members(from *source.Source, folder string) ([]member, error) {
	var members []member
	for _, id := range slices.Sorted(maps.Keys(f.skills)) {
		m := member{entry: f.skills[id], id: id}
		if m.path != "" {
			m.skill = from.At(path.Join(folder, m.path))
		} else if i := slices.IndexFunc(from.All(), func(s *source.Skill) bool { return s.Name == id }); i >= 0 {
			m.skill = from.All()[i]
		}
		if m.skill == nil {
			return nil, fault.Invalidf("%s lists %s, but the source has no skill at %.200q; give its folder as path",
				FileName, id, cmp.Or(m.path, id))
		}
		members = append(members, m)
	}

	listed := slices.Clone(members)
	for _, offered := range from.Skills {
		if !isAmong(offered, listed) {
			members = append(members, member{id: offered.Name, skill: offered})
		}
	}
	return members, nil
}

// isAmong reports whether a skill is one of some members, or lies inside one.
func isAmong(s *source.Skill, members []member) bool {
	return slices.ContainsFunc(members, func(m member) bool {
		return s.Path == m.skill.Path || strings.HasPrefix(s.Path, m.skill.Path+"/")
	})
}

func leftOut(from *source.Source, members []member) []string {
	const mostNamed = 5

	var skipped []string
	for _, s := range from.LeftOut {
		if !isAmong(s, members) {
			skipped = append(skipped, s.Path+" ("+s.Why()+")")
		}
	}
	if len(skipped) == 0 {
		return slices.Clone(from.Warnings)
	}
	note := "left out " + text.ShortList(skipped, mostNamed) + "; to take one, list it under skills in " + FileName
	return append(slices.Clone(from.Warnings), note)
}

// Skill returns one skill of a source, to be registered under an ID, and notes on its links.
func (r Reader) Skill(
	ctx context.Context, from *source.Source, s *source.Skill, id string,
) (fleet.DeclaredSkill, []string, error) {
	return r.declare(ctx, from, member{id: id, skill: s}, nil, nil)
}

// declare packs one of some members, and compares its files with the checkout, which may be nil.
func (r Reader) declare(
	ctx context.Context, from *source.Source, m member, members []member, local *checkout,
) (declared fleet.DeclaredSkill, notes []string, err error) {
	declared = fleet.DeclaredSkill{ID: m.id, Metadata: m.metadata}
	loaded, err := m.skill.Load(ctx)
	if err != nil {
		return declared, nil, err
	}
	own, err := loaded.Plain(r.Fetcher.Limits)
	if err != nil {
		return declared, nil, err
	}

	trust := catalog.Community
	declared.Source = fleet.InstalledSource{Location: from.Spec.Location, Path: m.skill.Path, Commit: from.Spec.Commit}
	if IsFolder(from.Spec) {
		dir := disk.Under(from.Spec.Location, m.skill.Path)
		trust, err = r.TrustOf(ctx, dir)
		if err != nil {
			return declared, nil, err
		}
		declared.Source = fleet.SourceOf(dir)
	}

	whole, err := r.mendLinks(ctx, from, m, members, Whole{Files: own, Trust: cmp.Or(trust, m.trust)})
	if err != nil {
		return declared, nil, err
	}
	local.compareSkill(own, whole.copied)
	if err := whole.Files.CheckCredentials(); err != nil {
		return declared, nil, err
	}
	name, description, err := fleet.HeaderFields(whole.Files, r.Fetcher.Limits)
	if err != nil {
		return declared, nil, err
	}
	declared.Name = cmp.Or(m.name, name, m.id)
	declared.Description = cmp.Or(m.description, description)
	declared.Trust = whole.Trust
	declared.Archive, err = blob.Pack(whole.Files)
	return declared, whole.Notes, err
}
