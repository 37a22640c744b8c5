package parallel_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/knack/knack/internal/storage/parallel"
)

func TestEachRunsEveryJobOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 63, 64, 65, 10_007} {
		runs := make([]int, n)
		parallel.Each(n, func(i int) { runs[i]++ })

		if i := slices.IndexFunc(runs, func(count int) bool { return count != 1 }); i >= 0 {
			t.Errorf("of %d jobs, job %d ran %d times", n, i, runs[i])
		}
	}
}

func TestTryReturnsAJobsError(t *testing.T) {
	failure := errors.New("failed")
	err := parallel.Try(1000, func(i int) error {
		if i == 500 {
			return failure
		}
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v, want the job's error", err)
	}
}
