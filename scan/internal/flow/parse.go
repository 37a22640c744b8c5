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
	maxStatement = 512 << 10
	maxFrames    = 3000
)

var (
	errLong = errors.New("a shell statement is longer than 512 KiB")
	errDeep = errors.New("its shell code nests too deeply")

	parsers = sync.Pool{New: func() any { return syntax.NewParser() }}
)

// A guardedReader stops the parser, which has no limits of its own, before one
// statement exhausts the memory or the stack.
type guardedReader struct {
	src         string
	read, limit int
}

func (r *guardedReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	switch {
	case r.read == len(r.src):
		return 0, io.EOF
	case r.read > r.limit:
		return 0, errLong
	case r.read > 0 && runtime.Callers(maxFrames, frame[:]) > 0:
		return 0, errDeep
	}
	n := copy(p, r.src[r.read:])
	r.read += n
	return n, nil
}

var common = set(`git gh npm npx pnpm yarn node pip pip3 uv uvx python python3 go cargo make docker kubectl helm terraform aws az gcloud brew apt apt-get
	curl wget ssh scp rsync nc bash sh cat cp mv rm mkdir chmod tar zip unzip find grep sed jq base64 dd crontab echo printf eval export env sudo cd`)

// HasCommand reports whether some line of a text starts as a shell command does.
func HasCommand(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t$(")
		end := 0
		for end < len(line) && isWordByte(line[end]) {
			end++
		}
		if common[line[:end]] || line[:end] == "RUN" || end > 0 && strings.HasPrefix(line[end:], "=") {
			return true
		}
	}
	return false
}

// Shell follows a script or a code block that starts at offset. If guessed is
// set the text may be no shell at all.
func (t *Tracer) Shell(src string, offset int, guessed bool) {
	t.quiet, t.inProse, t.folder = guessed, false, ""
	t.shell(blankPlaceholders(src), offset)
}

// Mention follows a command that stands in other text, for as far as it parses.
// If bare is set, nothing marks where it ends.
func (t *Tracer) Mention(src string, offset int, bare bool) {
	t.quiet, t.inProse, t.folder, t.base = true, bare, "", offset
	src = blankPlaceholders(src)
	for range 3 {
		_, _, err := t.statements(src)
		failure, ok := errors.AsType[syntax.ParseError](err)
		if !ok || int(failure.Pos.Offset()) >= len(src) {
			return
		}
		src = src[:failure.Pos.Offset()]
	}
}

// shell goes on at the next line after a statement that does not parse, as
// documents mix commands with their output.
func (t *Tracer) shell(src string, offset int) (output value) {
	for src != "" {
		if t.nesting == 0 {
			t.base = offset
		}
		out, r, err := t.statements(src)
		if output = output.then("\n", out); err == nil {
			break
		}
		done := max(r.limit-maxStatement, 0)
		if errors.Is(err, errLong) || errors.Is(err, errDeep) {
			t.observer.GaveUp(err.Error())
			done = r.read
		} else if !t.spend(r.read - done) {
			break
		}
		rest := strings.TrimLeft(src[min(done, len(src)):], " \t\n;")
		_, rest, _ = strings.Cut(rest, "\n")
		src, offset = rest, offset+len(src)-len(rest)
	}
	return output
}

func (t *Tracer) statements(src string) (output value, r *guardedReader, err error) {
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	r = &guardedReader{src: src, limit: maxStatement}
	// A here-document is read only at the end of its line, so following lags a little.
	var pending []*syntax.Stmt
	follow := func(stmts []*syntax.Stmt) { output = output.then("\n", t.stmts(stmts, value{})) }
	for stmt, failure := range parser.StmtsSeq(r) {
		if failure != nil {
			err = failure
			continue
		}
		r.limit = max(r.limit, int(stmt.End().Offset())+maxStatement)
		const lag = 64
		if pending = append(pending, stmt); len(pending) == 2*lag {
			follow(pending[:lag])
			pending = append(pending[:0], pending[lag:]...)
		}
	}
	follow(pending)
	return output, r, err
}

// blankPlaceholders makes a word of each <placeholder>, which would otherwise be
// two redirections. Offsets stay as they were.
func blankPlaceholders(src string) string {
	var changed []byte
	for i := 0; i < len(src); i++ {
		next := strings.IndexByte(src[i:], '<')
		if next < 0 {
			break
		}
		i += next
		end := i + 1
		for end < len(src) && end-i < 60 && (isWordByte(src[end]) || end > i+1 && strings.IndexByte("-./:| ", src[end]) >= 0) {
			end++
		}
		if end == i+1 || end == len(src) || src[end] != '>' || src[end-1] == ' ' || i > 0 && src[i-1] == '<' {
			continue
		}
		if changed == nil {
			changed = []byte(src)
		}
		for ; i <= end; i++ {
			changed[i] = 'X'
		}
		i = end
	}
	if changed == nil {
		return src
	}
	return string(changed)
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}
