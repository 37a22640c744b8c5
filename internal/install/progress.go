package install

import (
	"fmt"
	"sync"
)

func (m *Manager) reportProgress(format string, args ...any) {
	if m.Fetcher != nil && m.Fetcher.Progress != nil {
		m.Fetcher.Progress(fmt.Sprintf(format, args...))
	}
}

// counter returns a function to call as the work on each of some skills starts. It is safe for concurrent use.
func (m *Manager) counter(verb string, total int) func(name string) {
	var mu sync.Mutex
	started := 0
	return func(name string) {
		mu.Lock()
		defer mu.Unlock()
		started++
		m.reportProgress("%s %d of %d: %s", verb, started, total, name)
	}
}
