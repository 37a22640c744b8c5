package skill

import (
	"bytes"
	"slices"
	"strings"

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

	// Parsing again leaves out what the policy file said, which is not part of the document.
	mended, err := parse(s.origin, s.raw)
	if err != nil {
		return nil
	}
	for _, edit := range mendingEdits() {
		mended = mended.tryEdit(edit)
	}

	if bytes.Equal(mended.raw, s.raw) {
		return nil
	}
	return mended.raw
}

// mendingEdits lists the changes to try, in order.
func mendingEdits() []func(*Skill) {
	edits := []func(*Skill){
		func(*Skill) {}, // only writes out what parsing has repaired already
		(*Skill).mendName,
		(*Skill).mendDescription,
	}
	for _, key := range specKeys {
		edits = append(edits, func(s *Skill) { s.mendKey(key) })
	}
	for _, key := range append([]string{"license", "compatibility"}, dialectTextKeys...) {
		edits = append(edits, func(s *Skill) { s.mendTextField(key) })
	}
	return append(edits, (*Skill).mendMetadata)
}

// tryEdit edits a copy of the skill and returns the result, or s itself if the edit does nothing or does harm.
func (s *Skill) tryEdit(edit func(*Skill)) *Skill {
	draft, err := parse(s.origin, s.raw)
	if err != nil {
		return s
	}

	before := draft.header.String()
	edit(draft)
	document := draft.header.String()

	// A clean file is not written out again, since that could still even out its line ends.
	if document == before && !draft.wasRepaired() {
		return s
	}
	if draft.header.BareCR() {
		document = text.Unix(document)
	}

	edited, err := parse(s.origin, []byte(document))
	if err != nil || !edited.keepsMeaningOf(s) {
		return s
	}
	return edited
}

// wasRepaired reports whether parsing forgave something that writing the document out again puts right.
func (s *Skill) wasRepaired() bool {
	hasByteOrderMark := text.HasUTF8Mark(s.raw) || text.IsUTF16(s.raw)
	return hasByteOrderMark || len(s.header.Flaws) > 0 || s.header.BareCR()
}

// keepsMeaningOf allows the description to gain an ending that a comment had cut off,
// and the body to gain a comment that stood before the header.
func (s *Skill) keepsMeaningOf(old *Skill) bool {
	return s.Name == old.Name &&
		s.UserOnly == old.UserOnly &&
		strings.HasPrefix(s.Description, old.Description) &&
		strings.HasSuffix(s.Body, old.Body) &&
		len(s.header.Root.Fields()) >= len(old.header.Root.Fields())
}

// mendName writes the name by which knack already knows the skill.
func (s *Skill) mendName() {
	name := s.header.Root.Get("name")
	if !name.IsString() || name.Text() != s.Name {
		s.header.Set("name", s.Name)
	}
}

// mendDescription quotes a description that a "#" cuts short. If the header has no
// description as a string, it writes the one that knack shows.
func (s *Skill) mendDescription() {
	field := s.header.Root.Field("description")
	switch {
	case lacksSpace(s.header.TrailingComment(field)):
		s.header.Set("description", s.header.Source(field))
	case s.Description != "" && (!field.Value.IsString() || isBlank(field.Value)):
		s.header.Set("description", s.Description)
	}
}

// mendKey gives a key the specification's spelling.
func (s *Skill) mendKey(key string) {
	if field := s.header.Root.Field(key); isMisspelled(field, key) {
		s.header.Rename(field, key)
	}
}

// mendMetadata quotes the numbers and booleans in metadata, which should be strings.
func (s *Skill) mendMetadata() {
	// Backwards, so that an edit moves no value that is still to come on its line.
	for _, field := range slices.Backward(s.header.Root.Get("metadata").Fields()) {
		if field.Value.IsScalar() && !field.Value.IsString() {
			s.header.Quote(field.Value)
		}
	}
}
