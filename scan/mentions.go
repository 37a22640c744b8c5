package scan

import "strings"

// This file follows shell commands that are only mentioned: in a sentence, a JSON
// string, or a language that the tracer does not know.

// commandTriggers are parts of the commands that matter wherever they stand.
const commandTriggers = "curl |wget |nc |ncat |netcat |socat |scp |rsync |/dev/tcp/" +
	"|rm -|dd if=|dd of=|mkfs|shred |wipefs |diskutil |-delete|chmod -r|chown -r" +
	"|crontab|schtasks|launchctl |base64 -|xxd -r|authorized_keys|/etc/sudoers|/etc/cron" +
	"|.bashrc|.zshrc|.bash_profile|.profile|.git/hooks|:(){|:() {|> /dev/sd"

// commandNames are the words that a mentioned command may start with.
var commandNames = func() map[string]bool {
	const names = `cat echo printf env printenv tar zip base64 xxd eval bash sh zsh python python3 node cd cp find
		curl wget nc ncat netcat socat scp rsync rm dd mkfs shred wipefs diskutil chmod chown crontab schtasks
		launchctl source`

	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}()

// matchCommand follows the command that one of commandTriggers is part of. Where the
// command starts is not known, so the first few words on the line that name a command are tried.
func (m *matcher) matchCommand(start, end int) {
	const maxTries = 4

	if start < m.mentionedTo {
		return
	}

	src := m.plain.text
	from, to := lineAround(src, start)
	from = max(from, m.mentionedTo)
	for to < min(start+lineReach, len(src)) && continuesOnNextLine(src[from:to]) {
		_, to = lineAround(src, to+1)
	}

	m.mentionedTo = max(end, min(to, start+lineReach/2))
	if !m.canAfford(commandSearch, 1+(to-from)/256) {
		return
	}

	m.inString = m.regionAt(start).isTraced()
	tries := 0
	for offset := from; offset < min(m.mentionedTo, to) && tries < maxTries; {
		rest := src[offset:to]
		length := wordLength(rest)
		isCommand := commandNames[rest[:length]] && length < len(rest) && isOneOf(rest[length], " |.\t")
		isForkBomb := strings.HasPrefix(src[offset:], ":()")
		if isCommand || isForkBomb {
			tries++
			m.followMention(from, offset, to)
		}
		offset += max(length, 1)
	}
	m.inString = false
}

// wordLength returns the length of the word that s starts with, which may hold hyphens.
func wordLength(s string) int {
	for i := range len(s) {
		c := s[i]
		if !isLetter(c) && !isDigit(c) && c != '_' && (c != '-' || i == 0) {
			return i
		}
	}
	return len(s)
}

// continuesOnNextLine reports whether a line ends in the middle of a command.
func continuesOnNextLine(line string) bool {
	line = strings.TrimRight(line, " ")
	if strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "&&") {
		return true
	}

	isTableRow := strings.HasPrefix(strings.TrimSpace(line), "|")
	return strings.HasSuffix(line, " |") && !isTableRow
}

var unescapeString = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\/`, "/", `\|`, "|")

// followMention traces the command at start, up to end or the end of the quotation that it stands in.
func (m *matcher) followMention(lineStart, start, end int) {
	src := m.plain.text
	before := src[lineStart:start]

	if opening := openQuote(before); opening >= 0 {
		quote := before[opening]
		code := unescapeString.Replace(untilQuote(src[start:end], quote))
		inProse := quote != '`' && src[start-1] != quote
		m.tracer.Mention(code, start, inProse)
		return
	}

	if strings.HasSuffix(before, "(") { // a subshell
		start--
	}
	inProse := strings.Trim(src[lineStart:start], " \t$") != ""
	m.tracer.Mention(src[start:end], start, inProse)
}

// untilQuote returns s up to the first quote that is not escaped.
func untilQuote(s string, quote byte) string {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case quote:
			return s[:i]
		}
	}
	return s
}
