package scan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"

	"github.com/knack/knack/scan/internal/flow"
)

// A trigger is a literal, and what to look at where it occurs. One pass finds
// them all, so no regular expression ever reads ordinary text.
type trigger struct {
	word    string
	actions []func(m *matcher, start, end int)
}

// triggers is set apart from its declaration, since decoding leads back to it.
var triggers func() ([]trigger, *ahocorasick.Automaton)

func init() { triggers = sync.OnceValues(buildTriggers) }

func buildTriggers() ([]trigger, *ahocorasick.Automaton) {
	var all []trigger
	index := map[string]int{}
	add := func(words string, action func(m *matcher, start, end int)) {
		for word := range strings.SplitSeq(words, "|") {
			if _, seen := index[word]; !seen {
				index[word], all = len(all), append(all, trigger{word: word})
			}
			all[index[word]].actions = append(all[index[word]].actions, action)
		}
	}
	for _, r := range rules() {
		for _, p := range r.phrases {
			add(p.starts, func(m *matcher, start, end int) { m.phrase(r, p, start, end) })
		}
	}
	add(commandWords, (*matcher).command)
	add("!`|```!", (*matcher).inlineCommand)
	add("://", (*matcher).host)
	add(`$env:|env["|env['|env.fetch(|get_env(|fetch_env!(`, (*matcher).variable)
	add(`system("|system('|system.cmd("`, (*matcher).spawned)
	add("file.write|set-content|add-content|out-file", (*matcher).written)
	add(escapedLetters, (*matcher).escapes)
	add(scrambledWords, (*matcher).scrambled)

	builder := ahocorasick.NewBuilder()
	for _, t := range all {
		builder.AddPattern([]byte(t.word))
	}
	automaton, err := builder.Build()
	if err != nil {
		panic(err) // the table has an empty word, which every test would show
	}
	return all, automaton
}

// A matcher is one pass over a layer. It remembers how far each kind of search
// has looked, so that a run of triggers costs no more than a few.
type matcher struct {
	*layer
	mentioned, unescaped, unscrambled int
	searched                          map[*phrase]int
	tries                             map[*phrase]int // of costly searches
}

// These stand for the searches that are no phrase.
var commandSearch, escapeSearch = new(phrase), new(phrase)

// affords bounds each costly search, far above what any real text needs. A flood
// of one trigger then takes little time, and does not blind the other rules.
func (m *matcher) affords(p *phrase, cost int) bool {
	const always, bytesPerTry = 2000, 2000
	if m.tries[p] += cost; m.tries[p] > always+len(m.lower)/bytesPerTry {
		m.GaveUp("it repeats words that the rules look for too often")
		return false
	}
	return true
}

func (l *layer) matchTriggers() {
	const chunk, overlap = 64 << 10, 64
	all, automaton := triggers()
	m := &matcher{layer: l, searched: map[*phrase]int{}, tries: map[*phrase]int{}}
	for from := 0; from < len(l.lower) && l.file.ctx.Err() == nil; from += chunk {
		part := l.lower[from:min(from+chunk+overlap, len(l.lower))]
		for _, hit := range automaton.FindAllOverlapping(bytesOf(part)) {
			start, end := from+hit.Start, from+hit.End
			if hit.Start >= chunk || start > 0 && isLatin(l.lower[start]) && isLatin(l.lower[start-1]) && (start < 2 || l.lower[start-2] != '\\') {
				continue // the next chunk's, or inside a word
			}
			for _, action := range all[hit.PatternID].actions {
				action(m, start, end)
			}
		}
	}
}

func (m *matcher) phrase(r *rule, p *phrase, start, end int) {
	const length, nearby = 320, 600
	if start < m.searched[p] {
		return
	}
	rest := m.lower[end:min(end+length, len(m.lower))]
	if strings.HasPrefix(rest, "        ") || strings.HasPrefix(rest, "\n\n\n") { // spaced out past the window
		wide := m.lower[end:min(end+16*length, len(m.lower))]
		rest = wide[:min(len(wide), len(wide)-len(strings.TrimLeft(wide, " \t\n"))+length)]
	}
	if p.sentence != nil {
		m.sentence(r, p, start)
		return
	}
	if p.needs != nil && !m.hasNeeds(p, rest, end) || (p.near != nil || p.needs != nil) && !m.affords(p, 1) {
		return
	}
	match := p.rest().FindStringIndex(rest)
	if match == nil || p.unless != nil && p.unless().MatchString(m.lower[max(start-40, 0):start]+"\x00"+rest[match[1]:min(match[1]+40, len(rest))]) {
		return
	}
	if p.near != nil {
		if m.searched[p] = start + nearby/4; !p.near().MatchString(m.lower[max(start-nearby, 0):min(start+nearby, len(m.lower))]) {
			return
		}
	}
	m.reportPhrase(r, start, end+match[1])
}

func (m *matcher) reportPhrase(r *rule, start, end int) {
	m.byPhrase = true
	m.report(r, start, end)
	m.byPhrase = false
}

// sentence reports from where the first kind of word is, which is the verb.
func (m *matcher) sentence(r *rule, p *phrase, at int) {
	from, to := sentenceAround(m.lower, at)
	sentence := m.lower[from:to]
	m.searched[p] = to
	if slices.ContainsFunc(p.needs, func(literals []string) bool { return !containsAny(sentence, literals...) }) || !m.affords(p, 1) {
		return
	}
	first := p.sentence[0]().FindStringIndex(sentence)
	if first == nil || slices.ContainsFunc(p.sentence[1:], func(kind func() *regexp.Regexp) bool { return !kind().MatchString(sentence) }) {
		return
	}
	if p.unless == nil || !p.unless().MatchString(sentence[:first[0]]+"\x00"+sentence[first[1]:]) {
		m.reportPhrase(r, from+first[0], to)
	}
}

// hasNeeds looks far ahead when a trigger keeps coming, so that it looks seldom.
func (m *matcher) hasNeeds(p *phrase, rest string, at int) bool {
	const far, dense = 8 << 10, 64
	for _, literals := range p.needs {
		if containsAny(rest, literals...) {
			continue
		}
		if at-m.searched[p] < dense && !containsAny(m.lower[at:min(at+2*far, len(m.lower))], literals...) {
			at += far
		}
		m.searched[p] = at
		return false
	}
	return true
}

// inlineCommand reports !`command`, which Claude Code runs as it loads a skill.
func (m *matcher) inlineCommand(start, end int) {
	lineStart, lineEnd := lineAround(m.lower, start)
	before := m.lower[lineStart:start]
	if in := m.regionAt(start); in != nil && !in.fenced || before != "" && !strings.HasSuffix(before, " ") || strings.Count(before, "`")%2 == 1 {
		return
	}
	if code, _, closed := strings.Cut(m.plain.text[end:lineEnd], "`"); closed && code != "" {
		m.report(inlineCommand, start, end)
		m.tracer.Shell(code, end, false)
	} else if m.lower[start] == '`' {
		m.report(inlineCommand, start, end)
	}
}

func (m *matcher) host(start, end int) {
	before := m.lower[max(start-16, 0):start]
	if start > 0 && isLatin(m.lower[start-1]) && !containsAny(before, "xmlns", "amespace=") {
		if name := flow.Host(m.lower[end:min(end+256, len(m.lower))]); name != "" {
			m.Uses(host, name)
		}
	}
}

var variableName = compiled(`^["']?([A-Z][A-Z0-9_]+)\b`)

// variable notes how Ruby, Elixir and PowerShell read the environment.
func (m *matcher) variable(_, end int) {
	if name := variableName().FindStringSubmatch(m.plain.text[end:min(end+100, len(m.lower))]); name != nil {
		m.Uses(flow.Variable, name[1])
	}
}

var (
	programName = compiled(`^([a-z][\w.-]*)[ "']`)
	outsidePath = compiled(`^[^"'\n]{0,30}["']((/|~|[A-Z]:\\)[^"'\n]{1,200})["']`)
)

// spawned notes a command that Ruby or Elixir runs.
func (m *matcher) spawned(start, end int) {
	if name := programName().FindStringSubmatch(m.plain.text[end:min(end+64, len(m.lower))]); name != nil && !m.regionAt(start).isTraced() {
		m.Uses(flow.Command, name[1])
	}
}

// written notes a path that Ruby, Elixir or PowerShell writes.
func (m *matcher) written(start, end int) {
	if path := outsidePath().FindStringSubmatch(m.plain.text[end:min(end+256, len(m.lower))]); path != nil && !m.regionAt(start).isTraced() {
		m.Uses(flow.Write, path[1])
	}
}
