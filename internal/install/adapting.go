package install

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/adapt"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

const (
	shownPaths = 8  // in one warning
	maxAlias   = 64 // as the specification has it for names
)

// Name returns the name that the pick is installed under.
func (p Pick) Name() string { return cmp.Or(p.As, p.Skill.Name) }

// CheckAlias refuses a name that a skill cannot be installed under.
func CheckAlias(name string) error {
	if name != "" && skill.Slug(name) == name && len(name) <= maxAlias {
		return nil
	}
	return fault.Invalidf("%.80q cannot be a skill's name; "+
		"use at most %d lower-case letters, digits and single hyphens", name, maxAlias)
}

// isInstalledAs reports whether the record under a pick's name is of that very skill.
func (d *openShelf) isInstalledAs(pick Pick, known *origin.Record) bool {
	if known == nil {
		return false
	}
	spec := d.specOf(known)
	if isSameFolder(spec, pick) {
		return true
	}
	if !d.isSameSource(known, pick) {
		return false
	}

	// Under its own name a skill may move within its source. Another name can be given to any skill there.
	if pick.As == "" && known.SourceName == "" {
		return true
	}
	knownPath := cmp.Or(known.Path, ".")
	hasMoved := pick.Skill.Name == cmp.Or(known.SourceName, pick.Name()) && pick.Source.At(knownPath) == nil
	return knownPath == pick.Skill.Path || hasMoved
}

// adapt makes a source's files into those that are installed, and says in the record how. Known is the record
// of the same skill as it is installed now, or nil.
func (m *Manager) adapt(
	ctx context.Context, d *openShelf, pick Pick, files *tree.Tree, known, record *origin.Record, o *Outcome,
) (*tree.Tree, error) {
	if pick.As != "" && pick.As != pick.Skill.Name {
		record.SourceName = pick.Skill.Name
	}
	record.Indirect = pick.indirect
	record.NoDeps = pick.NoDeps

	draft := m.repeat(ctx, d, pick, files, known)
	if draft != nil {
		record.Needs = known.Needs
		o.repeated = true
	} else {
		draft = adapt.NewDraft(files, m.Gate.Limits())
		if err := m.makeWhole(ctx, d, pick, draft, record, o); err != nil {
			return nil, err
		}
		if err := draft.KeepHidden(pick.Name()); err != nil {
			return nil, err
		}
		if record.SourceName != "" {
			if err := draft.Rename(pick.Name()); err != nil {
				return nil, err
			}
		}
	}

	draft.Describe(record)
	o.record = record
	o.describeAdaptations(record, known)
	return draft.Files, nil
}

// repeat returns a skill as it was installed, if an update finds its source to give the same files as then. So an
// update is never offered only because this knack would adapt the skill otherwise. It returns nil in any other case.
func (m *Manager) repeat(
	ctx context.Context, d *openShelf, pick Pick, files *tree.Tree, known *origin.Record,
) *adapt.Draft {
	if !pick.isUpdate || known == nil || pick.Source.Spec.Ref != known.Ref {
		return nil
	}
	if files.Revision().String() != cmp.Or(known.SourceRevision, known.Revision) {
		return nil
	}
	if slices.ContainsFunc(known.Needs, func(name string) bool { return !d.hasSkill(name) }) {
		return nil
	}

	draft, err := m.replay(ctx, pick, files, known)
	if err != nil || draft.Files.Revision().String() != known.Revision {
		return nil
	}
	return draft
}

// replay makes a record's adaptations to a source's files.
func (m *Manager) replay(ctx context.Context, pick Pick, files *tree.Tree, r *origin.Record) (*adapt.Draft, error) {
	read := func(ctx context.Context, paths []string) ([]tree.File, error) {
		return pick.Source.Surroundings().ReadFromRoot(ctx, paths)
	}
	draft := adapt.NewDraft(files, m.Gate.Limits())
	return draft, draft.Replay(ctx, r.Adaptations, read)
}

// makeWhole mends the paths that leave a skill, and finds the skills that it links to or requires.
func (m *Manager) makeWhole(
	ctx context.Context, d *openShelf, pick Pick, draft *adapt.Draft, record *origin.Record, o *Outcome,
) error {
	if pick.NoDeps {
		return nil
	}

	if around := pick.Source.Surroundings(); around != nil {
		around = around.Reporting(func(err error) {
			warning := "a path in it will not work; " + err.Error()
			if !slices.Contains(o.Warnings, warning) {
				o.Warnings = append(o.Warnings, warning)
			}
		})
		setting := adapt.Setting{
			Around:   around,
			Folder:   around.FromTop(pick.Skill.Path),
			Name:     pick.Name(),
			Indirect: pick.indirect,
			Beside:   m.newLinker(ctx, d, pick, o).beside,
		}
		if pick.Skill.PluginRoot != "" {
			setting.PluginRoot = around.FromTop(pick.Skill.PluginRoot)
		}
		mended, err := draft.MendPaths(ctx, setting)
		if err != nil {
			return fmt.Errorf("cannot bring the files that it links to: %w", err)
		}
		o.noteUnmended(mended)
	}

	for _, name := range m.requiredBy(draft, pick.Name()) {
		m.require(ctx, d, pick, name, o)
	}
	record.Needs = slices.Compact(slices.Sorted(slices.Values(
		slices.Concat(slices.Collect(maps.Keys(o.linksInto)), o.requires),
	)))
	return nil
}

// requiredBy returns the skills that a skill's header says that it requires.
func (m *Manager) requiredBy(draft *adapt.Draft, name string) []string {
	document, err := draft.Document()
	if err != nil || !bytes.Contains(document.Content, []byte("equires")) {
		return nil
	}
	parsed, err := skill.Parse(name, document.Content, skill.WithLimits(m.Gate.Limits()))
	if err != nil {
		return nil // the gate tells of a document that cannot be read
	}
	return parsed.Requires.Skills
}

func (o *Outcome) noteUnmended(mended adapt.Mended) {
	o.NotFollowed = slices.Concat(mended.TooLarge, mended.NotFollowed)
	if len(mended.TooLarge) > 0 {
		o.warnf("its links to %s will not work: knack copies at most %d files and %s into a skill, "+
			"and only what it can fetch",
			text.ShortList(mended.TooLarge, shownPaths), adapt.MaxCopies, text.Size(adapt.MaxCopyBytes))
	}
	if len(mended.NotFollowed) > 0 {
		o.warnf("further links were not followed, and will not work: %s",
			text.ShortList(mended.NotFollowed, shownPaths))
	}
	if len(mended.NeedPlugin) > 0 {
		o.warnf("CLAUDE_PLUGIN_ROOT is set only for a plugin, and is still used in %s",
			text.ShortList(mended.NeedPlugin, shownPaths))
	}
	if len(mended.Computed) > 0 {
		o.warnf("knack cannot mend a path that a script computes, so %s may not find files outside the skill",
			text.ShortList(mended.Computed, shownPaths))
	}
}

// describeAdaptations says what a record, which follows the known one, changes in the source's files.
func (o *Outcome) describeAdaptations(record, known *origin.Record) {
	o.SourceName = record.SourceName
	o.Needs = record.Needs
	o.Copied = copiedBy(record)
	o.copiesMore = known == nil && len(o.Copied) > 0

	for _, adaptation := range record.Adaptations {
		for _, edit := range adaptation.Edits {
			if adaptation.For == origin.ForPaths && adaptation.Copies[edit.File] == "" {
				o.Mended = append(o.Mended, edit.File)
			}
		}
	}
	slices.Sort(o.Mended)
	o.Mended = slices.Compact(o.Mended)
}

// copiedBy returns the paths in the source of the files that a record has copied into its skill.
func copiedBy(record *origin.Record) []string {
	var paths []string
	for _, adaptation := range record.Adaptations {
		paths = slices.AppendSeq(paths, maps.Values(adaptation.Copies))
	}
	slices.Sort(paths)
	return paths
}

func (o *Outcome) warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if !slices.Contains(o.Warnings, warning) {
		o.Warnings = append(o.Warnings, warning)
	}
}
