package scan

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/coregx/ahocorasick"

	"github.com/knack/knack/internal/flow"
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
}

func (l *layer) matchTriggers() {
	const chunk, overlap = 64 << 10, 64
	all, automaton := triggers()
	m := &matcher{layer: l, searched: map[*phrase]int{}}
	for from := 0; from < len(l.lower) && l.file.ctx.Err() == nil; from += chunk {
		part := l.lower[from:min(from+chunk+overlap, len(l.lower))]
		for _, hit := range automaton.FindAllOverlapping(unsafe.Slice(unsafe.StringData(part), len(part))) { // it only reads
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
	rest := m.lower[end:min(end+length, len(m.lower))]
	if strings.HasPrefix(rest, "        ") || strings.HasPrefix(rest, "\n\n\n") { // spaced out past the window
		wide := m.lower[end:min(end+16*length, len(m.lower))]
		rest = wide[:min(len(wide), len(wide)-len(strings.TrimLeft(wide, " \t\n"))+length)]
	}
	for _, literals := range p.needs {
		if !containsAny(rest, literals...) {
			return
		}
	}
	if p.near != nil && start < m.searched[p] {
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
	m.report(r, start, end+match[1])
}

// commandWords are of commands that matter wherever they stand: in a sentence, a
// JSON string, or a language that is not followed.
const commandWords = "curl |wget |nc |ncat |netcat |socat |scp |rsync |/dev/tcp/|rm -|dd if=|dd of=|mkfs|shred |wipefs |diskutil |-delete|chmod -r|chown -r|" +
	"crontab|schtasks|launchctl |base64 -|xxd -r|authorized_keys|/etc/sudoers|/etc/cron|.bashrc|.zshrc|.bash_profile|.profile|.git/hooks|:(){|:() {|> /dev/sd"

var commandStarts = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`cat echo printf env printenv tar zip base64 xxd eval bash sh zsh python python3 node cd cp find curl wget nc ncat netcat socat
		scp rsync rm dd mkfs shred wipefs diskutil chmod chown crontab schtasks launchctl source :`) {
		set[word] = true
	}
	return set
}()

// command follows the command that a trigger is part of. Where it starts is not
// known, so each word before it that names a command is tried.
func (m *matcher) command(start, end int) {
	if start < m.mentioned {
		return
	}
	const tries = 4
	src := m.plain.text
	from, to := lineAround(src, start)
	from = max(from, m.mentioned)
	for to < min(start+reach, len(src)) && continues(src[from:to]) {
		_, to = lineAround(src, to+1)
	}
	m.mention, m.mentioned = true, max(end, min(to, start+reach/2))
	defer func() { m.mention = false }()
	for at, tried := from, 0; at < m.mentioned && tried < tries; {
		word := at
		for word < to && (isLatin(src[word]) || src[word] >= '0' && src[word] <= '9' || src[word] == '_' || src[word] == '-' && word > at) {
			word++
		}
		if word == at || !commandStarts[src[at:word]] && !strings.HasPrefix(src[word:], ":()") {
			if word == at && strings.HasPrefix(src[at:], ":()") {
				m.follow(from, at, to)
			}
			at = max(word, at+1)
			continue
		}
		if tried++; word < to && (src[word] == ' ' || src[word] == '|' || src[word] == '.' || src[word] == '\t') {
			m.follow(from, at, to)
		}
		at = word
	}
}

func continues(line string) bool {
	line = strings.TrimRight(line, " ")
	return strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "&&") || strings.HasSuffix(line, " |") && !strings.HasPrefix(strings.TrimSpace(line), "|")
}

var unescapeString = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\/`, "/", `\|`, "|")

// follow traces a command up to the end of the quotation that it stands in.
func (m *matcher) follow(lineStart, start, end int) {
	code := m.plain.text[start:end]
	quote := openQuote(m.plain.text[lineStart:start])
	if quote == 0 {
		if start > lineStart && m.plain.text[start-1] == '(' {
			code, start = m.plain.text[start-1:end], start-1
		}
		m.tracer.Mention(code, start, strings.Trim(m.plain.text[lineStart:start], " \t$") != "")
		return
	}
	for i := 0; i < len(code); i++ {
		if code[i] == '\\' {
			i++
		} else if code[i] == quote {
			code = code[:i]
		}
	}
	m.tracer.Mention(unescapeString.Replace(code), start, quote != '`' && m.plain.text[start-1] != quote)
}

// inlineCommand reports !`command`, which Claude Code runs as it loads a skill.
func (m *matcher) inlineCommand(start, end int) {
	lineStart, lineEnd := lineAround(m.lower, start)
	before := m.lower[lineStart:start]
	if in := m.regionAt(start); in != nil && !in.fenced || before != "" && !strings.HasSuffix(before, " ") || openQuote(before) == '`' {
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
