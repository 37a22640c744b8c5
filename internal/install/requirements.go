package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text/fault"
)

// require finds a skill that a pick requires: among what is installed, in the pick's own source, or in the taps.
// A skill loads without what it requires, so one that cannot be found is a warning.
func (m *Manager) require(ctx context.Context, d *openShelf, pick Pick, name string, o *Outcome) {
	if name == pick.Skill.Name || name == pick.Name() {
		return
	}
	own := ownSourceOffers(ctx, pick, name)
	if d.meetsAlready(name, own, o) {
		o.requires = append(o.requires, name)
		return
	}

	// A project's lock should be whole for a teammate, and the user's own folders for every project.
	other, _ := m.elsewhere(d, name, pick.Source.Spec)
	isLocked := d.LockFile() != "" && own.Skill != nil
	if other != nil && !isLocked && (other.Tier != catalog.Project || d.Scope == Project) {
		return
	}

	required := own
	var err error
	if required.Skill == nil {
		required, err = m.resolveSkill(ctx, d.Shelf, name)
	}
	if err == nil && required.Skill.Name != name {
		err = fault.Conflictf("the skill that is offered under that name calls itself %s", required.Skill.Name)
	}
	if err == nil {
		err = m.admitRequired(d, required)
	}

	switch {
	case errors.Is(err, ErrNoOffer):
		o.warnf("it requires the skill %s, which is not installed, and which neither its source nor a tap offers", name)
	case err != nil:
		o.warnf("it requires the skill %s, which cannot be installed: %s", name, source.Redact(err.Error()))
	default:
		o.requires = append(o.requires, name)
	}
}

// ownSourceOffers returns the skill of a name in a pick's source. Its Skill is nil if there is none.
func ownSourceOffers(ctx context.Context, pick Pick, name string) Pick {
	from := pick.Source
	var found *source.Skill
	if around := from.Surroundings(); around != nil {
		from, found = around.SkillNamed(ctx, name, around.FromTop(pick.Skill.Path))
	} else if i := slices.IndexFunc(from.Skills, func(s *source.Skill) bool { return s.Name == name }); i >= 0 {
		found = from.Skills[i]
	}

	if found == nil {
		return Pick{}
	}
	return companionOf(from, found)
}

// meetsAlready reports whether the shelf has or gets a skill of a name. It warns if that is not the one which
// the requiring skill's source offers.
func (d *openShelf) meetsAlready(name string, own Pick, o *Outcome) bool {
	defer d.lockCompany()()
	mem := d.company.byName[name]
	if mem == nil && !d.hasSkill(name) {
		return false
	}
	if own.Skill == nil {
		return true
	}

	const conflict = "it requires the skill %s, and gets the one %s instead of the one in its own source"
	switch {
	case mem == nil:
		o.warnf(conflict, name, "that is already in "+d.Location())
	case d.company.find(own) != mem && mem.spec.SameAs(own.Source.Spec):
		o.warnf("it requires the skill %s, and gets its source's %s, which has that name here, instead of %s",
			name, cmp.Or(mem.spec.Path, "."), own.Skill.Path)
	case d.company.find(own) != mem:
		o.warnf(conflict, name, "from "+cmp.Or(source.Redact(mem.spec.String()), "elsewhere"))
	case mem.spec.Ref != own.Source.Spec.Ref && mem.known != nil && !mem.known.Indirect:
		o.warnf(conflict, name, "from "+source.Redact(mem.spec.String()))
	case mem.pick.Skill == nil:
		mem.pick = own
	}
	return true
}

func (m *Manager) admitRequired(d *openShelf, required Pick) error {
	defer d.lockCompany()()
	if d.company.byName[required.Name()] != nil {
		return nil // another skill of this command has just asked for it
	}
	_, err := m.admit(d, required)
	return err
}

// noteCycles tells of skills that require each other. They are installed together, since no order matters.
func noteCycles(outcomes []*Outcome) {
	requires := map[string][]string{}
	for _, o := range outcomes {
		if len(o.requires) > 0 {
			requires[o.Name] = o.requires
		}
	}

	done := map[string]bool{}
	var visit func(o *Outcome, trail []string)
	visit = func(o *Outcome, trail []string) {
		name := trail[len(trail)-1]
		if first := slices.Index(trail, name); first < len(trail)-1 {
			o.warnf("these skills require each other in a cycle, and so come and go together: %s",
				strings.Join(trail[first:], " → "))
			return
		}
		if done[name] {
			return
		}
		done[name] = true
		for _, next := range requires[name] {
			visit(o, append(trail, next))
		}
	}

	for _, o := range outcomes {
		if o.Status == Installed {
			visit(o, []string{o.Name})
		}
	}
}
