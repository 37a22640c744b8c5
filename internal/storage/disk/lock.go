package disk

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/knack/knack/internal/text/fault"
)

// lockFolder keeps other editors out of a folder, and leaves nothing in it: it may be a client's.
func lockFolder(dir string) (unlock func(), err error) {
	const patience = 30 * time.Second
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(2 * time.Millisecond) {
		if unlock := tryFolder(dir); unlock != nil {
			return unlock, nil
		}
	}
	return nil, fault.Conflictf("another process has kept its folder locked for %v; let it finish or end it, and try again", patience)
}

// Await takes a lock whose wait cannot be cut short, and gives up when ctx ends. Until
// then it tells waiting, which may be nil, what it waits for, again and again.
func Await(ctx context.Context, what string, waiting func(string), lock func() (func(), error)) (unlock func(), err error) {
	if ctx.Done() == nil && waiting == nil {
		return lock()
	}
	type result struct {
		unlock func()
		err    error
	}
	taken := make(chan result)
	go func() {
		unlock, err := lock()
		select {
		case taken <- result{unlock, err}:
		case <-ctx.Done():
			if err == nil {
				unlock()
			}
		}
	}()
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case r := <-taken:
			return r.unlock, r.err
		case <-ctx.Done():
			return nil, fmt.Errorf("stopped while waiting for %s, and changed nothing: %w", what, ctx.Err())
		case <-ticker.C:
			if waiting != nil {
				waiting("waiting for " + what)
			}
		}
	}
}
