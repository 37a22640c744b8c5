package runner

import (
	"bytes"
	"strings"
)

const (
	// maxEventBytes is the longest event that is read. Longer ones hold a tool's output, which is not kept.
	maxEventBytes = 32 << 20
	// maxComplaintBytes is how much is kept of standard error, where the cause of a crash comes last.
	maxComplaintBytes = 400
)

// A lineWriter passes on each line that is written to it.
type lineWriter struct {
	onLine  func(line []byte)
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(w.pending) < maxEventBytes {
			w.pending = append(w.pending, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

// flush passes on a line that has not been ended.
func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.onLine(w.pending)
	}
	w.pending = nil
}

// A tailWriter keeps the end of what is written to it.
type tailWriter struct{ tail []byte }

func (w *tailWriter) Write(p []byte) (int, error) {
	w.tail = append(w.tail, p...)
	w.tail = w.tail[max(0, len(w.tail)-maxComplaintBytes):]
	return len(p), nil
}

func (w *tailWriter) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(w.tail), ""))
}
