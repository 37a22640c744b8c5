package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/knack/knack/skill"
)

// A Loaded is a skill just read from its shelf. Its Files and ReadFile leave out what is private.
type Loaded struct {
	*skill.Skill
	Listed  *Skill
	Missing Needs
	Trust   Trust // of the files as they are now

	remote  bool   // the agent is on another machine
	inside  string // the skill's folder in the agent's sandbox, or ""
	sharing func() (sharing, error)
}

// Load finds a skill and reads it afresh. If its files have turned dangerous since the view was made, the
// name means what it would in a new view.
func (v *View) Load(name string, who Audience) (*Loaded, error) {
	listed, err := v.Find(name, who)
	if err != nil {
		return nil, err
	}
	loaded, err := v.read(listed, who)
	if !isWithheld(err) {
		return loaded, err
	}

	fresh := v.successor()
	switch {
	case fresh != nil:
		return fresh.Load(name, who)
	case who == Model:
		return nil, &NotFoundError{Name: name}
	}
	return nil, err
}

func isWithheld(err error) bool {
	_, ok := errors.AsType[*WithheldError](err)
	return ok
}

// successor returns the catalog's view as it is now, or nil if there is no other than v.
func (v *View) successor() *View {
	fresh, err := v.catalog.View(context.Background())
	if err != nil || fresh == v {
		return nil
	}
	return fresh
}

func (v *View) read(listed *Skill, who Audience) (*Loaded, error) {
	s, err := listed.open()
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", listed.Name, err)
	}
	if s.UserOnly && who == Model { // it has become so since it was listed
		return nil, &NotFoundError{Name: listed.Name}
	}

	// After the reading, so that the scan is of text that is at least as new. The limits bound its time.
	err = listed.checkNow(context.Background())
	if err != nil {
		return nil, err
	}
	err = v.checkRecalls(listed, who)
	if err != nil {
		return nil, err
	}
	return &Loaded{
		Skill:   s,
		Listed:  listed,
		Missing: v.Checker().Missing(&s.Requires),
		Trust:   listed.trustOf(s),
		remote:  v.catalog.settings.Remote,
		inside:  v.Inside(listed),
		sharing: sync.OnceValues(func() (sharing, error) { return share(listed, s, v.Limits()) }),
	}, nil
}

// Inside returns a skill's folder in the agent's sandbox, or "" if it has none there.
func (v *View) Inside(s *Skill) string {
	if inside := v.catalog.settings.Inside; inside != nil {
		return inside(s)
	}
	return ""
}

// Reusable returns the skill that the model means by a name, if the text of one load can serve again:
// every agent on another machine gets the same text but for the folder, and a load has no effect but to
// be counted. Otherwise it returns nil.
func (v *View) Reusable(name string) *Skill {
	s := v.named(name)
	if s == nil || !v.catalog.settings.Remote || !s.visibleTo(Model) {
		return nil
	}

	isOnDisk := s.Tree == "" // so its files can change unseen
	needsOtherSkills := s.Requires != nil && len(s.Requires.Skills) > 0
	if isOnDisk || needsOtherSkills || s.Trust() == Community {
		return nil
	}
	return s
}

// Used records that a skill's procedure has gone to the model, or one of its
// scripts is run. Load does not, since listings and people read skills too.
func (v *View) Used(l *Loaded) {
	if usage := v.catalog.settings.Usage; usage != nil {
		usage.Record(l)
	}
}

// open reads the skill from its shelf. It fails if the skill is pinned to other content.
func (s *Skill) open() (*skill.Skill, error) {
	opened, err := s.Shelf.Open(s.Entry)
	if err != nil {
		return nil, err
	}
	if s.pin == nil {
		return opened, nil
	}

	err = opened.Pin(*s.pin)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Folder returns a real folder with the skill's files, or "" if there is none.
func (l *Loaded) Folder() string {
	if l.remote {
		return ""
	}
	shared, err := l.Shared()
	if err != nil {
		return ""
	}
	return l.Listed.Shelf.Folder(l.Listed.Entry, shared)
}
