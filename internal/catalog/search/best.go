package search

import "slices"

// A Hit is a document that matches.
type Hit struct {
	ID    int
	Score float64
}

// Compare orders hits best first, and equal ones by id.
func (h Hit) Compare(other Hit) int {
	switch {
	case h.Score > other.Score:
		return -1
	case h.Score < other.Score:
		return 1
	}
	return h.ID - other.ID
}

// Best returns up to limit of the highest scores that are above zero, and how many are above zero.
func Best(scores []float64, limit int) (hits []Hit, total int) {
	floor := 0.0 // a score must beat this to be among the best
	for id, score := range scores {
		if score > 0 {
			total++
		}
		if score <= floor || limit <= 0 {
			continue
		}

		// Cut the hits back whenever they have doubled, so that few are ever sorted.
		hits = append(hits, Hit{ID: id, Score: score})
		if len(hits)/2 >= limit {
			slices.SortFunc(hits, Hit.Compare)
			hits = hits[:limit]
			floor = hits[limit-1].Score
		}
	}

	slices.SortFunc(hits, Hit.Compare)
	return hits[:min(max(limit, 0), len(hits))], total
}
