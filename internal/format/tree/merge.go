package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// A Side is which of two conflicting edits to keep.
type Side string

// The sides.
const (
	Neither Side = ""
	Ours    Side = "ours"
	Theirs  Side = "theirs"
)

// A ConflictError names the files that both sides changed in the same place.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return "your edits conflict with the new version in " + strings.Join(e.Paths, ", ")
}

// FaultKind implements [fault.Error].
func (e *ConflictError) FaultKind() fault.Kind { return fault.Conflict }

// Merge applies to ours what turned base into theirs.
func Merge(ctx context.Context, base, ours, theirs *Tree, prefer Side) (*Tree, error) {
	var files []File
	var conflicts []string
	for _, name := range paths(base, ours, theirs) {
		b, o, t := base.file(name), ours.file(name), theirs.file(name)
		merged, ok, err := mergeFile(ctx, b, o, t, prefer)
		switch {
		case err != nil:
			return nil, err
		case !ok:
			conflicts = append(conflicts, name)
		case merged != nil:
			files = append(files, withMode(*merged, b, o, t))
		}
	}
	if conflicts != nil {
		return nil, &ConflictError{conflicts}
	}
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

// withMode keeps our permissions, unless only they changed whether it is executable.
func withMode(f File, base, ours, theirs *File) File {
	if ours != nil && theirs != nil && f.Mode.IsRegular() && ours.Mode.IsRegular() {
		if f.Mode = ours.Mode; base != nil && theirs.Executable() != base.Executable() && theirs.Executable() != ours.Executable() {
			f.Mode = theirs.Mode
		}
	}
	return f
}

func mergeFile(ctx context.Context, base, ours, theirs *File, prefer Side) (merged *File, ok bool, err error) {
	switch {
	case sameContent(base, theirs), sameContent(ours, theirs):
		return ours, true, nil
	case sameContent(base, ours):
		return theirs, true, nil
	case !slices.ContainsFunc([]*File{base, ours, theirs}, func(f *File) bool { return f == nil || !f.Mode.IsRegular() || isBinary(f.Content) }):
		content, ok, err := mergeLines(ctx, base.Content, ours.Content, theirs.Content, prefer)
		return &File{ours.Path, ours.Mode, content}, ok, err
	case prefer == Ours:
		return ours, true, nil
	}
	return theirs, prefer == Theirs, nil
}

func mergeLines(ctx context.Context, base, ours, theirs []byte, prefer Side) (merged []byte, ok bool, err error) {
	// An editor that saved with other line ends has not edited every line.
	crlf, lf := []byte("\r\n"), []byte("\n")
	if bytes.Count(ours, crlf) == bytes.Count(ours, lf) && !bytes.Contains(base, crlf) && !bytes.Contains(theirs, crlf) {
		base, theirs = bytes.ReplaceAll(base, lf, crlf), bytes.ReplaceAll(theirs, lf, crlf)
	}
	dir, err := os.MkdirTemp("", "knack-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	if prefer != Neither {
		args = append(args, "--"+string(prefer))
	}
	for i, name := range []string{"ours", "base", "theirs"} {
		if args = append(args, name); err == nil {
			err = os.WriteFile(filepath.Join(dir, name), [][]byte{ours, base, theirs}[i], 0o600)
		}
	}
	if err != nil {
		return nil, false, err
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	merged, err = cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return nil, false, nil // the code counts the conflicts
	} else if err != nil {
		return nil, false, fmt.Errorf("merging your edits takes git: %w", err)
	}
	return merged, true, nil
}
