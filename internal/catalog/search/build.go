package search

import (
	"math/bits"
	"slices"

	"github.com/knack/knack/internal/catalog/search/words"
)

// A Document is the text by which a skill is found.
type Document struct{ Name, Description, Body string }

// analysed is a document as terms.
type analysed [fields][]words.Term

func (a *analysed) split(sp *words.Splitter, d Document) {
	a[inName] = words.AppendIdeographs(sp.Append(a[inName][:0], d.Name), d.Name)
	a[inDescription] = words.AppendIdeographs(sp.Append(a[inDescription][:0], d.Description), d.Description)
	a[inBody] = sp.Append(a[inBody][:0], d.Body)
}

// These end a segment early, which bounds a builder's memory for any text.
const (
	maxTextBytes = 6 << 20
	maxTerms     = 1 << 18
)

// A builder makes one segment after another.
type builder struct {
	file    []byte // the text blocks so far
	offsets []byte
	docs    []byte // their part of the head
	count   int

	numbers map[words.Term]uint32
	terms   []builtTerm
	hits    []hit // in the order of their documents
}

type builtTerm struct {
	term words.Term
	docs uint32
	last uint32 // its latest hit, counted from 1
}

type hit struct {
	number  uint32
	posting posting
}

func (b *builder) full() bool {
	return b.count == maxDocs || len(b.file) >= maxTextBytes || len(b.terms) >= maxTerms
}

func (b *builder) add(key Key, a *analysed) {
	if b.numbers == nil {
		b.numbers = map[words.Term]uint32{}
	}
	start, firstHit := len(b.file), uint32(len(b.hits))
	b.docs = le.AppendUint64(b.docs, uint64(key))
	for _, term := range a[inName] {
		b.file = le.AppendUint64(b.file, uint64(term))
	}
	for field, terms := range a {
		b.docs = le.AppendUint32(b.docs, uint32(len(terms)))
		for _, term := range terms {
			number, known := b.numbers[term]
			if !known {
				number = uint32(len(b.terms))
				b.numbers[term], b.terms = number, append(b.terms, builtTerm{term: term})
			}
			b.file = appendNumber(b.file, number)
			t := &b.terms[number]
			if t.last <= firstHit {
				b.hits = append(b.hits, hit{number, posting(b.count)})
				t.docs, t.last = t.docs+1, uint32(len(b.hits))
			}
			if p := &b.hits[t.last-1].posting; p.count(field) < countMax[field] {
				*p += 1 << countShift[field]
			}
		}
	}
	b.file = le.AppendUint32(b.file, checksum(b.file[start:], int64(start)))
	b.offsets = le.AppendUint32(b.offsets, uint32(start))
	b.count++
}

// finish returns the segment's bytes, which last until the next add.
func (b *builder) finish() []byte {
	const termsPerBucket = 8
	bucketBits := uint(bits.Len(uint(len(b.terms) / termsPerBucket)))
	b.writeBuckets(bucketBits)

	file, start := b.file, len(b.file)
	for _, n := range [...]int{b.count, len(b.terms), int(bucketBits)} {
		file = le.AppendUint32(file, uint32(n))
	}
	file = le.AppendUint32(append(append(file, b.docs...), b.offsets...), uint32(start))
	file = le.AppendUint32(file, checksum(file[start:], int64(start)))
	file = append(le.AppendUint32(file, uint32(len(file)-start)), format...)

	clear(b.numbers)
	*b = builder{file: file[:0], offsets: b.offsets[:0], docs: b.docs[:0], numbers: b.numbers, terms: b.terms[:0], hits: b.hits[:0]}
	return file
}

// writeBuckets lays the dictionary out with room for the postings, drops each
// hit into its place, and then seals the blocks.
func (b *builder) writeBuckets(bucketBits uint) {
	const entrySize, crcSize = 16, 4
	buckets := 1 << bucketBits
	ends := make([]uint32, buckets) // first of each bucket's size, then of what it holds so far
	for _, t := range b.terms {
		ends[t.term>>(64-bucketBits)] += entrySize + 4*t.docs
	}
	starts, at := make([]uint32, buckets), uint32(len(b.file))
	for i, size := range ends {
		starts[i], ends[i] = at, at
		at += size + crcSize
	}
	b.file = slices.Grow(b.file, int(at)-len(b.file))[:at]
	next := make([]uint32, len(b.terms)) // where each term's next posting goes
	for number, t := range b.terms {
		end := &ends[t.term>>(64-bucketBits)]
		le.PutUint64(b.file[*end:], uint64(t.term))
		le.PutUint32(b.file[*end+8:], uint32(number))
		le.PutUint32(b.file[*end+12:], t.docs)
		next[number] = *end + entrySize
		*end += entrySize + 4*t.docs
	}
	for _, h := range b.hits {
		le.PutUint32(b.file[next[h.number]:], uint32(h.posting))
		next[h.number] += 4
	}
	for i, start := range starts {
		le.PutUint32(b.file[ends[i]:], checksum(b.file[start:ends[i]], int64(start)))
		b.offsets = le.AppendUint32(b.offsets, start)
	}
}

// eachDocument gives back chosen documents as they were added, for a merge.
func (s *segment) eachDocument(docs []int, visit func(doc int, a *analysed)) error {
	r, err := s.open()
	if err != nil {
		return err
	}
	defer r.close()
	terms := make([]words.Term, s.terms)
	for bucket := range 1 << s.bucketBits {
		if err := r.eachEntry(bucket, func(e entry) bool { terms[e.number] = e.term; return true }); err != nil {
			return err
		}
	}
	var a analysed
	var numbers []uint32
	for _, doc := range docs {
		if _, numbers, err = r.text(doc, numbers); err != nil {
			return err
		}
		rest := numbers
		for field, length := range s.lengths[doc] {
			a[field] = a[field][:0]
			for _, number := range rest[:length] {
				a[field] = append(a[field], terms[number])
			}
			rest = rest[length:]
		}
		visit(doc, &a)
	}
	return nil
}
