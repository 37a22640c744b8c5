package search

// The formula's constants. docs/performance.md says what they were chosen on.
const (
	docSaturation   = 6   // BM25's k1
	querySaturation = 8   // BM25's k3
	scoredTerms     = 64  // how many of a query's heaviest terms count
	leadBoost       = 16  // the extra weight of a long query's first term
	leadTerms       = 20  // after this many terms, that extra has fallen to 1/e
	longQuery       = 100 // the number of terms at which a query gets most of that extra
	reranked        = 100 // how many of the best documents are read again
	pairWeight      = 0.8 // of two neighbouring terms, against one term
	nameBoost       = 0.3 // for a name that the query spells out
)

var (
	fieldWeight = [fieldCount]float64{12, 10, 1}
	lengthBias  = [fieldCount]float64{0.5, 0.5, 0.9} // BM25's b
)

// saturate is BM25's curve, by which each repetition counts less than the last.
func saturate(count, k float64) float64 { return count * (k + 1) / (count + k) }

// Score returns each document's score by id, which is 0 if the document does not match.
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

	if err := r.weigh(); err != nil {
		return nil, err
	}
	if err := r.accumulate(); err != nil {
		return nil, err
	}
	if err := r.rerank(); err != nil {
		return nil, err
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

// An openPart is a part that one query is reading.
type openPart struct {
	*part
	reader *reader
	known  []knownTerm // the query's terms that the segment has
}

// A knownTerm is a term that both a query and a segment have.
type knownTerm struct {
	number uint32 // in the segment
	index  int    // in the query
}

// weigh finds the query's terms in each segment, and gives the heaviest terms their weights.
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
				docs += p.countLive(e.postings)
				p.known = append(p.known, knownTerm{number: e.number, index: i})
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

// accumulate scores every document by BM25F: fields are weighed and normalised, then saturated as one.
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
			r.addPostings(p.part, e.postings, t.weight)
		}
	}
	return nil
}

// addPostings raises the score of each document of a part that has one term.
func (r *ranking) addPostings(p *part, postings []byte, weight float64) {
	for i := 0; i+postingSize <= len(postings); i += postingSize {
		post := posting(le.Uint32(postings[i:]))
		id := p.ids[post.doc()]
		if id < 0 {
			continue
		}

		scale := &r.scale[id]
		count := float32(post.count(inName))*scale[inName] +
			float32(post.count(inDescription))*scale[inDescription] +
			float32(post.count(inBody))*scale[inBody]
		r.scores[id] += weight * saturate(float64(count), docSaturation)
	}
}
