package tree

import (
	"context"
	"errors"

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
type ConflictError struct{ Paths []string }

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
// place, the preferred side wins. With [Neither], the result is then a [*ConflictError].
func Merge(ctx context.Context, base, ours, theirs *Tree, prefer Side) (*Tree, error) {
	var files []File
	var conflicts []string
	for _, name := range filePaths(base, ours, theirs) {
		v := versions{base: base.file(name), ours: ours.file(name), theirs: theirs.file(name)}
		merged, err := v.merge(ctx, prefer)
		switch {
		case errors.Is(err, errConflict):
			conflicts = append(conflicts, name)
		case err != nil:
			return nil, err
		case merged != nil:
			files = append(files, v.withMergedMode(*merged))
		}
	}
	if len(conflicts) > 0 {
		return nil, &ConflictError{Paths: conflicts}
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
