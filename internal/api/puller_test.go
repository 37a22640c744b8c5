package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// conflicts stands in for a gateway whose skills never stop changing. It notes when it is asked.
type conflicts struct{ asked []time.Time }

func (c *conflicts) RoundTrip(*http.Request) (*http.Response, error) {
	c.asked = append(c.asked, time.Now())
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(http.StatusConflict)
	return recorder.Result(), nil
}

func TestAPullPausesAfterAConflictAndGivesUpInTheEnd(t *testing.T) {
	gateway := &conflicts{}
	usual := http.DefaultTransport
	http.DefaultTransport = gateway
	t.Cleanup(func() { http.DefaultTransport = usual })

	// The clock in here is simulated.
	synctest.Test(t, func(t *testing.T) {
		puller := &Puller{Client: &Client{URL: "http://gateway.invalid"}}
		_, err := puller.Pull(context.Background())

		refusal, ok := errors.AsType[*Error](err)
		if !ok || refusal.Status != http.StatusConflict || len(gateway.asked) != 8 {
			t.Fatalf("after %d tries: %v", len(gateway.asked), err)
		}
		for i := 1; i < len(gateway.asked); i++ {
			if !gateway.asked[i].After(gateway.asked[i-1]) {
				t.Errorf("try %d came with no pause", i+1)
			}
		}
	})
}
