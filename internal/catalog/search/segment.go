package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync/atomic"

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
	fieldCount
)

// A posting is one term in one document: the document's number in the low 11
// bits, then how often each field has the term, in 5, 6 and 10 bits.
type posting uint32

const maxDocs = 1 << 11

var (
	countShift = [fieldCount]uint{11, 16, 22}
	countMax   = [fieldCount]posting{1<<5 - 1, 1<<6 - 1, 1<<10 - 1}
)

func (p posting) doc() int { return int(p % maxDocs) }

func (p posting) count(field int) posting { return p >> countShift[field] & countMax[field] }

// Sizes in a segment's file, in bytes. The package's comment gives the layout.
const (
	headCountsSize  = 3 * 4
	headDocSize     = 8 + 4*fieldCount
	entryHeaderSize = 8 + 4 + 4
	postingSize     = 4
)

// maxBucketBits keeps a damaged head from causing a huge allocation.
const maxBucketBits = 24

// A segment holds the head block of one immutable file of the index. A reader fetches the other blocks.
type segment struct {
	path string // "" if the segment is in memory
	data []byte // all its bytes, if it is in memory

	keys       []Key                // by document
	lengths    [][fieldCount]uint32 // the number of terms in each field, by document
	terms      int                  // how many different terms it has
	bucketBits uint                 // how many of a term's top bits choose its bucket
	offsets    []byte               // where each block starts, still encoded

	damaged atomic.Bool
}

// loadSegment reads the head of the segment in a file, or in data if path is "". The only error is ErrDamaged.
func loadSegment(path string, data []byte) (*segment, error) {
	s := &segment{path: path, data: data}
	r, err := s.open()
	if err != nil {
		return nil, err
	}
	defer r.close()

	size, err := r.file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, ErrDamaged
	}
	trailer := make([]byte, 4+len(format))
	headEnd := size - int64(len(trailer))
	_, err = r.file.ReadAt(trailer, headEnd)
	if err != nil || string(trailer[4:]) != format {
		return nil, ErrDamaged
	}

	headSize := int64(le.Uint32(trailer))
	head, err := r.readBlock(headEnd-headSize, headEnd)
	if err != nil || !s.decodeHead(head) {
		return nil, ErrDamaged
	}
	return s, nil
}

// decodeHead fills in the segment from its head block, and reports whether that block is well formed.
func (s *segment) decodeHead(head []byte) bool {
	if len(head) < headCountsSize {
		return false
	}
	docs := int(le.Uint32(head))
	s.terms = int(le.Uint32(head[4:]))
	s.bucketBits = uint(le.Uint32(head[8:]))
	head = head[headCountsSize:]
	if docs > maxDocs || s.bucketBits > maxBucketBits {
		return false
	}

	blocks := docs + 1<<s.bucketBits
	if len(head) != docs*headDocSize+4*(blocks+1) {
		return false
	}

	s.keys = make([]Key, docs)
	s.lengths = make([][fieldCount]uint32, docs)
	for doc := range docs {
		s.keys[doc] = Key(le.Uint64(head))
		for field := range fieldCount {
			s.lengths[doc][field] = le.Uint32(head[8+4*field:])
		}
		head = head[headDocSize:]
	}
	s.offsets = bytes.Clone(head)
	return true
}

// markDamaged makes the next Sync replace the segment, and returns ErrDamaged.
func (s *segment) markDamaged() error {
	s.damaged.Store(true)
	return ErrDamaged
}

// checksum is seeded with the block's offset, so that a hole of zeros fails it.
func checksum(block []byte, start int64) uint32 {
	return crc32.Update(uint32(start)+1, castagnoli, block)
}

// bucketOf returns the bucket of a term in a dictionary of 1<<bucketBits buckets.
func bucketOf(term words.Term, bucketBits uint) int {
	return int(term >> (64 - bucketBits))
}

// wideNumber says that a term's number follows in four bytes. Varints are
// smaller, but their unpredictable branches took half of a query's time.
const wideNumber = 0xFFFF

func appendNumber(b []byte, number uint32) []byte {
	if number < wideNumber {
		return le.AppendUint16(b, uint16(number))
	}
	b = le.AppendUint16(b, wideNumber)
	return le.AppendUint32(b, number)
}

// decodeNumbers fills numbers from b, and reports whether b has that many and all are below limit.
func decodeNumbers(numbers []uint32, b []byte, limit uint32) bool {
	at := 0
	for i := range numbers {
		if at+2 > len(b) {
			return false
		}
		number := uint32(b[at]) | uint32(b[at+1])<<8
		at += 2
		if number == wideNumber && at+4 <= len(b) {
			number = le.Uint32(b[at:])
			at += 4
		}

		if number >= limit {
			return false
		}
		numbers[i] = number
	}
	return true
}
