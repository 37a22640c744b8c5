package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/knack/knack/internal/catalog/search/words"
)

// format changes whenever the layout, the terms or the indexed fields do.
const format = "knack search 1"

// ErrDamaged says that a segment is gone or corrupt. The next Sync replaces it.
var ErrDamaged = errors.New("the search cache is damaged")

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// The fields of a document.
const (
	inName = iota
	inDescription
	inBody
	fields
)

// A posting is one term in one document: the document's number in the low 11
// bits, then how often each field has the term, in 5, 6 and 10 bits.
type posting uint32

const maxDocs = 1 << 11

var (
	countShift = [fields]uint{11, 16, 22}
	countMax   = [fields]posting{1<<5 - 1, 1<<6 - 1, 1<<10 - 1}
)

func (p posting) doc() int { return int(p % maxDocs) }

func (p posting) count(field int) posting { return p >> countShift[field] & countMax[field] }

// A segment is the head of one, and the way to the rest.
type segment struct {
	path string // "" if it is in memory
	data []byte

	keys       []Key
	lengths    [][fields]uint32
	terms      int
	bucketBits uint
	offsets    []byte

	damaged atomic.Bool
}

func loadSegment(path string, data []byte) (*segment, error) {
	s := &segment{path: path, data: data}
	r, err := s.open()
	if err != nil {
		return nil, err
	}
	defer r.close()
	size, err := r.file.Seek(0, io.SeekEnd)
	trailer := make([]byte, 4+len(format))
	end := size - int64(len(trailer))
	if err == nil {
		_, err = r.file.ReadAt(trailer, end)
	}
	if err != nil || string(trailer[4:]) != format {
		return nil, ErrDamaged
	}
	head, err := r.between(end-int64(le.Uint32(trailer)), end)
	if err != nil || !s.readHead(head) {
		return nil, ErrDamaged
	}
	return s, nil
}

func (s *segment) readHead(head []byte) bool {
	const counts, perDoc = 3 * 4, 8 + 4*fields
	if len(head) < counts {
		return false
	}
	docs := int(le.Uint32(head))
	s.terms, s.bucketBits, head = int(le.Uint32(head[4:])), uint(le.Uint32(head[8:])), head[counts:]
	if docs > maxDocs || s.bucketBits > 24 || len(head) != docs*perDoc+4*(docs+1<<s.bucketBits+1) {
		return false
	}
	s.keys, s.lengths = make([]Key, docs), make([][fields]uint32, docs)
	for d := range docs {
		s.keys[d] = Key(le.Uint64(head))
		for f := range fields {
			s.lengths[d][f] = le.Uint32(head[8+4*f:])
		}
		head = head[perDoc:]
	}
	s.offsets = bytes.Clone(head)
	return true
}

// A reader has a segment open for one query or merge. Nothing stays open
// between them, so an index needs no closing.
type reader struct {
	*segment
	file interface {
		io.ReaderAt
		io.Seeker
	}
	buf []byte // holds the last block read
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (s *segment) open() (*reader, error) {
	r, _ := readers.Get().(*reader)
	r.segment, r.file = s, bytes.NewReader(s.data)
	if s.path != "" {
		f, err := os.OpenFile(s.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, s.fail()
		}
		r.file = f
	}
	return r, nil
}

func (r *reader) close() {
	if f, ok := r.file.(io.Closer); ok {
		f.Close()
	}
	*r = reader{buf: r.buf}
	readers.Put(r)
}

func (s *segment) fail() error {
	s.damaged.Store(true)
	return ErrDamaged
}

func (r *reader) between(start, end int64) ([]byte, error) {
	size := int(end-start) - crc32.Size
	if start < 0 || size < 0 {
		return nil, r.fail()
	}
	r.buf = slices.Grow(r.buf[:0], size+crc32.Size)[:size+crc32.Size]
	if _, err := r.file.ReadAt(r.buf, start); err != nil || le.Uint32(r.buf[size:]) != checksum(r.buf[:size], start) {
		return nil, r.fail()
	}
	return r.buf[:size], nil
}

// checksum is seeded with the block's place, so that a hole of zeros fails it.
func checksum(block []byte, start int64) uint32 {
	return crc32.Update(uint32(start)+1, castagnoli, block)
}

func (r *reader) block(i int) ([]byte, error) {
	return r.between(int64(le.Uint32(r.offsets[4*i:])), int64(le.Uint32(r.offsets[4*i+4:])))
}

// An entry is a term in a segment's dictionary.
type entry struct {
	term     words.Term
	number   uint32
	postings []byte // in the reader's buffer
}

func (s *segment) bucketOf(term words.Term) int { return int(term >> (64 - s.bucketBits)) }

// eachEntry visits the entries of one bucket until visit returns false.
func (r *reader) eachEntry(bucket int, visit func(entry) bool) error {
	block, err := r.block(len(r.keys) + bucket)
	for len(block) > 0 {
		const fixed = 16
		if len(block) < fixed || int(le.Uint32(block[8:])) >= r.terms || int(le.Uint32(block[12:])) > (len(block)-fixed)/4 {
			return r.fail()
		}
		end := fixed + 4*int(le.Uint32(block[12:]))
		if !visit(entry{words.Term(le.Uint64(block)), le.Uint32(block[8:]), block[fixed:end]}) {
			break
		}
		block = block[end:]
	}
	return err
}

// find returns a term's entry, which has no postings if the segment lacks it.
func (r *reader) find(term words.Term) (found entry, err error) {
	err = r.eachEntry(r.bucketOf(term), func(e entry) bool {
		if e.term == term {
			found = e
		}
		return e.term != term
	})
	return found, err
}

// text returns a document's name as terms, and all its fields as term numbers.
// It reuses the slice that it is given.
func (r *reader) text(doc int, numbers []uint32) ([]words.Term, []uint32, error) {
	block, err := r.block(doc)
	lengths := r.lengths[doc]
	if err != nil || len(block) < 8*int(lengths[inName]) {
		return nil, nil, r.fail()
	}
	name := make([]words.Term, lengths[inName])
	for i := range name {
		name[i], block = words.Term(le.Uint64(block)), block[8:]
	}
	count := int(lengths[inName]) + int(lengths[inDescription]) + int(lengths[inBody])
	if count > len(block)/2 {
		return nil, nil, r.fail()
	}
	numbers = slices.Grow(numbers[:0], count)[:count]
	if !decodeNumbers(numbers, block, uint32(r.terms)) {
		return nil, nil, r.fail()
	}
	return name, numbers, nil
}

// wideNumber says that a term's number follows in four bytes. Varints are
// smaller, but their unpredictable branches took half of a query's time.
const wideNumber = 0xFFFF

func appendNumber(b []byte, number uint32) []byte {
	if number < wideNumber {
		return le.AppendUint16(b, uint16(number))
	}
	return le.AppendUint32(le.AppendUint16(b, wideNumber), number)
}

func decodeNumbers(numbers []uint32, b []byte, limit uint32) bool {
	at := 0
	for i := range numbers {
		if at+2 > len(b) {
			return false
		}
		number := uint32(b[at]) | uint32(b[at+1])<<8
		if at += 2; number == wideNumber && at+4 <= len(b) {
			number, at = le.Uint32(b[at:]), at+4
		}
		if numbers[i] = number; number >= limit {
			return false
		}
	}
	return true
}
