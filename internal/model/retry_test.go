package model

import (
	"net/http"
	"testing"
	"time"
)

func TestBackoff(t *testing.T) {
	tests := []struct {
		name       string
		status     int
		retryAfter string
		attempt    int
		want       time.Duration
	}{
		{"first wait", 500, "", 0, 500 * time.Millisecond},
		{"waits double", 500, "", 3, 4 * time.Second},
		{"seconds", 429, "7", 0, 7 * time.Second},
		{"no wait", 503, "0", 2, 0},
		{"seconds on any retried status", 529, "7", 0, 7 * time.Second},
		{"too many seconds", 429, "3600", 0, time.Minute},
		{"a past date", 429, "Mon, 02 Jan 2006 15:04:05 GMT", 2, 0},
		{"a distant date", 429, "Fri, 01 Jan 2100 00:00:00 GMT", 0, time.Minute},
		{"nonsense", 429, "soon", 1, time.Second},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			announced := 0
			client := &Client{Stall: time.Minute, OnRetry: func(string) { announced++ }}
			transport := &transport{client: client, stallTimer: time.NewTimer(time.Hour)}
			resp := &http.Response{StatusCode: test.status, Header: http.Header{"Retry-After": {test.retryAfter}}}

			if got := transport.backoff(firstWait, longestWait, test.attempt, resp); got != test.want {
				t.Errorf("waits %v, want %v", got, test.want)
			}
			if announced != 1 {
				t.Errorf("the wait was announced %d times", announced)
			}
		})
	}
}
