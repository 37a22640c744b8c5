// Package parallel spreads many small, independent jobs over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls job for every index below n and waits for them all. Workers take
// indexes in batches: a goroutine for each would cost more than a stat does.
func Each(n int, job func(i int)) {
	workers := min(runtime.GOMAXPROCS(0), n)
	batch := min(64, 1+n/(8*max(workers, 1)))
	var next atomic.Int64
	work := func() {
		for {
			end := int(next.Add(int64(batch)))
			if end-batch >= n {
				return
			}
			for i := end - batch; i < min(end, n); i++ {
				job(i)
			}
		}
	}
	var wg sync.WaitGroup
	for range workers - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

// Try is Each for jobs that can fail. It returns the error of the lowest index, and
// starts no job after one has failed.
func Try(n int, job func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	Each(n, func(i int) {
		if !failed.Load() {
			if errs[i] = job(i); errs[i] != nil {
				failed.Store(true)
			}
		}
	})
	return cmp.Or(errs...)
}
