package search

import (
	"math"
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog/search/words"
)

// The formula's constants. docs/performance.md says what they were chosen on.
const (
	docSaturation   = 6  // BM25's k1
	querySaturation = 8  // BM25's k3
	scoredTerms     = 64 // the heaviest of a query
	leadBoost       = 16 // for the first of a long query's terms
	leadTerms       = 20
	longQuery       = 100
	reranked        = 100
	pairWeight      = 0.8
	nameBoost       = 0.3
)

var (
	fieldWeight = [fields]float64{12, 10, 1}
	lengthBias  = [fields]float64{0.5, 0.5, 0.9} // BM25's b
)

func saturate(count, k float64) float64 { return count * (k + 1) / (count + k) }

// A Corpus is the documents that one asker may find. Others in the same
// segments count for nothing, so a score does not depend on the cache's past.
// It is safe for concurrent use.
type Corpus struct {
	refs  []Ref
	size  int
	parts []*part
	scale [][fields]float32 // what one occurrence in each field of a document counts

	mu     sync.Mutex
	counts map[words.Term]int // of documents, for terms in names
}

// A part is a segment, and the id of each of its documents, or -1.
type part struct {
	*segment
	ids  [maxDocs]int32
	live int
}

// NewCorpus returns a corpus in which a document's id is its index in refs.
func NewCorpus(refs []Ref) *Corpus {
	c := &Corpus{refs: refs, scale: make([][fields]float32, len(refs)), counts: map[words.Term]int{}}
	var total [fields]float64
	parts := map[*segment]*part{}
	for id, ref := range refs {
		if ref.segment == nil {
			continue
		}
		p := parts[ref.segment]
		if p == nil {
			p = &part{segment: ref.segment}
			for doc := range p.ids {
				p.ids[doc] = -1
			}
			parts[ref.segment], c.parts = p, append(c.parts, p)
		}
		p.ids[ref.doc] = int32(id)
		p.live++
		c.size++
		for f, length := range p.lengths[ref.doc] {
			total[f] += float64(length)
		}
	}
	for id, ref := range refs {
		for f := 0; f < fields && ref.segment != nil; f++ {
			relative := float64(ref.segment.lengths[ref.doc][f]) * float64(c.size) / max(total[f], 1)
			c.scale[id][f] = float32(fieldWeight[f] / (1 - lengthBias[f] + lengthBias[f]*relative))
		}
	}
	return c
}

func (c *Corpus) rarity(docs int) float64 {
	return math.Log(1 + (float64(c.size-docs)+0.5)/(float64(docs)+0.5))
}

// A Hit is a document that matches.
type Hit struct {
	ID    int
	Score float64
}

// Compare orders hits best first, and equal ones by id.
func (h Hit) Compare(other Hit) int {
	if h.Score > other.Score {
		return -1
	} else if h.Score < other.Score {
		return 1
	}
	return h.ID - other.ID
}

// Best returns the highest of scores that are above zero, and how many are.
func Best(scores []float64, limit int) (hits []Hit, total int) {
	floor := 0.0
	for id, score := range scores {
		if score > 0 {
			total++
		}
		if score <= floor || limit <= 0 {
			continue
		}
		if hits = append(hits, Hit{id, score}); len(hits)/2 >= limit {
			slices.SortFunc(hits, Hit.Compare)
			hits, floor = hits[:limit], hits[limit-1].Score
		}
	}
	slices.SortFunc(hits, Hit.Compare)
	return hits[:min(max(limit, 0), len(hits))], total
}

// Score returns each document's score by id, which is 0 if it does not match.
// The only error is ErrDamaged.
func (c *Corpus) Score(text string) ([]float64, error) {
	r := ranking{Corpus: c, query: parseQuery(text), scores: make([]float64, len(c.refs))}
	if len(r.terms) == 0 {
		return r.scores, nil
	}
	for _, p := range c.parts {
		reader, err := p.open()
		if err != nil {
			return nil, err
		}
		defer reader.close()
		r.open = append(r.open, openPart{part: p, reader: reader})
	}
	for _, step := range []func() error{r.weigh, r.accumulate, r.rerank} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return r.scores, nil
}

// A ranking is one query's work.
type ranking struct {
	*Corpus
	*query
	open   []openPart
	scores []float64
}

type openPart struct {
	*part
	reader *reader
	known  []knownTerm // the query's terms that the segment has
}

type knownTerm struct {
	number uint32 // in the segment
	index  int    // in the query
}

func (p *part) countLive(postings []byte) int {
	if p.live == len(p.keys) {
		return len(postings) / 4
	}
	dead := 0
	for i := 0; i+4 <= len(postings); i += 4 {
		dead -= int(p.ids[posting(le.Uint32(postings[i:])).doc()] >> 31)
	}
	return len(postings)/4 - dead
}

// weigh gives the heaviest terms their weights.
func (r *ranking) weigh() error {
	weights := make([]float64, len(r.terms))
	for i, t := range r.terms {
		docs := 0
		for n := range r.open {
			p := &r.open[n]
			e, err := p.reader.find(t.term)
			if err != nil {
				return err
			}
			if e.postings != nil {
				docs, p.known = docs+p.countLive(e.postings), append(p.known, knownTerm{e.number, i})
			}
		}
		if docs > 0 {
			weights[i] = r.rarity(docs) * saturate(t.count, querySaturation)
		}
	}
	heaviest, _ := Best(weights, scoredTerms)
	for _, h := range heaviest {
		r.terms[h.ID].weight = h.Score
	}
	return nil
}

// accumulate is BM25F: fields are weighed and normalised, then saturated as one.
func (r *ranking) accumulate() error {
	for _, p := range r.open {
		for _, known := range p.known {
			t := r.terms[known.index]
			if t.weight == 0 {
				continue
			}
			e, err := p.reader.find(t.term)
			if err != nil {
				return err
			}
			for i := 0; i+4 <= len(e.postings); i += 4 {
				post := posting(le.Uint32(e.postings[i:]))
				if id := p.ids[post.doc()]; id >= 0 {
					scale := &r.scale[id]
					count := float32(post.count(inName))*scale[inName] +
						float32(post.count(inDescription))*scale[inDescription] + float32(post.count(inBody))*scale[inBody]
					r.scores[id] += t.weight * saturate(float64(count), docSaturation)
				}
			}
		}
	}
	return nil
}
