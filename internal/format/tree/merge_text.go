package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// Texts are the three versions of a text that a merge starts from.
type Texts struct {
	Base, Ours, Theirs []byte
}

// A MergedText is the result of [MergeText].
type MergedText struct {
	Text []byte
	// Conflicts says that both sides changed the same place. Text then has both sides' lines
	// there, between git's markers, labelled "mine" and "theirs".
	Conflicts bool
}

// conflictMarker matches the lines with which MergeText opens and closes a conflict. It includes their labels,
// since a skill about git may well show markers of its own.
var conflictMarker = regexp.MustCompile(`(?m)^(<{7} mine|>{7} theirs)\r?$`)

// HasConflictMarkers reports whether a text still has a conflict that [MergeText] marked.
func HasConflictMarkers(text []byte) bool { return conflictMarker.Match(text) }

// MergeText merges three versions of a text with git merge-file. Where both sides changed the
// same place, the preferred side wins. With [Neither], such places are marked.
func MergeText(ctx context.Context, texts Texts, prefer Side) (MergedText, error) {
	dir, err := os.MkdirTemp("", "knack-merge-")
	if err != nil {
		return MergedText{}, err
	}
	defer os.RemoveAll(dir)

	// git labels the markers with the files' names.
	texts = texts.withOurLineEnds()
	for name, content := range map[string][]byte{"mine": texts.Ours, "base": texts.Base, "theirs": texts.Theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return MergedText{}, err
		}
	}

	args := []string{"-c", "merge.conflictStyle=merge", "merge-file", "--stdout", "--quiet"}
	if prefer != Neither {
		args = append(args, "--"+string(prefer))
	}
	args = append(args, "mine", "base", "theirs")
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir

	merged, err := cmd.Output()
	// An exit code from 1 to 127 counts the conflicts.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return MergedText{Text: merged, Conflicts: true}, nil
	}
	if err != nil {
		return MergedText{}, fmt.Errorf("merging your edits takes git: %w", err)
	}
	return MergedText{Text: merged}, nil
}

// withOurLineEnds gives the other versions CRLF if only ours has it, since an editor that saved with
// other line ends has not edited every line.
func (t Texts) withOurLineEnds() Texts {
	crlf, lf := []byte("\r\n"), []byte("\n")
	oursIsCRLF := bytes.Count(t.Ours, crlf) == bytes.Count(t.Ours, lf)
	if oursIsCRLF && !bytes.Contains(t.Base, crlf) && !bytes.Contains(t.Theirs, crlf) {
		t.Base = bytes.ReplaceAll(t.Base, lf, crlf)
		t.Theirs = bytes.ReplaceAll(t.Theirs, lf, crlf)
	}
	return t
}
