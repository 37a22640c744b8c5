package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/text/fault"
)

// maxLinkedSkills bounds the skills that one skill's links bring along. Of any more, only the files come.
const maxLinkedSkills = 20

// A linker decides, for one skill, which of the skills that it links to will lie beside it.
type linker struct {
	ctx     context.Context
	manager *Manager
	shelf   *openShelf
	pick    Pick
	outcome *Outcome

	byFolder map[string]*member // nil for a skill that does not come
	brought  int
}

func (m *Manager) newLinker(ctx context.Context, d *openShelf, pick Pick, o *Outcome) *linker {
	return &linker{ctx: ctx, manager: m, shelf: d, pick: pick, outcome: o, byFolder: map[string]*member{}}
}

// beside is [adapt.Setting.Beside].
func (l *linker) beside(folder, inSkill string) string {
	mem, decided := l.byFolder[folder]
	if !decided {
		mem = l.memberAt(folder)
		l.byFolder[folder] = mem
	}
	if mem == nil {
		return ""
	}

	o := l.outcome
	if err := l.whyNotReach(mem, inSkill); err != nil {
		l.noteCopied(mem.name, err)
		return ""
	}
	if o.linksInto == nil {
		o.linksInto = map[string][]string{}
	}
	if !slices.Contains(o.linksInto[mem.name], inSkill) {
		o.linksInto[mem.name] = append(o.linksInto[mem.name], inSkill)
	}
	return mem.name
}

// whyNotReach returns why a member cannot be counted on to have a path, or nil.
func (l *linker) whyNotReach(mem *member, inSkill string) error {
	defer l.shelf.lockCompany()()

	isHeld := mem.known != nil && mem.plan == nil && !mem.known.Indirect && mem.spec.Ref != l.pick.Source.Spec.Ref
	switch {
	case l.shelf.hasNow(mem.name, inSkill):
		return nil
	case isHeld:
		return fault.Conflictf("it is installed at another version")
	}
	return mem.unusable
}

// memberAt returns the member that the skill in a folder of the source is or becomes, or nil.
func (l *linker) memberAt(folder string) *member {
	from, found := l.pick.Source.Surroundings().SkillAt(l.ctx, folder)
	if found == nil {
		return nil
	}
	sibling := companionOf(from, found)

	defer l.shelf.lockCompany()()
	mem := l.shelf.company.find(sibling)
	if mem != nil {
		if mem.pick.Skill == nil {
			mem.pick = sibling
		}
		if mem.pick.indirect || mem.known != nil && mem.known.Indirect {
			l.brought++
		}
		return mem
	}

	// Only a skill that was asked for brings others, or a chain of "see also" would install its whole collection.
	if l.pick.indirect {
		return nil
	}
	if l.brought >= maxLinkedSkills {
		l.outcome.warnf("it links to more than %d skills; of the rest, only the files that it links to are copied",
			maxLinkedSkills)
		return nil
	}
	if other, sameSource := l.manager.elsewhere(l.shelf, found.Name, from.Spec); other != nil && !sameSource {
		l.noteCopied(found.Name, fault.Conflictf("the %s skill at %s has that name", other.Tier, other.Location()))
		return nil
	}

	mem, err := l.manager.admit(l.shelf, sibling)
	if err != nil {
		l.noteCopied(found.Name, err)
		return nil
	}
	l.brought++
	return mem
}

func (l *linker) noteCopied(name string, why error) {
	l.outcome.warnf("it links to its source's %s, which cannot lie beside it (%v), "+
		"so the files that it links to are copied into it", name, fault.WithoutHint(why))
}
