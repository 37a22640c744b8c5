package gateway

import (
	"net/http"
	"runtime"
	runtimemetrics "runtime/metrics"
	"strconv"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/knack/knack/internal/shelf/registry"
)

// durationBuckets are the upper ends of the request histogram's buckets, in seconds.
var durationBuckets = []float64{0.001, 0.005, 0.025, 0.1, 1, 10}

// requestMetrics has a histogram of durations for each route and status.
type requestMetrics struct {
	set *metrics.Set
}

func newRequestMetrics() *requestMetrics {
	metrics.ExposeMetadata(true) // Prometheus needs the TYPE lines to tell a histogram
	return &requestMetrics{set: metrics.NewSet()}
}

// record counts a request. The route is "" for a request that was refused before it was routed.
func (m *requestMetrics) record(route string, status int, took time.Duration) {
	// A route is one of the gateway's own patterns, and so needs no escaping.
	name := `knack_request_duration_seconds{route="` + route + `",status="` + strconv.Itoa(status) + `"}`
	m.set.GetOrCreatePrometheusHistogramExt(name, durationBuckets).Update(took.Seconds())
}

// serveMetrics answers in Prometheus's text format.
func (g *Gateway) serveMetrics(resp *response, r *http.Request) {
	resp.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	g.requests.set.WritePrometheus(resp)
	g.writeFleetMetrics(r.Context(), resp)

	state := g.Service.App.Registry.Last()
	metrics.WriteGaugeUint64(resp, "knack_revision", uint64(state.Revision))
	metrics.WriteGaugeUint64(resp, "knack_skills", uint64(len(state.Rows(registry.System))))
	metrics.WriteGaugeUint64(resp, "knack_agents", uint64(len(state.Known())))
	metrics.WriteGaugeUint64(resp, "knack_live_heap_bytes", liveHeapBytes())
	metrics.WriteGaugeUint64(resp, "go_goroutines", uint64(runtime.NumGoroutine()))
}

// liveHeapBytes returns the memory that was in use after the last garbage collection.
func liveHeapBytes() uint64 {
	samples := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(samples)
	return samples[0].Value.Uint64()
}
