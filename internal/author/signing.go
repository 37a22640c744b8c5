package author

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Signed is a skill's signature, which is ready to be written.
type Signed struct {
	Name   string           `json:"name"`
	Path   string           `json:"path"` // of the signature
	Signer signature.Signer `json:"signer"`
	// LeftBehind are not shipped with the skill, and so are not signed.
	LeftBehind []private.Omission `json:"leftBehind,omitempty"`

	old, content []byte
}

// Sign signs the files that are shipped with a skill. It writes nothing.
func (t Target) Sign(key *signature.Key, limits skill.Limits) (*Signed, error) {
	if _, err := t.Open(); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(t.Path)
	if err != nil {
		return nil, err
	}
	dir = disk.RealPath(dir)
	if !disk.IsDir(dir) {
		return nil, fault.Hintf(fault.Invalidf("a loose file has no place for a signature"),
			"move it into a folder, as %s", layout.Entry)
	}

	files, omitted, err := tree.ReadShared(dir, limits)
	if err != nil {
		return nil, err
	}
	if err := checkSignable(files, omitted, key); err != nil {
		return nil, err
	}
	content, err := key.Sign(filepath.Base(dir), files)
	if err != nil {
		return nil, err
	}

	old, _ := files.Find(signature.FileName) // there need be none
	return &Signed{
		Name:       t.Name,
		Path:       filepath.Join(t.Path, signature.FileName),
		Signer:     key.Signer(),
		LeftBehind: omitted,
		old:        old.Content,
		content:    content,
	}, nil
}

func checkSignable(files *tree.Tree, omitted []private.Omission, key *signature.Key) error {
	if old, isThere := files.Find(signature.FileName); isThere && !old.Mode.IsRegular() {
		return fault.Invalidf("its %s is no regular file; remove that", signature.FileName)
	}
	if slices.ContainsFunc(omitted, func(o private.Omission) bool { return o.Path == signature.FileName }) {
		return fault.Invalidf("git ignores its %s, which so would not be shipped; change that rule", signature.FileName)
	}
	for _, file := range files.Files {
		if key.IsIn(file.Content) {
			return fault.Invalidf("%s is the private key, and would be shipped; move it out of the skill",
				text.Line(file.Path))
		}
	}
	return files.CheckPortable()
}

// Write stores the signature in its skill's folder.
func (s *Signed) Write() error {
	if err := disk.Replace(s.Path, s.old, s.content, 0o644); err != nil {
		return fmt.Errorf("cannot sign %s: %w", s.Name, err)
	}
	return nil
}

// IsOtherText reports whether the target is a loose file in a collection that has no header, and so is no skill.
func (t Target) IsOtherText() bool {
	if !t.stray {
		return false
	}
	opened, err := t.Open()
	return err == nil && opened.Header() == nil
}
