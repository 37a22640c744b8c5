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
	"strconv"
	"strings"
	"time"
)

// A Client calls routes: those of a gateway if it has a URL, and else of its own service.
type Client struct {
	URL     string
	Token   string
	Service *Service
	Caller  Caller
	// Changed is called with the warnings of each call that has changed something. It may be nil.
	Changed func(warnings []string)
	// Warned is called with the warnings of any other call. It may be nil.
	Warned func(warnings []string)
	// OmitsHints keeps commands and flags out of the warnings of its own service, for a surface that has none.
	OmitsHints bool
}

// The headers that tell what a call did. A warning is escaped as in a path.
const (
	ChangedHeader = "X-Knack-Changed"
	WarningHeader = "X-Knack-Warning"
)

// LongestCall is how long a gateway lets a person's call run.
const LongestCall = 20 * time.Minute

const largestAnswer = 1 << 30

// Call runs the route.
func (r *Route[In, Out]) Call(ctx context.Context, client *Client, in In) (Out, error) {
	out, _, err := r.CallPage(ctx, client, in)
	return out, err
}

// CallPage runs a route that lists something, and also says where the answer lies in the list.
func (r *Route[In, Out]) CallPage(ctx context.Context, client *Client, in In) (out Out, page Page, err error) {
	c := &Call{Service: client.Service, Caller: client.Caller, omitsHints: client.OmitsHints}
	if client.URL == "" {
		out, err = r.callHere(ctx, c, in)
	} else {
		out, err = r.callGateway(ctx, client, c, in)
	}

	if c.Changed != "" && client.Changed != nil {
		client.Changed(c.Warnings)
	}
	if c.Changed == "" && client.Warned != nil {
		client.Warned(c.Warnings)
	}

	if c.Page != nil {
		page = *c.Page
	}
	return out, page, err
}

func (r *Route[In, Out]) callHere(ctx context.Context, c *Call, in In) (Out, error) {
	out, err := r.Run(ctx, c, &in)
	if err != nil || c.Answer == nil {
		return out, err
	}

	// The route has answered with bytes that it keeps encoded.
	err = json.Unmarshal(c.Answer.Body, &out)
	return out, err
}

func (r *Route[In, Out]) callGateway(ctx context.Context, client *Client, c *Call, in In) (out Out, err error) {
	req := request{method: r.Method, path: r.Path, query: url.Values{}}
	req.fill(reflect.ValueOf(in))

	body, err := client.send(ctx, req, c)
	if err != nil {
		return out, err
	}
	if content, ok := any(&out).(*Bytes); ok {
		*content = body
		return out, nil
	}
	if json.Unmarshal(body, &out) != nil {
		return out, fmt.Errorf("%s did not answer as a knack gateway does; check --server", client.URL)
	}
	return out, nil
}

type request struct {
	method, path string
	query        url.Values
	body         []byte
}

// fill reads an input by the same tags as the gateway does.
func (r *request) fill(in reflect.Value) {
	for field, value := range in.Fields() {
		path, query := field.Tag.Get("path"), field.Tag.Get("query")
		switch {
		case field.Anonymous:
			r.fill(value)
		case path != "":
			r.path = strings.Replace(r.path, "{"+path+"}", pathSegment(fmt.Sprint(value)), 1)
		case query != "" && !value.IsZero():
			r.query.Set(query, fmt.Sprint(value))
		case field.Name == "Body":
			r.body, _ = json.Marshal(value.Interface()) // plain data
		}
	}
}

// pathSegment escapes a value so that neither "" nor ".." can lead to another route.
func pathSegment(value string) string {
	escaped := url.PathEscape(cmp.Or(value, " "))
	return strings.ReplaceAll(escaped, ".", "%2E")
}

// send returns the body of a success, and copies what its headers say to the call.
func (c *Client) send(ctx context.Context, r request, call *Call) ([]byte, error) {
	resp, err := c.open(ctx, r, call)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return c.readBody(resp)
}

func (c *Client) readBody(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(resp.Body, largestAnswer))
	if err != nil {
		return nil, fmt.Errorf("cannot read the answer of %s: %w", c.URL, err)
	}
	return body, nil
}

// open is send for a caller that reads the body, and closes it.
func (c *Client) open(ctx context.Context, r request, call *Call) (*http.Response, error) {
	address := strings.TrimRight(c.URL, "/") + r.path + "?" + r.query.Encode()
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")

	// A redirect would turn a POST into a GET, and so a change into a quiet success.
	client := http.Client{
		Timeout:       LongestCall + time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	call.readHeaders(resp.Header)
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}

	defer resp.Body.Close()
	body, err := c.readBody(resp)
	if err != nil {
		return nil, err
	}

	refusal := &Error{Status: resp.StatusCode}
	if json.Unmarshal(body, refusal) != nil || refusal.Detail.Message == "" {
		const format = "%s answered %s, and not as a knack gateway does; check --server"
		refusal.Detail.Message = fmt.Sprintf(format, c.URL, resp.Status)
	}
	return nil, refusal
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the whole address
	}
	return fmt.Errorf("cannot reach %s: %w; check that 'knack serve' runs there", c.URL, err)
}

func (c *Call) readHeaders(h http.Header) {
	c.Changed = h.Get(ChangedHeader)
	for _, escaped := range h.Values(WarningHeader) {
		warning, _ := url.PathUnescape(escaped) // the gateway escaped it
		c.Warnings = append(c.Warnings, warning)
	}

	total, _ := strconv.Atoi(h.Get(TotalHeader)) // only a list has one
	c.Page = &Page{Next: h.Get(NextHeader), Total: total}
}
