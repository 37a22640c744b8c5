package script

import (
	"strings"

	"github.com/knack/knack/internal/text"
)

// A cappedBuffer keeps the start and the end of a stream, up to limit bytes in all. The end is kept
// because errors come last.
type cappedBuffer struct {
	limit int
	head  []byte
	tail  []byte
	total int64 // how many bytes were written
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	headLimit := b.limit / 2
	tailLimit := b.limit - headLimit
	b.total += int64(len(p))

	forHead := min(headLimit-len(b.head), len(p))
	b.head = append(b.head, p[:forHead]...)
	b.tail = append(b.tail, p[forHead:]...)

	// Moving the tail down reuses its array, however much the script writes.
	if excess := len(b.tail) - tailLimit; excess > 0 {
		copy(b.tail, b.tail[excess:])
		b.tail = b.tail[:tailLimit]
	}
	return len(p), nil
}

// String returns what was kept as valid UTF-8, with a note of how much is missing in between.
func (b *cappedBuffer) String() string {
	gap := ""
	if omitted := b.total - int64(len(b.head)+len(b.tail)); omitted > 0 {
		gap = "\n[" + text.Size(omitted) + " left out]\n"
	}
	return strings.ToValidUTF8(string(b.head)+gap+string(b.tail), "\uFFFD")
}
