package model

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond
	longestWait = time.Minute
)

// isRetryable reports whether a status says that the server is busy, or has failed for now.
func isRetryable(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// sendWithRetries sends a request until the server accepts it or the attempts run out, and returns
// the last response. No reply has been shown and no tool has run by then, so a retry repeats nothing.
func (t *transport) sendWithRetries(req *http.Request) (*http.Response, error) {
	client := &retryablehttp.Client{
		HTTPClient:   http.DefaultClient,
		RetryMax:     maxAttempts - 1,
		RetryWaitMin: firstWait,
		RetryWaitMax: longestWait,
		CheckRetry:   checkRetry,
		Backoff:      t.backoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler, // the last response's body says why it failed
	}

	retryable, err := retryablehttp.FromRequest(req)
	if err != nil {
		return nil, err
	}
	return client.Do(retryable)
}

// checkRetry does not retry a failed connection, which mostly means a wrong model.url or a server
// that has not been started.
func checkRetry(_ context.Context, resp *http.Response, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return isRetryable(resp.StatusCode), nil
}

// backoff returns how long to wait after a failed attempt, and announces the wait.
func (t *transport) backoff(shortest, longest time.Duration, attempt int, resp *http.Response) time.Duration {
	// DefaultBackoff reads Retry-After only for 429 and 503, but it is meant on any status that is retried.
	busy := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: resp.Header}
	wait := retryablehttp.DefaultBackoff(shortest, longest, attempt, busy)
	wait = min(max(wait, 0), longest).Round(shortest)

	t.stallTimer.Reset(wait + t.client.Stall) // the wait is not the server's silence
	if t.client.OnRetry != nil {
		t.client.OnRetry(fmt.Sprintf("the model answered %d; trying again in %v", resp.StatusCode, wait))
	}
	return wait
}
