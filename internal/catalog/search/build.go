package search

import (
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/knack/knack/internal/catalog/search/words"
)

// A Document is the text by which a skill is found.
type Document struct {
	Name        string
	Description string
	Body        string
}

// documentTerms are the terms of each field of a document, in order.
type documentTerms [fieldCount][]words.Term

// split replaces the terms with those of a document, and reuses their memory.
func (t *documentTerms) split(splitter *words.Splitter, d Document) {
	t[inName] = splitter.Append(t[inName][:0], d.Name)
	t[inName] = words.AppendIdeographs(t[inName], d.Name)

	t[inDescription] = splitter.Append(t[inDescription][:0], d.Description)
	t[inDescription] = words.AppendIdeographs(t[inDescription], d.Description)

	t[inBody] = splitter.Append(t[inBody][:0], d.Body)
}

// These end a segment early, which bounds a builder's memory for any text.
const (
	maxTextBytes = 6 << 20
	maxTerms     = 1 << 18
)

// A builder makes one segment after another, and reuses its memory.
type builder struct {
	file    []byte // the blocks so far
	offsets []byte // where each of those starts
	docs    []byte // the documents' part of the head
	count   int    // of documents

	numbers map[words.Term]uint32 // each term's index in terms
	terms   []builtTerm
	hits    []hit // in the order of their documents
}

// A builtTerm is a term in the segment that is being built.
type builtTerm struct {
	term    words.Term
	docs    uint32 // how many documents have it
	lastHit uint32 // its latest entry in the builder's hits, counted from 1
}

// A hit is a posting, and the number of its term.
type hit struct {
	number  uint32
	posting posting
}

func (b *builder) full() bool {
	return b.count == maxDocs || len(b.file) >= maxTextBytes || len(b.terms) >= maxTerms
}

// add writes a document's text block, and counts its terms.
func (b *builder) add(key Key, document *documentTerms) {
	if b.numbers == nil {
		b.numbers = map[words.Term]uint32{}
	}
	start := len(b.file)
	earlierHits := uint32(len(b.hits))

	b.docs = le.AppendUint64(b.docs, uint64(key))
	for _, term := range document[inName] {
		b.file = le.AppendUint64(b.file, uint64(term))
	}
	for field, terms := range document {
		b.docs = le.AppendUint32(b.docs, uint32(len(terms)))
		b.addField(field, terms, earlierHits)
	}

	b.file = le.AppendUint32(b.file, checksum(b.file[start:], int64(start)))
	b.offsets = le.AppendUint32(b.offsets, uint32(start))
	b.count++
}

// addField writes and counts the terms of one field. The first earlierHits hits are other documents'.
func (b *builder) addField(field int, terms []words.Term, earlierHits uint32) {
	for _, term := range terms {
		number, known := b.numbers[term]
		if !known {
			number = uint32(len(b.terms))
			b.numbers[term] = number
			b.terms = append(b.terms, builtTerm{term: term})
		}
		b.file = appendNumber(b.file, number)

		t := &b.terms[number]
		if t.lastHit <= earlierHits { // the term is new to this document
			b.hits = append(b.hits, hit{number: number, posting: posting(b.count)})
			t.docs++
			t.lastHit = uint32(len(b.hits))
		}

		p := &b.hits[t.lastHit-1].posting
		if p.count(field) < countMax[field] {
			*p += 1 << countShift[field]
		}
	}
}

// finish returns the segment's bytes, which last until the next add, and empties the builder.
func (b *builder) finish() []byte {
	const termsPerBucket = 8
	bucketBits := uint(bits.Len(uint(len(b.terms) / termsPerBucket)))
	b.writeBuckets(bucketBits)
	b.writeHead(bucketBits)
	file := b.file

	clear(b.numbers)
	*b = builder{
		file:    file[:0],
		offsets: b.offsets[:0],
		docs:    b.docs[:0],
		numbers: b.numbers,
		terms:   b.terms[:0],
		hits:    b.hits[:0],
	}
	return file
}

// writeHead writes the head block and the trailer.
func (b *builder) writeHead(bucketBits uint) {
	start := len(b.file)
	b.file = le.AppendUint32(b.file, uint32(b.count))
	b.file = le.AppendUint32(b.file, uint32(len(b.terms)))
	b.file = le.AppendUint32(b.file, uint32(bucketBits))
	b.file = append(b.file, b.docs...)
	b.file = append(b.file, b.offsets...)
	b.file = le.AppendUint32(b.file, uint32(start)) // where the last bucket ends
	b.file = le.AppendUint32(b.file, checksum(b.file[start:], int64(start)))

	b.file = le.AppendUint32(b.file, uint32(len(b.file)-start))
	b.file = append(b.file, format...)
}

// writeBuckets lays the dictionary out with room for the postings, drops each
// hit into its place, and then seals the blocks.
func (b *builder) writeBuckets(bucketBits uint) {
	starts := b.reserveBuckets(bucketBits)
	ends := slices.Clone(starts) // of what each bucket holds so far

	nextPosting := make([]uint32, len(b.terms))
	for number, t := range b.terms {
		bucket := bucketOf(t.term, bucketBits)
		at := ends[bucket]
		le.PutUint64(b.file[at:], uint64(t.term))
		le.PutUint32(b.file[at+8:], uint32(number))
		le.PutUint32(b.file[at+12:], t.docs)
		nextPosting[number] = at + entryHeaderSize
		ends[bucket] += entryHeaderSize + postingSize*t.docs
	}

	for _, h := range b.hits {
		le.PutUint32(b.file[nextPosting[h.number]:], uint32(h.posting))
		nextPosting[h.number] += postingSize
	}

	for bucket, start := range starts {
		end := ends[bucket]
		le.PutUint32(b.file[end:], checksum(b.file[start:end], int64(start)))
		b.offsets = le.AppendUint32(b.offsets, start)
	}
}

// reserveBuckets extends the file by the size of the bucket blocks, and returns where each starts.
func (b *builder) reserveBuckets(bucketBits uint) []uint32 {
	sizes := make([]uint32, 1<<bucketBits)
	for _, t := range b.terms {
		sizes[bucketOf(t.term, bucketBits)] += entryHeaderSize + postingSize*t.docs
	}

	starts := make([]uint32, len(sizes))
	end := uint32(len(b.file))
	for bucket, size := range sizes {
		starts[bucket] = end
		end += size + crc32.Size
	}
	b.file = slices.Grow(b.file, int(end)-len(b.file))[:end]
	return starts
}
