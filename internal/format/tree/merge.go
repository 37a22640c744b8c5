package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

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
		content, err := mergeLines(ctx, v.base.Content, v.ours.Content, v.theirs.Content, prefer)
		if err != nil {
			return nil, err
		}
		return &File{Path: v.ours.Path, Mode: v.ours.Mode, Content: content}, nil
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

// mergeLines merges three versions of a text with git merge-file.
func mergeLines(ctx context.Context, base, ours, theirs []byte, prefer Side) ([]byte, error) {
	// An editor that saved with other line ends has not edited every line.
	crlf, lf := []byte("\r\n"), []byte("\n")
	oursIsCRLF := bytes.Count(ours, crlf) == bytes.Count(ours, lf)
	if oursIsCRLF && !bytes.Contains(base, crlf) && !bytes.Contains(theirs, crlf) {
		base = bytes.ReplaceAll(base, lf, crlf)
		theirs = bytes.ReplaceAll(theirs, lf, crlf)
	}

	dir, err := os.MkdirTemp("", "knack-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	for name, content := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}

	args := []string{"merge-file", "--stdout", "--quiet"}
	if prefer != Neither {
		args = append(args, "--"+string(prefer))
	}
	args = append(args, "ours", "base", "theirs")
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir

	merged, err := cmd.Output()
	// An exit code from 1 to 127 counts the conflicts.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return nil, errConflict
	}
	if err != nil {
		return nil, fmt.Errorf("merging your edits takes git: %w", err)
	}
	return merged, nil
}
