package tree

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Side is which of two conflicting edits to keep.
type Side string

// The sides, named as git names them.
const (
	Neither Side = ""
	Ours    Side = "ours"
	Theirs  Side = "theirs"
)

// A ConflictError names the files that both sides changed in the same place.
type ConflictError struct {
	Paths []string
	Files []Conflict // one for each path
}

func (e *ConflictError) Error() string {
	return "your edits conflict with the new version in " + text.ShortList(e.Paths, mostNamed)
}

// FaultKind implements [fault.Error].
func (e *ConflictError) FaultKind() fault.Kind { return fault.Conflict }

// mostNamed is how many files an error names before it counts the rest.
const mostNamed = 10

// errConflict says that one file cannot be merged.
var errConflict = errors.New("both sides changed the same place")

// Merge applies to ours what turned base into theirs. Where both sides changed the same
// place, the file's resolution decides, or else the preferred side wins. With [Neither],
// the result is then a [*ConflictError].
func Merge(ctx context.Context, base, ours, theirs *Tree, prefer Side, resolutions ...Resolution) (*Tree, error) {
	unused := map[string]Resolution{}
	for _, r := range resolutions {
		unused[r.Path] = r
	}

	var files []File
	var conflicts ConflictError
	for _, name := range filePaths(base, ours, theirs) {
		v := versions{base: base.file(name), ours: ours.file(name), theirs: theirs.file(name)}
		resolution, isResolved := unused[name]
		side := prefer
		if isResolved {
			side = Neither // to see that there is a conflict to resolve
		}
		merged, err := v.merge(ctx, side)
		if isResolved && errors.Is(err, errConflict) {
			delete(unused, name)
			merged, err = v.resolve(ctx, resolution)
		}

		switch {
		case errors.Is(err, errConflict):
			conflicts.Paths = append(conflicts.Paths, name)
			sides := Conflict{Path: name, Base: v.base, Ours: v.ours, Theirs: v.theirs}
			conflicts.Files = append(conflicts.Files, sides)
		case err != nil:
			return nil, err
		case merged != nil:
			files = append(files, v.withMergedMode(*merged))
		}
	}
	if len(unused) > 0 {
		paths := slices.Sorted(maps.Keys(unused))
		return nil, fault.Invalidf("there is no conflict to settle in %s", text.ShortList(paths, mostNamed))
	}
	if len(conflicts.Paths) > 0 {
		return nil, &conflicts
	}

	// Our empty folders, and those with an unusual mode, stay unless a new file takes their place.
	for _, f := range ours.Files {
		if f.Mode.IsDir() && theirs.file(f.Path) == nil {
			files = append(files, f)
		}
	}

	merged, err := New(files)
	if err != nil {
		return nil, fault.Conflictf("your files are in the way of the new version's: %w; rename yours", err)
	}
	return merged, nil
}

// versions are one path in each of a merge's trees. Each is nil where its tree has no such file.
type versions struct {
	base, ours, theirs *File
}

// merge returns the merged file, or nil if the file is to be deleted.
func (v versions) merge(ctx context.Context, prefer Side) (*File, error) {
	switch {
	case sameContent(v.base, v.theirs), sameContent(v.ours, v.theirs):
		return v.ours, nil
	case sameContent(v.base, v.ours):
		return v.theirs, nil
	case isText(v.base) && isText(v.ours) && isText(v.theirs):
		texts := Texts{Base: v.base.Content, Ours: v.ours.Content, Theirs: v.theirs.Content}
		merged, err := MergeText(ctx, texts, prefer)
		if err != nil {
			return nil, err
		}
		if merged.Conflicts {
			return nil, errConflict
		}
		return &File{Path: v.ours.Path, Mode: v.ours.Mode, Content: merged.Text}, nil
	case prefer == Ours:
		return v.ours, nil
	case prefer == Theirs:
		return v.theirs, nil
	}
	return nil, errConflict
}

func isText(f *File) bool {
	return f != nil && f.Mode.IsRegular() && !isBinary(f.Content)
}

// withMergedMode keeps our permissions, unless only their side changed whether the file is executable.
func (v versions) withMergedMode(merged File) File {
	if v.ours == nil || v.theirs == nil || !merged.Mode.IsRegular() || !v.ours.Mode.IsRegular() {
		return merged
	}

	merged.Mode = v.ours.Mode
	theyChangedIt := v.base != nil && v.theirs.Executable() != v.base.Executable()
	if theyChangedIt && v.theirs.Executable() != v.ours.Executable() {
		merged.Mode = v.theirs.Mode
	}
	return merged
}
