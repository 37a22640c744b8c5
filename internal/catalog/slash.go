package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// AnySkill is the command that takes a skill's name, and so reaches one whose own
// word is taken.
const AnySkill = "skill"

// A Host is the surface on which a person types commands.
type Host struct {
	Reserved []string // its own commands, which win a clash
	Bot      string   // its name in "/weather@bot"; "" to accept any
	// Allowed says whether this person may use a skill. It is nil to allow all.
	Allowed func(name string) bool
}

// ModelHost is for a caller that may be a model, and so gets no user-only skill.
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

// Commands returns a host's commands by word, and a warning for each that it or
// another skill has taken. A skill keeps its own name against another's slash key.
func (v *View) Commands(h Host) (commands []Command, clashes []string) {
	for _, s := range v.Skills {
		if word := skill.Slug(v.commandOf(s, h)); word != "" {
			commands = append(commands, Command{word, s})
		}
	}
	borrowed := func(c Command) int { return len(strings.TrimPrefix(c.Name, c.Word)) }
	slices.SortStableFunc(commands, func(a, b Command) int {
		return cmp.Or(strings.Compare(a.Word, b.Word), min(borrowed(a), 1)-min(borrowed(b), 1), a.rank-b.rank)
	})
	owners := map[string]string{AnySkill: "knack"}
	for _, word := range h.Reserved {
		owners[skill.Slug(word)] = "the host"
	}
	commands = slices.DeleteFunc(commands, func(c Command) bool {
		owner, taken := owners[c.Word]
		if taken {
			clashes = append(clashes, fmt.Sprintf("/%s belongs to %s, so the skill %s starts only by /%s %[3]s", c.Word, owner, c.Name, AnySkill))
		} else {
			owners[c.Word] = "the skill " + c.Name
		}
		return taken
	})
	return commands, clashes
}

// TelegramWord spells a word as Telegram allows: up to 32 of a-z, 0-9 and _. It may be "".
func TelegramWord(word string) string {
	const longest = 32
	parts := strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	joined := strings.Join(parts, "_")
	return strings.TrimRight(joined[:min(len(joined), longest)], "_")
}

// An Invocation is a skill that a person has started.
type Invocation struct {
	*Loaded
	Arguments string
}

// errNoSkillNamed is /skill with nothing after it.
var errNoSkillNamed = fault.Invalidf("name a skill: /%s NAME", AnySkill)

// Resolve reads a person's message. It returns nil if that is not a skill's command,
// and so is the host's to deal with. Both spellings pass the same test, and a skill
// that fails it is one that does not exist.
func (v *View) Resolve(message string, h Host) (*Invocation, error) {
	first, arguments := cutWord(message)
	word, isCommand := strings.CutPrefix(first, "/")
	word, bot, addressed := strings.Cut(word, "@")
	reserved := func(own string) bool { return skill.Slug(own) == skill.Slug(word) }
	if !isCommand || strings.ContainsAny(word, `/\`) || slices.ContainsFunc(h.Reserved, reserved) ||
		addressed && h.Bot != "" && !strings.EqualFold(bot, strings.TrimPrefix(h.Bot, "@")) {
		return nil, nil
	}
	if skill.Slug(word) == AnySkill {
		name, arguments := cutWord(arguments)
		return v.Start(name, arguments, h)
	}
	commands, _ := v.Commands(h)
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Word == skill.Slug(word) })
	if i < 0 && word != "" {
		i = slices.IndexFunc(commands, func(c Command) bool { return TelegramWord(c.Word) == strings.ToLower(word) })
	}
	if i < 0 {
		return nil, nil
	}
	return v.Start(commands[i].Name, arguments, h)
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

func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// A bare $1 is left alone: in most procedures it is shell, or a price.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$ARGUMENTS(\[\d{1,3}\]|\b)`) })

var quotedOrBare = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:"([^"]*)"|“([^”]*)”|'([^']*)'|(\S+))(?:\s|$)`)
})

// wordsOf splits at spaces outside quotes. A quote that is not closed is a letter.
func wordsOf(arguments string) (words []string) {
	for _, match := range quotedOrBare().FindAllStringSubmatch(arguments, -1) {
		words = append(words, strings.Join(match[1:], ""))
	}
	return words
}

// Text is the procedure with the arguments in it, or after it if it has no place for them.
func (in *Invocation) Text() string {
	opened, loaded, used := *in.Skill, *in.Loaded, false
	opened.Body = placeholder().ReplaceAllStringFunc(opened.Body, func(found string) string {
		used = true
		position, err := strconv.Atoi(strings.Trim(found[len("$ARGUMENTS"):], "[]"))
		if words := wordsOf(in.Arguments); err == nil {
			return strings.Join(words[min(position, len(words)):min(position+1, len(words))], "")
		}
		return in.Arguments
	})
	if loaded.Skill = &opened; used || in.Arguments == "" {
		return loaded.Text()
	}
	return loaded.Text() + "\nThe user's input: " + in.Arguments + "\n"
}

// Inline is the person's turn, for a host that cannot add a tool's result of its own.
func (in *Invocation) Inline() string {
	return "The user has started the skill " + in.Name + ". It follows, so do not load it again.\n\n" + in.Text()
}
