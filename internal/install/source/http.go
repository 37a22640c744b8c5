package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/knack/knack/internal/text"
)

// A statusError is an answer other than 200.
type statusError struct{ code int }

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
}

func urlPath(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Path
}

// watchStall ends a context once alive has not been called for a while.
func (f *Fetcher) watchStall(ctx context.Context) (watched context.Context, alive, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(f.Stall, func() {
		cancel(fmt.Errorf("the server sent nothing for %v; try again, or raise install.stall_seconds", f.Stall))
	})
	return watched, func() { timer.Reset(f.Stall) }, func() { timer.Stop(); cancel(nil) }
}

// get downloads at most one skill's worth.
func (f *Fetcher) get(ctx context.Context, address string) ([]byte, error) {
	ctx, alive, stop := f.watchStall(ctx)
	defer stop()
	data, err := f.download(ctx, address, alive)
	if cause := context.Cause(ctx); err != nil && cause != nil {
		return nil, cause
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the download was cut off; try again")
	}
	return data, err
}

func (f *Fetcher) download(ctx context.Context, address string, alive func()) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "knack")
	client := http.Client{CheckRedirect: checkRedirect}
	if f.Guard != nil {
		client.Transport = f.Guard.transport()
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, statusError{resp.StatusCode}
	}
	var buf bytes.Buffer
	for chunk := make([]byte, 64<<10); ; {
		alive()
		n, err := resp.Body.Read(chunk)
		if buf.Write(chunk[:n]); max(int64(buf.Len()), resp.ContentLength) > f.Limits.SkillBytes {
			return nil, fmt.Errorf("the download is over the limit of %s; raise limits.skill_bytes if that is right", text.Size(f.Limits.SkillBytes))
		}
		if errors.Is(err, io.EOF) {
			return buf.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		f.progress("%s: %s", req.URL.Host, text.Size(int64(buf.Len())))
	}
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	const most = 10
	if len(via) >= most {
		return errors.New("it redirects more than ten times")
	}
	if via[0].URL.Scheme == "https" && req.URL.Scheme != "https" {
		return errors.New("it redirects from https to plain http")
	}
	return nil
}
