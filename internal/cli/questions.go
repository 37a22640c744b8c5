package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
)

// A prompter asks the person at the terminal.
type prompter interface {
	// dialogue says how a gateway is to treat its questions.
	dialogue() api.Dialogue
	noteWaiting()
	confirm(ctx context.Context, question string) bool
	answer(ctx context.Context, question api.Question) bool
	choose(ctx context.Context, from api.Collection) []string
}

// attend lets a manager show its progress, and ask questions, on the terminal.
func (s *session) attend(ctx context.Context, m *install.Manager) {
	if isTerminal(s.stderr) {
		m.Fetcher.Interactive = isTerminal(os.Stdin)
	}
	if s.showsProgress() {
		m.Fetcher.Progress = s.showProgress
	}
	m.Confirm = func(o *install.Outcome, question install.Question) bool {
		return s.answer(ctx, api.Question{Topic: api.TopicOf(question), Skill: o})
	}
}

func (s *session) dialogue() api.Dialogue { return api.Dialogue{Yes: s.yes, Ask: s.canAsk()} }

// answer shows a person what a question is about, and asks it. With --yes the report shows it afterwards.
func (s *session) answer(ctx context.Context, question api.Question) bool {
	o := question.Skill
	asking := !s.yes && s.canAsk()

	if question.Topic == api.AboutAlong {
		if !asking {
			return true
		}
		s.line(bold(o.Name))
		printAlong(s.output, o)
		return s.confirm(ctx, "Install "+text.Line(o.Name)+" with these?")
	}

	if question.Topic == api.AboutSignature {
		if asking {
			s.line(bold(o.Name))
			printSignature(s.output, o)
		}
		return s.confirm(ctx, "The signature of "+text.Line(o.Name)+" does not hold for these files. Take it anyway?")
	}

	if question.Topic == api.AboutSelfRunning {
		if asking {
			s.line(bold(o.Name))
			printSelfRunning(s.output, o.SelfRunning)
		}
		return s.confirm(ctx, "Your coding agent would run this without asking you. Allow that?")
	}

	if asking {
		printScanFindings(s.output, o.Scan, inFolder(o.Name))
	}
	return s.confirm(ctx, "Part of "+text.Line(o.Name)+" could not be scanned. Take it anyway?")
}

// choose lists a collection, and asks which of its skills to take.
func (s *session) choose(ctx context.Context, from api.Collection) []string {
	s.endProgress()
	choices := rowsOfCollection(from)
	rows := slices.Clone(choices)
	for i := range rows {
		rows[i].name = fmt.Sprintf("%3d  %s", i+1, rows[i].name)
	}
	printRows(s.output, rows)
	if len(from.LeftOut) > 0 {
		left := install.LeftOut{Source: from.Source, Skills: map[source.Reason]int{}}
		for _, each := range from.LeftOut {
			left.Skills[each.Reason]++
		}
		printLeftOut(s.output, left)
	}

	answer := s.ask(ctx, "Which? Give numbers or names, or all:")
	words := strings.Fields(strings.ReplaceAll(answer, ",", " "))
	if slices.Contains(words, "all") {
		return from.Names()
	}
	for i, word := range words {
		number, err := strconv.Atoi(word)
		if err == nil && number >= 1 && number <= len(rows) {
			words[i] = choices[number-1].name
		}
	}
	return words
}

// The answers are what a person has said so far.
type answers struct {
	api.Dialogue
	selections []api.Selection
}

// converse calls an operation until it has nothing left to ask. An operation on this machine asks by
// itself, and so is called once.
func (b backend) converse(ctx context.Context, attempt func(answers) (api.Outcomes, error)) (api.Outcomes, error) {
	said := answers{Dialogue: b.person.dialogue()}
	var earlier api.Outcomes

	for {
		b.person.noteWaiting()
		latest, err := attempt(said)
		if err != nil && len(earlier.Skills) == 0 {
			return latest, err
		}
		if err != nil {
			latest.Error = err.Error()
		}

		earlier = joinOutcomes(earlier, latest)
		isOpen := said.Ask && len(latest.Questions)+len(latest.Collections) > 0
		if !isOpen || latest.Err() != nil {
			return earlier, nil //nolint:nilerr // the outcomes hold the error, and are printed with it
		}

		for _, from := range latest.Collections {
			selection := api.Selection{Source: from.Source, Names: b.person.choose(ctx, from)}
			said.selections = append(said.selections, selection)
		}
		for _, question := range latest.Questions {
			said.Replies = append(said.Replies, api.Reply{
				Topic:       question.Topic,
				Name:        question.Skill.Name,
				Digest:      question.Skill.Digest,
				Fingerprint: question.Skill.Fingerprint,
				Yes:         b.person.answer(ctx, question),
			})
		}
	}
}

// joinOutcomes keeps what an earlier call changed, which a later one finds to be current.
func joinOutcomes(earlier, latest api.Outcomes) api.Outcomes {
	for _, done := range earlier.Skills {
		latest.Skills = slices.DeleteFunc(latest.Skills, func(o *install.Outcome) bool { return o.Path == done.Path })
	}
	latest.Skills = slices.Insert(latest.Skills, 0, earlier.Skills...)
	latest.History = slices.Concat(earlier.History, latest.History)
	latest.NewLock = cmp.Or(earlier.NewLock, latest.NewLock)
	return latest
}
