package search

import (
	"math"
	"sync"

	"github.com/knack/knack/internal/catalog/search/words"
)

// A Corpus is the documents that one asker may find. Other documents in the same segments count for
// nothing, so a score does not depend on the cache's past. A Corpus is safe for concurrent use.
type Corpus struct {
	refs  []Ref // by id
	size  int   // how many of refs are documents
	parts []*part
	scale [][fieldCount]float32 // what one occurrence in each field counts, by id

	mu     sync.Mutex
	counts map[words.Term]int // how many documents have a term, for the terms of names seen so far
}

// A part is a segment that holds some of a corpus's documents.
type part struct {
	*segment
	ids  [maxDocs]int32 // the id of each of the segment's documents, or -1 if the corpus lacks it
	live int            // how many of the segment's documents the corpus has
}

func newPart(s *segment) *part {
	p := &part{segment: s}
	for doc := range p.ids {
		p.ids[doc] = -1
	}
	return p
}

// countLive returns how many of some postings are of the corpus's documents.
func (p *part) countLive(postings []byte) int {
	count := len(postings) / postingSize
	if p.live == len(p.keys) {
		return count
	}

	for i := 0; i+postingSize <= len(postings); i += postingSize {
		id := p.ids[posting(le.Uint32(postings[i:])).doc()]
		count += int(id >> 31) // -1 for a negative id and else 0, without a branch
	}
	return count
}

// NewCorpus returns a corpus in which a document's id is its index in refs.
func NewCorpus(refs []Ref) *Corpus {
	c := &Corpus{refs: refs, counts: map[words.Term]int{}}
	parts := map[*segment]*part{}
	var totalLength [fieldCount]float64

	for id, ref := range refs {
		if ref.segment == nil {
			continue
		}
		p := parts[ref.segment]
		if p == nil {
			p = newPart(ref.segment)
			parts[ref.segment] = p
			c.parts = append(c.parts, p)
		}

		p.ids[ref.doc] = int32(id)
		p.live++
		c.size++
		for field, length := range p.lengths[ref.doc] {
			totalLength[field] += float64(length)
		}
	}

	c.setScales(totalLength)
	return c
}

// setScales weighs each field of each document, less the longer the field is than the corpus's average.
func (c *Corpus) setScales(totalLength [fieldCount]float64) {
	c.scale = make([][fieldCount]float32, len(c.refs))
	for id, ref := range c.refs {
		if ref.segment == nil {
			continue
		}
		for field, length := range ref.segment.lengths[ref.doc] {
			relative := float64(length) * float64(c.size) / max(totalLength[field], 1)
			bias := lengthBias[field]
			c.scale[id][field] = float32(fieldWeight[field] / (1 - bias + bias*relative))
		}
	}
}

// rarity is BM25's inverse document frequency, for a term that some number of documents have.
func (c *Corpus) rarity(docs int) float64 {
	return math.Log(1 + (float64(c.size-docs)+0.5)/(float64(docs)+0.5))
}
