package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
)

// A Client calls routes: those of a gateway if it has a URL, and else of its own service.
type Client struct {
	URL, Token string
	Service    *Service
	Caller     Caller
	// Changed hears of each call that has changed something. It may be nil.
	Changed func(warnings []string)
}

// These headers are on an answer to a call that changed something. A warning is escaped as in a path.
const (
	ChangedHeader = "X-Knack-Changed"
	WarningHeader = "X-Knack-Warning"
)

// Call runs the route.
func (r *Route[In, Out]) Call(ctx context.Context, client *Client, in In) (out Out, err error) {
	c := &Call{Service: client.Service, Caller: client.Caller}
	if client.URL == "" {
		if out, err = r.Run(ctx, c, &in); err == nil && c.Answer != nil {
			err = json.Unmarshal(c.Answer.Body, &out)
		}
	} else {
		var body []byte
		req := request{path: r.Path, query: url.Values{}}
		req.fill(reflect.ValueOf(in))
		if body, err = client.send(ctx, r.Method, req, c); err == nil && json.Unmarshal(body, &out) != nil {
			err = fmt.Errorf("%s did not answer as a knack gateway does; check --server", client.URL)
		}
	}
	if c.Changed != "" && client.Changed != nil {
		client.Changed(c.Warnings)
	}
	return out, err
}

type request struct {
	path  string
	query url.Values
	body  []byte
}

// fill reads an input by the tags that the gateway does.
func (r *request) fill(in reflect.Value) {
	for field, value := range in.Fields() {
		switch path, query := field.Tag.Get("path"), field.Tag.Get("query"); {
		case field.Anonymous:
			r.fill(value)
		case path != "":
			r.path = strings.Replace(r.path, "{"+path+"}", strings.ReplaceAll(url.PathEscape(cmp.Or(fmt.Sprint(value), " ")), ".", "%2E"), 1)
		case query != "" && !value.IsZero():
			r.query.Set(query, fmt.Sprint(value))
		case field.Name == "Body":
			r.body, _ = json.Marshal(value.Interface()) // plain data
		}
	}
}

func (c *Client) send(ctx context.Context, method string, r request, call *Call) (body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+r.path+"?"+r.query.Encode(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")
	// A redirect would turn a POST into a GET, and so a change into a quiet success.
	client := http.Client{Timeout: LongestCall + time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot reach %s: %w; check that 'knack serve' runs there", c.URL, failed.Err))
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, 1<<30)); err != nil || resp.StatusCode < http.StatusMultipleChoices {
		call.Changed = resp.Header.Get(ChangedHeader)
		for _, escaped := range resp.Header.Values(WarningHeader) {
			warning, _ := url.PathUnescape(escaped) // the gateway escaped it
			call.warn("%s", warning)
		}
		return body, err
	}
	refusal := &Error{Status: resp.StatusCode}
	if json.Unmarshal(body, refusal) != nil || refusal.Detail.Message == "" {
		refusal.Detail.Message = fmt.Sprintf("%s answered %s, and not as a knack gateway does; check --server", c.URL, resp.Status)
	}
	return nil, refusal
}

// LongestCall is how long a gateway lets a person's call run.
const LongestCall = 20 * time.Minute
