package skill

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// Mend returns the document with every finding mended that has just one sound
// remedy, by the smallest edit: other lines, comments and line ends stay as
// they are, and so does the body. It returns nil if there is nothing to mend,
// and for a document with a stray byte, which only its author can put right.
func (s *Skill) Mend() []byte {
	if s.stray != nil {
		return nil
	}
	// Without the policy file, which is not part of the document.
	mended, err := parse(s.origin, s.raw)
	if err != nil {
		return nil
	}
	for _, edit := range s.edits() {
		// Each edit gets a fresh copy, and is dropped if it does harm.
		draft, err := parse(s.origin, mended.raw)
		if err != nil {
			return nil
		}
		before := draft.header.String()
		edit(draft)
		document := draft.header.String()
		// Writing a clean file out again could still even out its line ends.
		marked := text.HasUTF8Mark(draft.raw) || text.IsUTF16(draft.raw)
		if document == before && !marked && len(draft.header.Flaws) == 0 && !draft.header.BareCR() {
			continue
		}
		if draft.header.BareCR() {
			document = text.Unix(document)
		}
		if next, err := parse(s.origin, []byte(document)); err == nil && next.keepsMeaningOf(mended) {
			mended = next
		}
	}
	if string(mended.raw) == string(s.raw) {
		return nil
	}
	return mended.raw
}

func (s *Skill) keepsMeaningOf(old *Skill) bool {
	return s.Name == old.Name && strings.HasPrefix(s.Description, old.Description) && s.UserOnly == old.UserOnly &&
		strings.HasSuffix(s.Body, old.Body) && len(s.header.Root.Fields()) >= len(old.header.Root.Fields())
}

// edits lists the changes to try. The first only writes out what parsing has
// repaired already.
func (s *Skill) edits() []func(*Skill) {
	edits := []func(*Skill){func(*Skill) {}, (*Skill).mendName, (*Skill).mendDescription}
	for _, key := range specKeys {
		edits = append(edits, func(s *Skill) {
			if f := s.header.Root.Field(key); f.Key.Exists() && f.Key.Text() != key {
				s.header.Rename(f, key)
			}
		})
	}
	return append(edits, (*Skill).mendTypes)
}

// mendName writes the name by which knack already knows the skill.
func (s *Skill) mendName() {
	if v := s.header.Root.Get("name"); !v.IsString() || v.Text() != s.Name {
		s.header.Set("name", s.Name)
	}
}

func (s *Skill) mendDescription() {
	f := s.header.Root.Field("description")
	switch cut := s.header.CutOff(f); {
	case isGlued(cut):
		s.header.Set("description", s.header.Source(f))
	case s.Description != "" && (!f.Value.IsString() || strings.TrimSpace(f.Value.Text()) == ""):
		s.header.Set("description", s.Description)
	}
}

// mendTypes quotes the numbers and booleans that should be strings.
func (s *Skill) mendTypes() {
	root := s.header.Root
	values := []yamldoc.Value{root.Get("license"), root.Get("compatibility")}
	for _, f := range root.Get("metadata").Fields() {
		values = append(values, f.Value)
	}
	// Backwards, so that an edit moves no value that is still to come on its line.
	for _, v := range slices.Backward(values) {
		if v.IsScalar() && !v.IsString() {
			s.header.Quote(v)
		}
	}
}
