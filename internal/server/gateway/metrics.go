package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/shelf/registry"
)

// The few metrics are written by hand: Prometheus's client would add a fifth to the time
// that every command takes to start.

// bounds are the upper ends of the histogram's buckets.
var bounds = [...]time.Duration{time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, time.Second, 10 * time.Second}

type series struct {
	route  string
	status int
}

type tally struct {
	within [len(bounds)]int64
	count  int64
	total  time.Duration
}

type metrics struct {
	mu       sync.Mutex
	requests map[series]tally
}

func (m *metrics) count(route string, status int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[series]tally{}
	}
	t := m.requests[series{route, status}]
	for i, bound := range bounds {
		if took <= bound {
			t.within[i]++
		}
	}
	t.count, t.total = t.count+1, t.total+took
	m.requests[series{route, status}] = t
}

func (g *Gateway) writeMetrics(x *exchange, _ *http.Request) {
	g.metrics.mu.Lock()
	requests := maps.Clone(g.metrics.requests)
	g.metrics.mu.Unlock()
	x.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	const name = "knack_request_duration_seconds"
	fmt.Fprintf(x, "# HELP %s Requests, by route and status. One that was not admitted has no route.\n# TYPE %[1]s histogram\n", name)
	for _, s := range slices.SortedFunc(maps.Keys(requests), func(a, b series) int { return cmp.Or(cmp.Compare(a.route, b.route), a.status-b.status) }) {
		t, labels := requests[s], fmt.Sprintf(`route=%q,status="%d"`, s.route, s.status)
		for i, bound := range bounds {
			fmt.Fprintf(x, "%s_bucket{%s,le=\"%g\"} %d\n", name, labels, bound.Seconds(), t.within[i])
		}
		fmt.Fprintf(x, "%s_bucket{%s,le=\"+Inf\"} %d\n%[1]s_count{%[2]s} %[3]d\n%[1]s_sum{%[2]s} %[4]g\n", name, labels, t.count, t.total.Seconds())
	}
	state, heap := g.Service.App.Registry.Last(), []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(heap)
	for _, gauge := range []struct {
		name, help string
		value      int64
	}{
		{"knack_revision", "The database's revision, as this replica last read it.", state.Revision},
		{"knack_skills", "Registered skills.", int64(len(state.Rows(registry.System)))},
		{"knack_agents", "Agents that were added or have an assignment.", int64(len(state.Known()))},
		{"knack_live_heap_bytes", "Memory in use after the last collection.", int64(heap[0].Value.Uint64())},
		{"go_goroutines", "Goroutines.", int64(runtime.NumGoroutine())},
	} {
		fmt.Fprintf(x, "# HELP %s %s\n# TYPE %[1]s gauge\n%[1]s %[3]d\n", gauge.name, gauge.help, gauge.value)
	}
}
