package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	maxReplyBytes = 64 << 20

	// endMark is the last event of a complete stream.
	endMark = "data: [DONE]\n"
)

// A transport is go-openai's HTTP client for one request. It retries, limits the reply's size,
// resets the stall timer whenever data arrives, and notes whether the stream ended properly.
type transport struct {
	client     *Client
	stallTimer *time.Timer
	tail       []byte // the last bytes of the body
}

// Do implements openai.HTTPDoer.
func (t *transport) Do(req *http.Request) (*http.Response, error) {
	resp, err := t.sendWithRetries(req)
	if err != nil {
		return nil, err
	}
	resp.Body = &watchedBody{ReadCloser: http.MaxBytesReader(nil, resp.Body, maxReplyBytes), transport: t}

	isJSON := strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json")
	if resp.StatusCode == http.StatusOK && isJSON {
		if err := t.convertToStream(resp); err != nil {
			return nil, err
		}
	}
	return resp, nil
}

// sawEndMark reports whether the server marked the end of the stream. go-openai returns io.EOF both
// for the mark and for a connection that closes early.
func (t *transport) sawEndMark() bool {
	return bytes.Contains(t.tail, []byte("[DONE]"))
}

// convertToStream replaces the body of a reply that was not streamed with a stream of one event.
func (t *transport) convertToStream(resp *http.Response) error {
	body, err := io.ReadAll(resp.Body)
	resp.Body.Close()
	if err != nil {
		return err
	}

	// A server may also label a real stream as JSON.
	if !bytes.HasPrefix(body, []byte("data:")) {
		oneLine := bytes.ReplaceAll(body, []byte("\n"), nil)
		body = fmt.Appendf(nil, "data: %s\n", oneLine)
		t.tail = []byte(endMark)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// A watchedBody resets its transport's stall timer at each read, and keeps the body's last bytes.
type watchedBody struct {
	io.ReadCloser
	transport *transport
}

func (b *watchedBody) Read(p []byte) (int, error) {
	const keptBytes = 2 * len(endMark)

	t := b.transport
	t.stallTimer.Reset(t.client.Stall)
	n, err := b.ReadCloser.Read(p)

	t.tail = append(t.tail, p[:n]...)
	t.tail = t.tail[max(0, len(t.tail)-keptBytes):]
	return n, err
}
