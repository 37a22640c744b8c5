// Package remote has the clients of the hosted sandboxes: E2B, Daytona and Tenki. Each reads its
// key and its address from the variables that the provider's own SDKs do. Only the command line
// imports it.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/text"
)

// Providers returns each by its backend's name.
func Providers(getenv func(string) string) map[string]sandbox.Provider {
	env := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, strings.TrimRight(strings.TrimSpace(getenv(name)), "/"))
		}
		return value
	}
	domain := cmp.Or(env("E2B_DOMAIN"), "e2b.app")
	return map[string]sandbox.Provider{
		"e2b":     e2b{service{"E2B", "E2B_API_KEY", env("E2B_API_KEY"), cmp.Or(env("E2B_API_URL"), "https://api."+domain)}, domain, env("E2B_SANDBOX_URL")}.open,
		"daytona": daytona{service{"Daytona", "DAYTONA_API_KEY", env("DAYTONA_API_KEY"), cmp.Or(env("DAYTONA_API_URL"), "https://app.daytona.io/api")}, env("DAYTONA_ORGANIZATION_ID")}.open,
		"tenki":   tenki{service{"Tenki", "TENKI_API_KEY", env("TENKI_AUTH_TOKEN", "TENKI_API_KEY"), cmp.Or(env("TENKI_API_ENDPOINT", "TENKI_API_URL"), "https://api.tenki.cloud")}}.open,
	}
}

// A service is one provider's control plane.
type service struct{ name, variable, key, url string }

func (s service) check() error {
	if s.key == "" {
		return fmt.Errorf("%s is not set where knack runs", s.variable)
	}
	return nil
}

// newClient follows no redirect, which would take the key along.
func newClient(configure func(*http.Transport)) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConns: 256, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	configure(transport)
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

var web = newClient(func(*http.Transport) {})

// failure keeps secrets out of what a provider has said, since errors are stored and logged.
func (s service) failure(err error, secret string) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*connect.Error](err); ok && refusal.Code() == connect.CodeResourceExhausted {
		return &sandbox.ThrottledError{Provider: s.name}
	}
	said := err.Error()
	for _, hidden := range []string{s.key, secret} {
		if hidden != "" {
			said = strings.ReplaceAll(said, hidden, "[hidden]")
		}
	}
	return fmt.Errorf("%s: %s", s.name, text.Line(text.Shorten(said, 400)))
}

// An exchange is one request. Its secret is any that it carries besides the key.
type exchange struct {
	method, url string
	header      http.Header
	body        []byte
	secret      string
}

func (s service) do(ctx context.Context, x exchange) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, x.method, x.url, bytes.NewReader(x.body))
	if err != nil {
		return 0, nil, s.failure(err, x.secret)
	}
	req.Header = x.header
	resp, err := web.Do(req)
	if err != nil {
		return 0, nil, s.failure(err, x.secret)
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, sandbox.MaxOutput))
	switch status = resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // or the backoff decides
		return status, nil, &sandbox.ThrottledError{Provider: s.name, Wait: time.Duration(seconds) * time.Second}
	case status == http.StatusUnauthorized:
		err = fmt.Errorf("it refused the credentials; check %s", s.variable)
	case status >= http.StatusMultipleChoices:
		err = fmt.Errorf("it answered %s: %s", resp.Status, body)
	}
	return status, body, s.failure(err, x.secret)
}

// describe asks the control plane about a sandbox, which wakes none.
func describe[T any](ctx context.Context, s service, path string, header http.Header) (details T, err error) {
	if err := s.check(); err != nil {
		return details, err
	}
	status, body, err := s.do(ctx, exchange{method: http.MethodGet, url: s.url + path, header: header})
	if status == http.StatusNotFound {
		return details, sandbox.Cold
	} else if err != nil {
		return details, err
	}
	return details, s.failure(json.Unmarshal(body, &details), "")
}

// uploading returns the request that sends a form with one file.
func uploading(url string, header http.Header, name string, content []byte) exchange {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", name) // a buffer takes everything
	_, _ = file.Write(content)
	form.Close()
	header.Set("Content-Type", form.FormDataContentType())
	return exchange{method: http.MethodPost, url: url, header: header, body: body.Bytes()}
}

var errCutOff = errors.New("the command's stream ended before the command did")

// output collects a program's streams.
type output []byte

func (o *output) add(chunks ...[]byte) error {
	if *o = append(*o, slices.Concat(chunks...)...); len(*o) > sandbox.MaxOutput {
		return fmt.Errorf("a command printed more than %s", text.Size(sandbox.MaxOutput))
	}
	return nil
}
