package chat

import (
	"bytes"
	"io"
)

const (
	// In bracketed paste mode, a terminal sends these sequences around pasted text.
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// pastedNewline stands for a pasted line break while the line is being edited.
	pastedNewline = "␤"
)

// A pasteReader replaces each line break inside a paste with pastedNewline. That makes a paste one
// message, and keeps any of its lines from answering a question.
type pasteReader struct {
	source  io.Reader
	pending bytes.Buffer          // converted, and not yet read
	recent  [len(pasteStart)]byte // the latest bytes from source, since a sequence may span two reads
	inPaste bool
}

func (r *pasteReader) Read(p []byte) (int, error) {
	for r.pending.Len() == 0 {
		n, err := r.source.Read(p)
		if n == 0 {
			return 0, err
		}
		for _, b := range p[:n] {
			r.convert(b)
		}
	}
	return r.pending.Read(p)
}

func (r *pasteReader) convert(b byte) {
	last := len(r.recent) - 1
	previous := r.recent[last]
	copy(r.recent[:], r.recent[1:])
	r.recent[last] = b

	switch string(r.recent[:]) {
	case pasteStart:
		r.inPaste = true
	case pasteEnd:
		r.inPaste = false
	}

	isLineBreak := b == '\r' || b == '\n'
	switch {
	case !r.inPaste || !isLineBreak:
		r.pending.WriteByte(b)
	case b == '\n' && previous == '\r':
		// The two bytes are one line break, which has been written.
	default:
		r.pending.WriteString(pastedNewline)
	}
}
