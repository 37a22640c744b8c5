package flow

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxStatement = 512 << 10 // bytes of one shell statement
	maxFrames    = 3000      // depth of the call stack while parsing
)

var (
	errTooLong = errors.New("a shell statement is longer than 512 KiB")
	errTooDeep = errors.New("its shell code nests too deeply")

	parsers = sync.Pool{New: func() any { return syntax.NewParser() }}
)

// A guardedReader stops the shell parser, which has no limits of its own, before
// one statement exhausts the memory or the stack.
type guardedReader struct {
	src    string
	read   int // bytes handed to the parser
	parsed int // the end of the last whole statement
}

func (r *guardedReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	switch {
	case r.read == len(r.src):
		return 0, io.EOF
	case r.read > r.parsed+maxStatement:
		return 0, errTooLong
	case r.read > 0 && runtime.Callers(maxFrames, frame[:]) > 0:
		return 0, errTooDeep
	}

	n := copy(p, r.src[r.read:])
	r.read += n
	return n, nil
}

// commonCommands are well enough known to be taken for commands in text that may not be shell.
var commonCommands = wordSet(`git gh npm npx pnpm yarn node pip pip3 uv uvx python python3 go cargo make docker
	kubectl helm terraform aws az gcloud brew apt apt-get curl wget ssh scp rsync nc bash sh cat cp mv rm mkdir
	chmod tar zip unzip find grep sed jq base64 dd crontab echo printf eval export env sudo cd`)

// HasCommand reports whether some line of a text starts as a shell command does.
func HasCommand(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t$(")
		end := 0
		for end < len(line) && isWordByte(line[end]) {
			end++
		}

		word := line[:end]
		isAssignment := word != "" && strings.HasPrefix(line[end:], "=")
		if commonCommands[word] || word == "RUN" || isAssignment {
			return true
		}
	}
	return false
}

// Shell follows a shell script or code block that starts at an offset in the file.
// If guessed is set, the text may be no shell at all.
func (t *Tracer) Shell(src string, offset int, guessed bool) {
	t.begin(offset)
	t.guessed = guessed
	t.shell(blankPlaceholders(src), offset)
}

// Mention follows a command that stands in other text, for as far as the command
// parses. If inProse is set, nothing marks where the command ends.
func (t *Tracer) Mention(src string, offset int, inProse bool) {
	const attempts = 3

	t.begin(offset)
	t.guessed = true
	t.inProse = inProse

	src = blankPlaceholders(src)
	for range attempts {
		_, err := t.parseAndFollow(&guardedReader{src: src})
		failure, ok := errors.AsType[syntax.ParseError](err)
		if !ok || int(failure.Pos.Offset()) >= len(src) {
			return
		}
		src = src[:failure.Pos.Offset()]
	}
}

// shell follows shell source, and returns what it prints. After a statement that does
// not parse it goes on at the next line, as documents mix commands with their output.
func (t *Tracer) shell(src string, offset int) value {
	var output value
	for src != "" {
		if t.nesting == 0 {
			t.base = offset
		}

		reader := &guardedReader{src: src}
		printed, err := t.parseAndFollow(reader)
		output = output.concat("\n", printed)
		if err == nil {
			break
		}

		done := reader.parsed
		if errors.Is(err, errTooLong) || errors.Is(err, errTooDeep) {
			t.observer.GaveUp(err.Error())
			done = reader.read
		} else if !t.spend(reader.read - done) {
			break
		}

		rest := strings.TrimLeft(src[min(done, len(src)):], " \t\n;")
		_, rest, _ = strings.Cut(rest, "\n")
		offset += len(src) - len(rest)
		src = rest
	}
	return output
}

// parseAndFollow follows the statements that parse. It returns what they print,
// along with the error that stopped the parser, if any.
func (t *Tracer) parseAndFollow(reader *guardedReader) (value, error) {
	// The parser fills in a here-document only at the end of its line, so
	// statements are followed a little later than they are parsed.
	const lag = 64

	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)

	var output value
	var pending []*syntax.Stmt
	var parseErr error
	for stmt, err := range parser.StmtsSeq(reader) {
		if err != nil {
			parseErr = err
			continue
		}

		reader.parsed = max(reader.parsed, int(stmt.End().Offset()))
		pending = append(pending, stmt)
		if len(pending) == 2*lag {
			output = output.concat("\n", t.stmts(pending[:lag], value{}))
			pending = append(pending[:0], pending[lag:]...)
		}
	}
	output = output.concat("\n", t.stmts(pending, value{}))
	return output, parseErr
}

// blankPlaceholders overwrites each <placeholder> with Xs, because a shell would read
// the angle brackets as two redirections. Offsets stay as they were.
func blankPlaceholders(src string) string {
	var blanked []byte
	for i := 0; i < len(src); i++ {
		next := strings.IndexByte(src[i:], '<')
		if next < 0 {
			break
		}
		i += next

		end, ok := placeholderEnd(src, i)
		if !ok {
			continue
		}
		if blanked == nil {
			blanked = []byte(src)
		}
		for j := i; j <= end; j++ {
			blanked[j] = 'X'
		}
		i = end
	}

	if blanked == nil {
		return src
	}
	return string(blanked)
}

// placeholderEnd returns the index of the > that closes a placeholder, if the < at start opens one.
func placeholderEnd(src string, start int) (int, bool) {
	const longest = 60

	isHereDocument := start > 0 && src[start-1] == '<'
	if isHereDocument || start+1 == len(src) || !isWordByte(src[start+1]) {
		return 0, false
	}

	end := start + 1
	for end < len(src) && end-start < longest && onlyWordBytesOr(src[end:end+1], "-./:| ") {
		end++
	}
	return end, end < len(src) && src[end] == '>' && src[end-1] != ' '
}
