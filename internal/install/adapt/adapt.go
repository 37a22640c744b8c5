// Package adapt makes the changes to a source's files that an install needs, such as another name, and
// spells each out as an [origin.Adaptation]. Deciding on a change may take guesses. Making it again, with
// [Replay], takes none.
package adapt

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// maxAdaptations bounds the work that a lock, which anyone may have written, can ask for.
const maxAdaptations = 32

// A Draft is a skill on its way from a source to a shelf.
type Draft struct {
	Source      *tree.Tree // the source's own files
	Files       *tree.Tree // after Adaptations
	Adaptations []origin.Adaptation

	limits skill.Limits
}

// NewDraft returns a draft with no change yet.
func NewDraft(source *tree.Tree, limits skill.Limits) *Draft {
	return &Draft{Source: source, Files: source, limits: limits}
}

// Describe writes into a record what the files are, and how they were made.
func (d *Draft) Describe(record *origin.Record) {
	record.Digest = d.Files.Digest().String()
	record.Revision = d.Files.Revision().String()
	record.Adaptations = d.Adaptations
	record.SourceRevision = ""
	if len(d.Adaptations) > 0 {
		record.SourceRevision = d.Source.Revision().String()
	}
}

// Rewrite gives some files, by path, a new content, and creates those that are not there.
// It records nothing if they have that content already.
func (d *Draft) Rewrite(purpose origin.Purpose, contents map[string][]byte) error {
	adaptation := origin.Adaptation{For: purpose}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		old, _ := d.Files.Find(name) // a new file is empty
		if bytes.Equal(old.Content, contents[name]) {
			continue
		}

		edit := editBetween(name, old.Content, contents[name])
		if !utf8.ValidString(edit.Old) || !utf8.ValidString(edit.New) {
			return fault.Invalidf("%s is not UTF-8 text, so knack cannot record a change to it", name)
		}
		adaptation.Edits = append(adaptation.Edits, edit)
	}
	return d.apply(adaptation, nil)
}

// editBetween returns the shortest single edit that makes one content of another, in whole characters.
func editBetween(file string, before, after []byte) origin.Edit {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start > 0 && start < len(before) && !utf8.RuneStart(before[start]) {
		start--
	}
	before = before[start:]
	after = after[start:]

	kept := 0
	for kept < min(len(before), len(after)) && before[len(before)-1-kept] == after[len(after)-1-kept] {
		kept++
	}
	for kept > 0 && !utf8.RuneStart(before[len(before)-kept]) {
		kept--
	}
	return origin.Edit{
		File: file,
		At:   []int{start},
		Old:  string(before[:len(before)-kept]),
		New:  string(after[:len(after)-kept]),
	}
}

// A Reader reads files by their paths from a source's root, and returns them in the same order.
type Reader func(ctx context.Context, paths []string) ([]tree.File, error)

// Replay makes recorded adaptations again. The caller compares the result with the record's revision.
func (d *Draft) Replay(ctx context.Context, adaptations []origin.Adaptation, read Reader) error {
	if len(adaptations) > maxAdaptations {
		return fault.Invalidf("it has more than %d recorded changes", maxAdaptations)
	}

	for _, adaptation := range adaptations {
		copies, err := readCopies(ctx, adaptation, read)
		if err != nil {
			return err
		}
		if err := d.apply(adaptation, copies); err != nil {
			return err
		}
	}
	return nil
}

// readCopies returns the files that an adaptation brings in, under their paths in the skill.
func readCopies(ctx context.Context, adaptation origin.Adaptation, read Reader) ([]tree.File, error) {
	if len(adaptation.Copies) == 0 {
		return nil, nil
	}

	names := slices.Sorted(maps.Keys(adaptation.Copies))
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = adaptation.Copies[name]
	}
	copies, err := read(ctx, paths)
	if err != nil {
		return nil, err
	}
	for i := range copies {
		copies[i].Path = names[i]
	}
	return copies, nil
}

// apply is the only way in which a draft's files change, so that an install and a restore cannot differ.
func (d *Draft) apply(adaptation origin.Adaptation, copies []tree.File) error {
	if len(adaptation.Edits)+len(copies) == 0 {
		return nil
	}

	edits := map[string][]origin.Edit{}
	for _, edit := range adaptation.Edits {
		edits[edit.File] = append(edits[edit.File], edit)
	}
	files := slices.Concat(d.Files.Files, copies)
	for name := range edits {
		_, isOwn := d.Files.Find(name)
		_, isCopy := adaptation.Copies[name]
		if !isOwn && !isCopy {
			files = append(files, tree.Plain(name, nil, false))
		}
	}

	budget := tree.Budget{Limits: d.limits}
	for i, file := range files {
		if err := budget.Spend(sizeAfter(file.Content, edits[file.Path])); err != nil {
			return err
		}
		content, err := edited(file.Content, edits[file.Path])
		if err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		files[i].Content = content
	}

	adapted, err := newTree(files)
	if err != nil {
		return err
	}
	d.Files = adapted
	d.Adaptations = append(d.Adaptations, adaptation)
	return nil
}

// newTree refuses the paths that no source could have given.
func newTree(files []tree.File) (*tree.Tree, error) {
	for _, file := range files {
		if file.Path == "." || slices.ContainsFunc(strings.Split(file.Path, "/"), layout.IsLitter) {
			return nil, fault.Invalidf("%q cannot be one of a skill's files", file.Path)
		}
	}
	made, err := tree.New(files)
	if err != nil {
		return nil, err
	}
	return made, made.CheckPortable()
}

// sizeAfter returns the most that a content can measure after some edits.
func sizeAfter(content []byte, edits []origin.Edit) int64 {
	size := int64(len(content))
	for _, edit := range edits {
		size += int64(len(edit.At)) * int64(len(edit.New))
	}
	return size
}

var errMisfit = fault.Invalidf("a recorded change does not fit the file")

// edited returns a content with one file's edits made.
func edited(content []byte, edits []origin.Edit) ([]byte, error) {
	if len(edits) == 0 {
		return content, nil
	}

	type place struct {
		at   int
		edit *origin.Edit
	}
	var places []place
	for i := range edits {
		for _, at := range edits[i].At {
			places = append(places, place{at: at, edit: &edits[i]})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.at, b.at) })

	var result []byte
	done := 0
	for _, p := range places {
		if p.at < done || p.at > len(content) || !bytes.HasPrefix(content[p.at:], []byte(p.edit.Old)) {
			return nil, errMisfit
		}
		result = append(result, content[done:p.at]...)
		result = append(result, p.edit.New...)
		done = p.at + len(p.edit.Old)
	}
	return append(result, content[done:]...), nil
}
