package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

// maxErrorLength bounds how much of a provider's answer goes into an error.
const maxErrorLength = 400

// A service is one provider's control plane.
type service struct {
	name        string // for people
	keyVariable string // the environment variable that holds the key
	key         string
	url         string
}

// A request is one HTTP request to a provider.
type request struct {
	method string
	url    string
	header http.Header
	body   []byte
	secret string // any credential in the request besides the service's key
}

var httpClient = newClient(nil)

// newClient returns a client that follows no redirect, since a redirect would take the key along.
// With nil it speaks the usual protocols.
func newClient(protocols *http.Protocols) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			Protocols:           protocols,
			ForceAttemptHTTP2:   true,
			MaxIdleConns:        256,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     90 * time.Second,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s service) checkKey() error {
	if s.key == "" {
		return fmt.Errorf("%s is not set where knack runs", s.keyVariable)
	}
	return nil
}

// failure names the provider in an error, and hides the key and another secret, since errors are stored
// and logged. It returns nil for nil.
func (s service) failure(err error, secret string) error {
	if err == nil {
		return nil
	}
	if connect.CodeOf(err) == connect.CodeResourceExhausted {
		return &sandbox.ThrottledError{Provider: s.name}
	}

	message := err.Error()
	for _, hidden := range []string{s.key, secret} {
		if hidden != "" {
			message = strings.ReplaceAll(message, hidden, "[hidden]")
		}
	}
	return fmt.Errorf("%s: %s", s.name, text.Line(text.Shorten(message, maxErrorLength)))
}

// do sends a request. Any answer but a success is an error; the status is 0 if there was no answer.
func (s service) do(ctx context.Context, r request) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, s.failure(err, r.secret)
	}
	req.Header = r.header

	resp, err := httpClient.Do(req)
	if err != nil {
		return 0, nil, s.failure(err, r.secret)
	}
	defer resp.Body.Close()

	status = resp.StatusCode
	body, err = io.ReadAll(io.LimitReader(resp.Body, sandbox.MaxOutput))
	switch {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // without it, the usual backoff decides
		return status, nil, &sandbox.ThrottledError{Provider: s.name, Wait: time.Duration(seconds) * time.Second}
	case status == http.StatusUnauthorized:
		err = fmt.Errorf("it refused the credentials; check %s", s.keyVariable)
	case status >= http.StatusMultipleChoices:
		err = fmt.Errorf("it answered %s: %s", resp.Status, body)
	}
	return status, body, s.failure(err, r.secret)
}

// describe asks the control plane about a sandbox, which does not wake the sandbox.
func describe[T any](ctx context.Context, s service, path string, header http.Header) (*T, error) {
	err := s.checkKey()
	if err != nil {
		return nil, err
	}

	status, body, err := s.do(ctx, request{method: http.MethodGet, url: s.url + path, header: header})
	if status == http.StatusNotFound {
		return nil, sandbox.Cold
	}
	if err != nil {
		return nil, err
	}

	var details T
	err = json.Unmarshal(body, &details)
	if err != nil {
		return nil, s.failure(err, "")
	}
	return &details, nil
}

// newUpload returns the request that posts a form with one file.
func newUpload(url string, header http.Header, name string, content []byte) request {
	// Writing to a buffer cannot fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", name)
	_, _ = file.Write(content)
	form.Close()

	header.Set("Content-Type", form.FormDataContentType())
	return request{method: http.MethodPost, url: url, header: header, body: body.Bytes()}
}
