package store_test

import (
	"math"
	"testing"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

func mergingClientLoads(t *testing.T, open opener) {
	s := open.must(t)
	ctx := t.Context()
	testkit.Must(t, s.MarkCounted(ctx, "ops", "codex", store.ClientLoads{Name: "pdf", Day: 20, Times: 1}))

	for _, step := range []struct{ first, last, seen, added int64 }{{10, 20, 3, 2}, {15, 25, 3, 0}, {20, 20, 1, 0}} {
		span := store.ClientSpan{Client: "codex", First: step.first, Last: step.last}
		seen := []store.ClientLoads{{Name: "pdf", Day: 20, Times: step.seen}}
		added, err := s.MergeClientLoads(ctx, "ops", span, seen)
		same(t, added, err, step.added)
	}

	spans, err := s.ClientSpans(ctx, "ops")
	same(t, spans, err, []store.ClientSpan{{Client: "codex", First: 10, Last: 25}})
	loads, err := s.Loads(ctx, "ops", 0, math.MaxInt64)
	same(t, loads, err, []store.Loads{{Agent: "ops", Name: "pdf", Times: 2, Last: store.StartOf(20)}})
}
