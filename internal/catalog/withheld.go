package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// Exposure says who can put text on a shelf without the user's choosing it.
type Exposure int

// The exposures.
const (
	// Owned is a shelf that only its user fills. Only third-party text that was brought by hand is scanned.
	Owned Exposure = iota
	// Cloned is a project's folder, which a clone or a pull fills. Every skill is scanned.
	Cloned
	// Sandboxed is a workspace, which a model writes. Every skill is scanned, is a third party's, and
	// ranks below all its namesakes until it is reviewed.
	Sandboxed
)

const (
	// smallShelf is the most scanned skills for which a listing checks the stamp of every file.
	smallShelf = 200
	// restampEvery is how often a long-lived process checks them.
	restampEvery = time.Second
)

func (l *Layer) isScreenedFolder() bool {
	return l.Screen != nil && l.Exposure != Sandboxed
}

// needsScan reports whether the skill has reached its shelf without anybody's looking at it.
func (s *Skill) needsScan() bool {
	if s.Screen == nil {
		return false
	}
	return s.Exposure != Owned || s.evidence != noEvidence && !s.evidence.wasInstalled()
}

// A screening is the skills of one layer that need a scan, in one view. The catalog's lock guards it.
type screening struct {
	layer   *Layer
	skills  []*Skill
	checked time.Time
	rulings map[*Skill]ruling // of the dangerous skills
}

// A ruling is what follows from a verdict of danger.
type ruling struct {
	finding  scan.Finding
	withheld bool // nobody has accepted this content
}

// screen withholds the dangerous ones of a layer's skills. It returns nil if none needs a scan.
func (l *Layer) screen(ctx context.Context, skills []*Skill, p layerState) (*screening, error) {
	if l.Screen == nil {
		return nil, nil
	}
	sc := &screening{layer: l}
	for _, s := range skills {
		if s.needsScan() {
			sc.skills = append(sc.skills, s)
		}
	}
	if len(sc.skills) == 0 {
		return nil, nil
	}

	err := sc.updateAll(ctx)
	if err != nil {
		return nil, err
	}
	l.Screen.noteCopies(sc.skills)
	l.Screen.forgetAllBut(p.listing)

	sc.rulings = sc.rule(ctx)
	for s, r := range sc.rulings {
		if s.thirdParty == nil {
			s.markThirdParty(s.grants, "")
		}
		if r.withheld {
			s.Danger = &r.finding
		}
	}
	return sc, nil
}

func (sc *screening) updateAll(ctx context.Context) error {
	sc.checked = time.Now()
	if len(sc.skills) <= smallShelf {
		return sc.update(ctx, sc.skills, byEveryFile)
	}
	return sc.update(ctx, sc.skills, byDocument)
}

// update fails only if ctx ends. A skill that cannot be scanned cannot be loaded either.
func (sc *screening) update(ctx context.Context, skills []*Skill, how depth) error {
	if len(skills) == 0 {
		return nil
	}

	entries := make([]*shelf.Entry, len(skills))
	for i, s := range skills {
		entries[i] = s.Entry
	}
	_ = sc.layer.Screen.update(ctx, entries, how) // see above
	return ctx.Err()
}

func (sc *screening) rule(ctx context.Context) map[*Skill]ruling {
	dangers := sc.layer.Screen.knownDangers()
	if len(dangers) == 0 {
		return nil
	}

	rulings := map[*Skill]ruling{}
	for _, s := range sc.skills {
		d, isDangerous := dangers[s.Path]
		if isDangerous {
			rulings[s] = ruling{finding: d.Finding, withheld: !s.isAccepted(ctx, d)}
		}
	}
	return rulings
}

// isAccepted reports whether an admin has accepted a dangerous content. An owner's review does not count.
func (s *Skill) isAccepted(ctx context.Context, d danger) bool {
	return s.grants.For("", s.Name, s.folderName())[d.Digest] == Reviewed || s.Screen.waives(ctx, d)
}

// isCurrent reports whether the rulings still hold. A listing does not show a change to a script, or a waiver.
func (sc *screening) isCurrent(ctx context.Context) (bool, error) {
	var err error
	isDue := time.Since(sc.checked) >= restampEvery
	switch {
	case isDue:
		err = sc.updateAll(ctx)
	case sc.layer.Exposure == Sandboxed:
		return true, nil // its listing does show every change, and each waiver costs a query
	default:
		err = sc.update(ctx, slices.Collect(maps.Keys(sc.rulings)), byEveryFile)
	}
	if err != nil {
		return false, err
	}
	return maps.Equal(sc.rulings, sc.rule(ctx)), nil
}

func (v *View) isScreeningCurrent(ctx context.Context) (bool, error) {
	for _, sc := range v.screenings {
		current, err := sc.isCurrent(ctx)
		if err != nil || !current {
			return false, err
		}
	}
	return true, nil
}

// Rescan is View, but judges every file of the named skills as it is now, however large their shelves.
// Without names it does so for all skills.
func (c *Catalog) Rescan(ctx context.Context, names ...string) (*View, error) {
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	slugs := make([]string, len(names))
	for i, name := range names {
		slugs[i] = skill.Slug(name)
	}
	isOther := func(s *Skill) bool {
		return len(slugs) > 0 && !slices.Contains(slugs, s.Name) && !slices.Contains(slugs, s.folderName())
	}

	for _, sc := range view.screenings {
		err := sc.update(ctx, slices.DeleteFunc(slices.Clone(sc.skills), isOther), byEveryFile)
		if err != nil {
			return nil, err
		}
	}
	return c.View(ctx)
}

// checkNow judges the skill's files as they are now, and returns a WithheldError if they must not be read.
func (s *Skill) checkNow(ctx context.Context) error {
	if !s.needsScan() {
		return nil
	}

	err := s.Screen.update(ctx, []*shelf.Entry{s.Entry}, byEveryFile)
	if err != nil {
		return err
	}
	d, isDangerous := s.Screen.knownDangers()[s.Path]
	if isDangerous && !s.isAccepted(ctx, d) {
		return &WithheldError{Name: s.Name, Finding: d.Finding}
	}
	return nil
}

// FindWithheld returns the highest withheld skill that has a name, or whose folder has it, or nil.
func (v *View) FindWithheld(name string) *Skill {
	slug := skill.Slug(name)
	i := slices.IndexFunc(v.Withheld, func(s *Skill) bool { return s.Name == slug })
	if i < 0 && slug != "" && !v.Has(slug) {
		i = slices.IndexFunc(v.Withheld, func(s *Skill) bool { return s.folderName() == slug })
	}
	if i < 0 {
		return nil
	}
	return v.Withheld[i]
}

// FindToInspect is Find for a person who reviews or scans a skill, and so means the one that waits for that:
// a withheld skill first, and else a workspace's skill that only the lack of a review keeps below a namesake.
func (v *View) FindToInspect(name string) (*Skill, error) {
	withheld := v.FindWithheld(name)
	if withheld != nil {
		return withheld, nil
	}

	winner, err := v.Find(name, Person)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(winner.Shadows, func(s *Skill) bool { return s.yields })
	if i >= 0 && winner.Trust() != Community {
		return winner.Shadows[i], nil
	}
	return winner, nil
}

// Unreviewed returns the skills that wait for a review, by name: for each the one that FindToInspect gives.
func (v *View) Unreviewed() []*Skill {
	waiting := slices.CompactFunc(slices.Clone(v.Withheld), func(a, b *Skill) bool { return a.Name == b.Name })
	isWithheld := make(map[string]bool, len(waiting))
	for _, s := range waiting {
		isWithheld[s.Name] = true
	}

	for _, s := range v.Skills {
		if isWithheld[s.Name] {
			continue
		}
		if s.Trust() == Community {
			waiting = append(waiting, s)
			continue
		}
		i := slices.IndexFunc(s.Shadows, func(lower *Skill) bool { return lower.yields })
		if i >= 0 {
			waiting = append(waiting, s.Shadows[i])
		}
	}
	slices.SortFunc(waiting, byPrecedence)
	return waiting
}

// WhyWithheld returns one line for a person, or "" if the skill is not withheld.
func (s *Skill) WhyWithheld() string {
	if s.Danger == nil {
		return ""
	}
	return describeDanger(*s.Danger)
}

// describeDanger leaves out the excerpt, since a person's error may be pasted to a model.
func describeDanger(f scan.Finding) string {
	file := text.Line(text.Shorten(f.File, 80))
	return fmt.Sprintf("the scan's verdict is danger (%s at %s:%d)", f.Rule, file, f.Line)
}

// A WithheldError is a name whose only skill is withheld. Only a person gets it.
type WithheldError struct {
	Name    string
	Finding scan.Finding
}

func (e *WithheldError) Error() string {
	return fmt.Sprintf("the skill %s is withheld: %s; %s", e.Name, describeDanger(e.Finding), e.Hint())
}

// Hint implements [fault.Hinter].
func (e *WithheldError) Hint() string { return "to read it and decide, run: knack review " + e.Name }

// FaultKind implements [fault.Error].
func (e *WithheldError) FaultKind() fault.Kind { return fault.Blocked }

// Unwrap lets a caller treat the name as one that means no skill.
func (e *WithheldError) Unwrap() error { return &NotFoundError{Name: e.Name} }
