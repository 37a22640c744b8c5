package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	tries        = 5
	firstWait    = 500 * time.Millisecond
	longestWait  = time.Minute
	longestReply = 64 << 20
)

func retried(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// A transport sends one request until the server takes it. Nothing has been shown or run
// by then, so a retry repeats nothing.
type transport struct {
	*Client
	silence *time.Timer
	tail    []byte // the last of the body
}

const endMark = "data: [DONE]\n"

func (t *transport) whole() bool { return bytes.Contains(t.tail, []byte("[DONE]")) }

func (t *transport) Do(req *http.Request) (*http.Response, error) {
	for try := 1; ; try++ {
		t.silence.Reset(t.Stall)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil, err
		}
		if !retried(resp.StatusCode) || try == tries {
			return resp, t.adapt(resp)
		}
		resp.Body.Close()
		t.silence.Stop()
		wait := waitBefore(try, resp.Header.Get("Retry-After"))
		if t.Retrying != nil {
			t.Retrying(fmt.Sprintf("the model answered %d; trying again in %v", resp.StatusCode, wait))
		}
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(wait):
		}
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
}

func waitBefore(try int, retryAfter string) time.Duration {
	wait := firstWait << (try - 1)
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(retryAfter); err == nil {
		wait = time.Until(at).Round(time.Second)
	}
	return min(max(wait, 0), longestWait)
}

// adapt bounds a body, has each read put off the stall, and makes a reply that was not
// streamed into a stream of one piece.
func (t *transport) adapt(resp *http.Response) error {
	body := &watchedBody{ReadCloser: http.MaxBytesReader(nil, resp.Body, longestReply), transport: t}
	if resp.Body = body; resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") {
		return nil
	}
	defer body.Close()
	whole, err := io.ReadAll(body)
	if !bytes.HasPrefix(whole, []byte("data:")) {
		whole, t.tail = fmt.Appendf(nil, "data: %s\n", bytes.ReplaceAll(whole, []byte("\n"), nil)), []byte(endMark)
	}
	resp.Body = io.NopCloser(bytes.NewReader(whole))
	return err
}

type watchedBody struct {
	io.ReadCloser
	transport *transport
}

func (b *watchedBody) Read(p []byte) (int, error) {
	t := b.transport
	t.silence.Reset(t.Stall)
	n, err := b.ReadCloser.Read(p)
	t.tail = append(t.tail, p[:n]...)
	t.tail = t.tail[max(0, len(t.tail)-2*len(endMark)):]
	return n, err
}
