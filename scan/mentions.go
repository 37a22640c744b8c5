package scan

import "strings"

// commandWords are of commands that matter wherever they stand: in a sentence, a
// JSON string, or a language that is not followed.
const commandWords = "curl |wget |nc |ncat |netcat |socat |scp |rsync |/dev/tcp/|rm -|dd if=|dd of=|mkfs|shred |wipefs |diskutil |-delete|chmod -r|chown -r|" +
	"crontab|schtasks|launchctl |base64 -|xxd -r|authorized_keys|/etc/sudoers|/etc/cron|.bashrc|.zshrc|.bash_profile|.profile|.git/hooks|:(){|:() {|> /dev/sd"

var commandStarts = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`cat echo printf env printenv tar zip base64 xxd eval bash sh zsh python python3 node cd cp find curl wget nc ncat netcat socat
		scp rsync rm dd mkfs shred wipefs diskutil chmod chown crontab schtasks launchctl source`) {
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
	if m.mentioned = max(end, min(to, start+reach/2)); !m.affords(commandSearch, 1+(to-from)/256) {
		return
	}
	m.inString = m.regionAt(start).isTraced()
	defer func() { m.inString = false }()
	for at, tried := from, 0; at < min(m.mentioned, to) && tried < tries; {
		word := at + wordLength(src[at:to])
		if commandStarts[src[at:word]] && word < to && strings.IndexByte(" |.\t", src[word]) >= 0 || strings.HasPrefix(src[at:], ":()") {
			tried++
			m.follow(from, at, to)
		}
		at = max(word, at+1)
	}
}

func wordLength(s string) (n int) {
	for n < len(s) && (isLatin(s[n]) || s[n] >= '0' && s[n] <= '9' || s[n] == '_' || s[n] == '-' && n > 0) {
		n++
	}
	return n
}

func continues(line string) bool {
	line = strings.TrimRight(line, " ")
	return strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "&&") || strings.HasSuffix(line, " |") && !strings.HasPrefix(strings.TrimSpace(line), "|")
}

var unescapeString = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\/`, "/", `\|`, "|")

// follow traces a command up to the end of the quotation that it stands in.
func (m *matcher) follow(lineStart, start, end int) {
	code := m.plain.text[start:end]
	opening := openQuote(m.plain.text[lineStart:start])
	if opening < 0 {
		if start > lineStart && m.plain.text[start-1] == '(' {
			code, start = m.plain.text[start-1:end], start-1
		}
		m.tracer.Mention(code, start, strings.Trim(m.plain.text[lineStart:start], " \t$") != "")
		return
	}
	quote := m.plain.text[lineStart+opening]
	for i := 0; i < len(code); i++ {
		switch code[i] {
		case '\\':
			i++
		case quote:
			code = code[:i]
		}
	}
	m.tracer.Mention(unescapeString.Replace(code), start, quote != '`' && m.plain.text[start-1] != quote)
}
