package origin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// PatchDir is the folder beside the lock that holds NAME.patch for each patched skill. It is not "patches",
// since patch-package applies every file in that folder.
const PatchDir = "knack-patches"

// MaxPatchBytes bounds a patch file.
const MaxPatchBytes = 16 << 20

// A Patch says that a project's team has changed a skill, in the way that the skill's patch file spells out.
type Patch struct {
	// Digest is the SHA-256 of the patch file.
	Digest string `json:"digest" yaml:"digest"`
	// BaseDigest and BaseRevision are of the files that the patch applies to.
	BaseDigest   string `json:"baseDigest" yaml:"baseDigest"`
	BaseRevision string `json:"baseRevision" yaml:"baseRevision"`
}

func (p *Patch) isValid() bool {
	return isDigest(p.Digest) && isDigest(p.BaseDigest) && isDigest(p.BaseRevision)
}

// PatchDigest returns the digest of a patch file's content.
func PatchDigest(content []byte) string { return skill.Digest(sha256.Sum256(content)).String() }

// Match returns the patch that is on record, if a file's content is that patch. A checkout may have changed the
// file's line ends, and an editor may have put a byte order mark in front.
func (p *Patch) Match(content []byte) (patch []byte, ok bool) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if PatchDigest(content) == p.Digest {
		return content, true
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return content, PatchDigest(content) == p.Digest
}

// IsPatched reports whether a record, which may be nil, has a patch.
func (r *Record) IsPatched() bool { return r != nil && r.Patch != nil }

// Unpatched returns a record, which may be nil, as it would be without its patch.
func (r *Record) Unpatched() *Record {
	if !r.IsPatched() {
		return r
	}
	base := *r
	base.Digest = r.Patch.BaseDigest
	base.Revision = r.Patch.BaseRevision
	base.Patch = nil
	return &base
}

// PatchPath returns where a skill's patch lies. The name is a slug.
func PatchPath(lockFile, name string) string {
	return filepath.Join(filepath.Dir(lockFile), PatchDir, name+".patch")
}

// ReadPatch returns the content of a skill's patch file, or nil if there is none.
func ReadPatch(lockFile, name string) ([]byte, error) {
	path := PatchPath(lockFile, name)
	if err := refuseLinks(path); err != nil {
		return nil, err
	}

	content, err := disk.ReadFile(path, MaxPatchBytes)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	return content, nil
}

// WritePatch stores a skill's patch file durably, or removes it if the content is nil.
func WritePatch(lockFile, name, scratch string, content []byte) error {
	path := PatchPath(lockFile, name)
	if err := refuseLinks(path); err != nil {
		return err
	}
	if content != nil {
		return disk.WriteDurably(path, scratch, content, 0o644)
	}

	if err := removeRecordFile(path); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(path)) // it stays while it has other patches
	return nil
}

// refuseLinks keeps a cloned repository from having a file elsewhere read or written as a patch.
func refuseLinks(patchFile string) error {
	for _, path := range []string{filepath.Dir(patchFile), patchFile} {
		if _, err := os.Readlink(path); err == nil {
			return fault.Invalidf("%s is a link, which knack does not follow for a patch; "+
				"put what it leads to in its place", path)
		}
	}
	return nil
}
