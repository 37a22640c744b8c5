package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/text"
)

// A statusError is an HTTP response other than 200.
type statusError struct {
	code int
}

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
}

// get downloads a URL. It fails if the server stalls, or sends more than a skill may hold.
func (f *Fetcher) get(ctx context.Context, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, explainDownloadError(ctx, err)
	}
	return f.send(req)
}

// send is get for any request.
func (f *Fetcher) send(req *http.Request) ([]byte, error) {
	ctx, stall := f.watchStall(req.Context())
	defer stall.stop()

	data, err := f.download(req.WithContext(ctx), stall)
	if err != nil {
		return nil, explainDownloadError(ctx, err)
	}
	return data, nil
}

func explainDownloadError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the download was cut off; try again")
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err // the caller's message names the address already
	}
	return err
}

func (f *Fetcher) download(req *http.Request, stall *stallTimer) ([]byte, error) {
	req.Header.Set("User-Agent", "knack")

	if err := f.checkNotDenied(req.URL); err != nil {
		return nil, err
	}
	client := http.Client{CheckRedirect: f.checkRedirect}
	if f.Guard != nil {
		client.Transport = guardedTransport{guard: f.Guard}
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, statusError{code: resp.StatusCode}
	}

	var body bytes.Buffer
	chunk := make([]byte, 64<<10)
	for {
		stall.reset()
		n, err := resp.Body.Read(chunk)
		body.Write(chunk[:n])

		received := int64(body.Len())
		if max(received, resp.ContentLength) > f.Limits.SkillBytes {
			return nil, fmt.Errorf("the download is over the limit of %s; raise limits.skill_bytes if that is right",
				text.Size(f.Limits.SkillBytes))
		}
		if errors.Is(err, io.EOF) {
			return body.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
		f.reportProgress("Fetching from " + req.URL.Host + ": " + text.Size(received))
	}
}

func (f *Fetcher) checkRedirect(req *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return errors.New("it redirects more than ten times")
	}
	if via[0].URL.Scheme == "https" && req.URL.Scheme != "https" {
		return errors.New("it redirects from https to plain http")
	}
	return f.checkNotDenied(req.URL)
}

// checkNotDenied holds one request to the deny lists alone, since an allowed server may hand its downloads
// to hosts that no allow list could foresee.
func (f *Fetcher) checkNotDenied(address *url.URL) error {
	return f.Policies.CheckNotDenied(policy.AddressOf(address.String(), ""))
}

// decodeJSON decodes a downloaded JSON document, which may start with a byte order mark.
func decodeJSON[T any](data []byte) (T, error) {
	var value T
	decoded, _ := text.Decode(data)
	if err := json.Unmarshal([]byte(decoded), &value); err != nil {
		return value, fmt.Errorf("the answer is not the JSON that was expected: %w", err)
	}
	return value, nil
}

// below returns the address of a file below a URL's path. The URL's query stays at the end.
func below(address, name string) string {
	folder, query, hasQuery := strings.Cut(address, "?")
	file := strings.TrimSuffix(folder, "/") + "/" + strings.TrimPrefix(name, "/")
	if hasQuery {
		return file + "?" + query
	}
	return file
}

// urlPath returns the path of a URL, or "" if the URL is invalid.
func urlPath(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Path
}
