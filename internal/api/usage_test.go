package api

import (
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

func TestLoadsAreAddedUpByName(t *testing.T) {
	today := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	uses := usesOf(nil, []store.Loads{
		{Name: "build", Digest: "only", Times: 4, Last: today},
		{Name: "deploy", Digest: "new", Times: 2, Last: today},
		{Name: "deploy", Digest: "old", Times: 3, Last: today.AddDate(0, 0, -1)},
	})
	if len(uses) != 2 {
		t.Fatalf("got %d skills, want 2", len(uses))
	}

	most := uses[0]
	if most.Name != "deploy" || most.Loads != 5 || !most.LastUsed.Equal(today) || len(most.Versions) != 2 {
		t.Errorf("the most used skill is %+v", most)
	}
}

func TestNoUsageIsAnEmptyList(t *testing.T) {
	answer, err := Encode(usesOf(nil, nil))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(answer.Body); got != "[]\n" {
		t.Errorf("got %q", got)
	}
}
