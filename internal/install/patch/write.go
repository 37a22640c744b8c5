// Package patch writes the difference between two versions of a skill in git's diff format, and applies such a
// patch in either direction. It works on trees in memory, so a patch never reaches the disk by itself.
package patch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"fmt"
	"io/fs"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/knack/knack/internal/format/tree"
)

// The two modes that git has for a file.
const (
	plainMode      fs.FileMode = 0o100644
	executableMode fs.FileMode = 0o100755
)

const heading = "# Written by 'knack patch'. To change it, edit the skill's files and run that again.\n"

// ending keeps editors and hooks from stripping a blank line that belongs to the last file.
const ending = "# end\n"

// Write returns the patch that turns one folder of regular files into another.
func Write(from, to *tree.Tree) ([]byte, error) {
	patch := []byte(heading)
	for _, difference := range tree.Differences(from, to) {
		before, existed := from.Find(difference.Path)
		after, exists := to.Find(difference.Path)

		file := &gitdiff.File{IsNew: !existed, IsDelete: !exists}
		if existed {
			file.OldName = before.Path
			file.OldMode = modeOf(before)
		}
		if exists {
			file.NewName = after.Path
			file.NewMode = modeOf(after)
		}
		if file.OldMode == file.NewMode {
			file.NewMode = 0 // which leaves out the lines about modes
		}

		if err := addContent(file, before.Content, after.Content); err != nil {
			return nil, fmt.Errorf("compare the versions of %s: %w", difference.Path, err)
		}
		patch = append(patch, file.String()...)
	}
	return append(trimBlankContext(patch), ending...), nil
}

func modeOf(file tree.File) fs.FileMode {
	if file.Executable() {
		return executableMode
	}
	return plainMode
}

// addContent gives a file's part of a patch the change to its content.
func addContent(file *gitdiff.File, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		file.IsBinary = true
		file.BinaryFragment = literal(after)
		file.ReverseBinaryFragment = literal(before)
		file.OldOIDPrefix = objectID(before, file.IsNew)
		file.NewOIDPrefix = objectID(after, file.IsDelete)
		return nil
	}

	parsed, _, err := gitdiff.Parse(bytes.NewReader(diff.Diff("old", before, "new", after)))
	if err != nil {
		return err
	}
	file.TextFragments = parsed[0].TextFragments
	return nil
}

// literal returns a binary file's whole content, as git puts it in a patch.
func literal(content []byte) *gitdiff.BinaryFragment {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(content) // a buffer takes everything
	_ = w.Close()
	return &gitdiff.BinaryFragment{
		Method:  gitdiff.BinaryPatchLiteral,
		Size:    int64(len(content)),
		RawData: packed.Bytes(),
	}
}

// objectID returns git's name for some content, without which 'git apply' takes no binary patch.
func objectID(content []byte, isAbsent bool) string {
	var id [sha1.Size]byte
	if !isAbsent {
		id = sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))
	}
	return fmt.Sprintf("%x", id)
}

// trimBlankContext writes a blank line of context without its space, which editors and hooks would strip.
func trimBlankContext(patch []byte) []byte {
	var trimmed []byte
	for line := range bytes.Lines(patch) {
		if string(line) == " \n" {
			line = line[1:]
		}
		trimmed = append(trimmed, line...)
	}
	return trimmed
}
