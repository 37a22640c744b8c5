package search

import (
	"bytes"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/knack/knack/internal/catalog/search/words"
)

// A reader has a segment open for one query or merge. Nothing stays open between those,
// so an index needs no closing. The only error of its methods is ErrDamaged.
type reader struct {
	*segment
	file interface {
		io.ReaderAt
		io.Seeker
	}
	buf []byte // holds the last block that was read
}

// readers keeps the buffers of closed readers for the next query.
var readers = sync.Pool{New: func() any { return new(reader) }}

func (s *segment) open() (*reader, error) {
	r, _ := readers.Get().(*reader)
	r.segment = s
	if s.path == "" {
		r.file = bytes.NewReader(s.data)
		return r, nil
	}

	file, err := os.OpenFile(s.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, s.markDamaged()
	}
	r.file = file
	return r, nil
}

func (r *reader) close() {
	if file, ok := r.file.(io.Closer); ok {
		file.Close()
	}
	*r = reader{buf: r.buf}
	readers.Put(r)
}

// readBlock reads and checks the block between two offsets. The result lasts until the next read.
func (r *reader) readBlock(start, end int64) ([]byte, error) {
	size := int(end-start) - crc32.Size
	if start < 0 || size < 0 {
		return nil, r.markDamaged()
	}

	r.buf = slices.Grow(r.buf[:0], size+crc32.Size)[:size+crc32.Size]
	_, err := r.file.ReadAt(r.buf, start)
	if err != nil || le.Uint32(r.buf[size:]) != checksum(r.buf[:size], start) {
		return nil, r.markDamaged()
	}
	return r.buf[:size], nil
}

// block reads a block by its number. The documents' texts come first, and then the buckets.
func (r *reader) block(i int) ([]byte, error) {
	start := le.Uint32(r.offsets[4*i:])
	end := le.Uint32(r.offsets[4*i+4:])
	return r.readBlock(int64(start), int64(end))
}

// An entry is a term in a segment's dictionary.
type entry struct {
	term     words.Term
	number   uint32 // what stands for the term in the segment's texts
	postings []byte // in the reader's buffer
}

// eachEntry calls yield with the entries of one bucket, until yield returns false.
func (r *reader) eachEntry(bucket int, yield func(entry) bool) error {
	block, err := r.block(len(r.keys) + bucket)
	if err != nil {
		return err
	}

	for len(block) > 0 {
		if len(block) < entryHeaderSize {
			return r.markDamaged()
		}
		term := words.Term(le.Uint64(block))
		number := le.Uint32(block[8:])
		postings := int(le.Uint32(block[12:]))
		if int(number) >= r.terms || postings > (len(block)-entryHeaderSize)/postingSize {
			return r.markDamaged()
		}

		end := entryHeaderSize + postingSize*postings
		if !yield(entry{term: term, number: number, postings: block[entryHeaderSize:end]}) {
			break
		}
		block = block[end:]
	}
	return nil
}

// find returns a term's entry, which has no postings if the segment lacks the term.
func (r *reader) find(term words.Term) (entry, error) {
	var found entry
	err := r.eachEntry(bucketOf(term, r.bucketBits), func(e entry) bool {
		if e.term != term {
			return true
		}
		found = e
		return false
	})
	return found, err
}

// text returns a document's name as terms, and all its fields as term numbers.
// It reuses the slice of numbers that it is given.
func (r *reader) text(doc int, numbers []uint32) ([]words.Term, []uint32, error) {
	block, err := r.block(doc)
	if err != nil {
		return nil, nil, err
	}

	lengths := r.lengths[doc]
	if len(block) < 8*int(lengths[inName]) {
		return nil, nil, r.markDamaged()
	}
	name := make([]words.Term, lengths[inName])
	for i := range name {
		name[i] = words.Term(le.Uint64(block))
		block = block[8:]
	}

	count := int(lengths[inName]) + int(lengths[inDescription]) + int(lengths[inBody])
	if count > len(block)/2 {
		return nil, nil, r.markDamaged()
	}
	numbers = slices.Grow(numbers[:0], count)[:count]
	if !decodeNumbers(numbers, block, uint32(r.terms)) {
		return nil, nil, r.markDamaged()
	}
	return name, numbers, nil
}

// dictionary returns all the segment's terms, by number.
func (r *reader) dictionary() ([]words.Term, error) {
	terms := make([]words.Term, r.terms)
	for bucket := range 1 << r.bucketBits {
		err := r.eachEntry(bucket, func(e entry) bool {
			terms[e.number] = e.term
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// eachDocument calls yield with some of a segment's documents as they were added, for a merge.
// The terms last only for the call.
func (s *segment) eachDocument(docs []int, yield func(doc int, terms *documentTerms)) error {
	r, err := s.open()
	if err != nil {
		return err
	}
	defer r.close()

	dictionary, err := r.dictionary()
	if err != nil {
		return err
	}

	var terms documentTerms
	var numbers []uint32
	for _, doc := range docs {
		_, numbers, err = r.text(doc, numbers)
		if err != nil {
			return err
		}

		rest := numbers
		for field, length := range s.lengths[doc] {
			terms[field] = terms[field][:0]
			for _, number := range rest[:length] {
				terms[field] = append(terms[field], dictionary[number])
			}
			rest = rest[length:]
		}
		yield(doc, &terms)
	}
	return nil
}
