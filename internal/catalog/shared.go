package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/secret"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// authorsFolder returns the skill's folder on disk if the repository around it has a say in what is
// private, or else "". A project that ignores lib/ does not mean the lib/ of a skill that it installed.
func (s *Skill) authorsFolder() string {
	_, onDisk := s.Shelf.(*shelf.Folder)
	if !onDisk || s.IsThirdParty() {
		return ""
	}
	return s.Shelf.Path(s.Path)
}

// Selection tells the skill's private files from the rest. It is nil for a loose file, which has no others.
func (s *Skill) Selection() (*private.Selection, error) {
	return shelf.Select(s.Shelf, s.Entry, s.authorsFolder())
}

// SharedTree returns the skill as a folder less its private files, and lists those.
func (s *Skill) SharedTree() (*tree.Tree, []private.Omission, error) {
	files, err := s.Shelf.Tree(s.Entry)
	if err != nil {
		return nil, nil, err
	}
	return files.AsFolder().Shared(s.authorsFolder())
}

// A sharing is a loaded skill as a model may see it.
type sharing struct {
	skill     *skill.Skill
	selection *private.Selection // nil for a loose file
}

func share(listed *Skill, whole *skill.Skill, limits skill.Limits) (sharing, error) {
	selection, err := listed.Selection()
	if err != nil {
		return sharing{}, err
	}
	if selection == nil || len(selection.Omitted) == 0 {
		return sharing{skill: whole, selection: selection}, nil
	}

	shared, err := selection.Open(whole.Name, limits)
	if err != nil {
		return sharing{}, err
	}
	shared.Name = whole.Name
	return sharing{skill: shared, selection: selection}, nil
}

// Shared returns the skill as if its private files were not there.
func (l *Loaded) Shared() (*skill.Skill, error) {
	shared, err := l.sharing()
	return shared.skill, err
}

// Files lists the skill's files, less the private ones.
func (l *Loaded) Files() ([]skill.File, error) {
	shared, err := l.Shared()
	if err != nil {
		return nil, err
	}
	return shared.Files()
}

// ReadFile returns one of the skill's files. A private one is as absent as one that is not there.
func (l *Loaded) ReadFile(name string) ([]byte, error) {
	shared, err := l.sharing()
	if err != nil {
		return nil, err
	}

	content, err := shared.skill.ReadFile(name)
	if err == nil && l.Listed.pin != nil {
		return l.Skill.ReadFile(name) // the pin is on the whole skill
	}
	return content, err
}

// ErrHoldsCredential is a file that is kept from a model because it holds a real-looking credential.
var ErrHoldsCredential = fault.Forbiddenf("it holds what looks like a credential, so it is not shown to a model")

// ReadForModel is ReadFile for content that a model will see. The document itself is written for
// the model, and is never held back.
func (l *Loaded) ReadForModel(name string) ([]byte, error) {
	content, err := l.ReadFile(name)
	if err != nil || layout.IsEntry(path.Clean(name)) {
		return content, err
	}

	credentials := tree.CredentialsIn(content)
	if len(credentials) > 0 {
		return nil, fmt.Errorf("%s:%d: %w; the user can move it to an environment variable, or if it is public "+
			"put %s on its line", text.Line(name), credentials[0].Line, ErrHoldsCredential, secret.AllowMark)
	}
	return content, nil
}

// Guards reports whether a clean path is one of the skill's private files, or
// a .gitignore, by changing which a model could make one of those readable.
func (l *Loaded) Guards(name string) (bool, error) {
	shared, err := l.sharing()
	if err != nil {
		return false, fmt.Errorf("cannot read from %s: %w", l.Name, err)
	}
	if shared.selection == nil {
		return false, nil
	}

	isIgnored := func(o private.Omission) bool { return o.Reason == private.Ignored }
	isRules := strings.EqualFold(path.Base(name), ".gitignore")
	return shared.selection.Hides(name) || isRules && slices.ContainsFunc(shared.selection.Omitted, isIgnored), nil
}
