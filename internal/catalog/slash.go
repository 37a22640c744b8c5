package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// AnySkill is the command that takes a skill's name, as in "/skill deploy".
// It reaches a skill whose own word is taken.
const AnySkill = "skill"

// A Host is the surface on which a person types commands.
type Host struct {
	Reserved []string // its own commands, which win a clash
	Bot      string   // its name in "/weather@bot"; "" to accept any
	// Allowed says whether this person may use a skill. It is nil to allow all.
	Allowed func(name string) bool
}

// ModelHost returns the host for a caller that may be a model, and so gets no user-only skill.
func (v *View) ModelHost() Host {
	return Host{Allowed: func(name string) bool { return v.named(name).visibleTo(Model) }}
}

// A Command is a word that starts a skill.
type Command struct {
	Word string
	*Skill
}

// commandOf returns a skill's word for this person, or "".
func (v *View) commandOf(s *Skill, h Host) string {
	if h.Allowed != nil && !h.Allowed(s.Name) {
		return ""
	}
	return v.Command(s)
}

// Commands returns the skills' commands on a host, sorted by word. It also returns a warning for each skill
// whose word belongs to the host or to another skill.
func (v *View) Commands(h Host) (commands []Command, clashes []string) {
	var wanted []Command
	for _, s := range v.Skills {
		word := skill.Slug(v.commandOf(s, h))
		if word != "" {
			wanted = append(wanted, Command{Word: word, Skill: s})
		}
	}
	slices.SortStableFunc(wanted, byClaim)

	owners := map[string]string{AnySkill: "knack"}
	for _, word := range h.Reserved {
		owners[skill.Slug(word)] = "the host"
	}

	commands = wanted[:0]
	for _, c := range wanted {
		if owner, taken := owners[c.Word]; taken {
			const format = "/%s belongs to %s, so the skill %s starts only by /%s %[3]s"
			clashes = append(clashes, fmt.Sprintf(format, c.Word, owner, c.Name, AnySkill))
			continue
		}
		owners[c.Word] = "the skill " + c.Name
		commands = append(commands, c)
	}
	return commands, clashes
}

// byClaim orders commands by word, and then by who has the best claim to that word:
// first a skill of that very name, which keeps it against another's slash key, and then the higher layer.
func byClaim(a, b Command) int {
	switch {
	case a.Word != b.Word:
		return strings.Compare(a.Word, b.Word)
	case a.Name == a.Word && b.Name != b.Word:
		return -1
	case b.Name == b.Word && a.Name != a.Word:
		return 1
	}
	return a.rank - b.rank
}

// TelegramWord spells a word as Telegram allows: up to 32 of a-z, 0-9 and _. The result may be "".
func TelegramWord(word string) string {
	const longest = 32
	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	joined := strings.Join(strings.FieldsFunc(strings.ToLower(word), isSeparator), "_")
	return strings.TrimRight(joined[:min(len(joined), longest)], "_")
}

// errNoSkillNamed is /skill with nothing after it.
var errNoSkillNamed = fault.Invalidf("name a skill: /%s NAME", AnySkill)

// Resolve starts the skill that a person's message asks for. It returns nil if the message is no skill's
// command, and so is the host's to deal with. "/NAME" and "/skill NAME" pass the same test of who may use
// the skill, and a skill that fails it seems not to exist.
func (v *View) Resolve(message string, h Host) (*Invocation, error) {
	first, arguments := cutWord(message)
	word, ok := h.commandWord(first)
	if !ok {
		return nil, nil
	}

	slug := skill.Slug(word)
	if slug == AnySkill {
		name, arguments := cutWord(arguments)
		return v.Start(name, arguments, h)
	}

	commands, _ := v.Commands(h)
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Word == slug })
	if i < 0 && word != "" {
		i = slices.IndexFunc(commands, func(c Command) bool { return TelegramWord(c.Word) == strings.ToLower(word) })
	}
	if i < 0 {
		return nil, nil
	}
	return v.Start(commands[i].Name, arguments, h)
}

// commandWord returns "weather" for "/weather" or "/weather@bot". It returns false for what cannot be a
// skill's command: plain text, a path, a command for another bot, or one of the host's own.
func (h Host) commandWord(first string) (word string, ok bool) {
	command, hasSlash := strings.CutPrefix(first, "/")
	word, bot, isAddressed := strings.Cut(command, "@")
	if !hasSlash || strings.ContainsAny(word, `/\`) {
		return "", false
	}
	if isAddressed && h.Bot != "" && !strings.EqualFold(bot, strings.TrimPrefix(h.Bot, "@")) {
		return "", false
	}

	slug := skill.Slug(word)
	if slices.ContainsFunc(h.Reserved, func(own string) bool { return skill.Slug(own) == slug }) {
		return "", false
	}
	return word, true
}

// Start invokes a skill by its name, if it has a command for this person.
func (v *View) Start(name, arguments string, h Host) (*Invocation, error) {
	if name == "" {
		return nil, errNoSkillNamed
	}

	// With no suggestion, which might be of a skill that is not this person's.
	missing := &NotFoundError{Name: name}
	seesAll := h.Allowed == nil
	s, err := v.Find(name, Person)
	if isWithheld(err) && seesAll {
		return nil, err
	}
	if err != nil || v.commandOf(s, h) == "" {
		return nil, missing
	}

	loaded, err := v.read(s, Person)
	if isWithheld(err) {
		if !seesAll {
			return nil, missing // Allowed has not judged the namesake
		}
		fresh := v.successor()
		if fresh != nil {
			return fresh.Start(name, arguments, h)
		}
	}
	if err != nil {
		return nil, err
	}
	v.Used(loaded)
	return &Invocation{Loaded: loaded, Arguments: arguments}, nil
}

// cutWord splits a text after its first word, and trims both parts.
func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	end := strings.IndexFunc(s, unicode.IsSpace)
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimSpace(s[end:])
}
