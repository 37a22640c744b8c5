package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/knack/knack/internal/api"
)

// These header values are shared by all responses, which saves allocations on every request.
var (
	jsonType   = []string{"application/json"}
	noSniff    = []string{"nosniff"}
	revalidate = []string{"private, no-cache"}
)

const bytesType = "application/octet-stream"

// A response is an http.ResponseWriter that also collects what the log says about its request.
type response struct {
	http.ResponseWriter
	status  int
	caller  api.Caller
	changed string // what the request changed, as the audit log has it
	problem string // the whole error, of which the caller may have been told less
}

type responseKey struct{}

// responseOf returns the response that [Gateway.ServeHTTP] put in a request's context.
func responseOf(ctx context.Context) *response {
	resp, _ := ctx.Value(responseKey{}).(*response)
	return resp
}

func (resp *response) WriteHeader(status int) {
	resp.status = status
	resp.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController reach the connection.
func (resp *response) Unwrap() http.ResponseWriter { return resp.ResponseWriter }

// fail sends as much of an error as the caller may know, and keeps all of it for the log.
func (resp *response) fail(err error) {
	resp.problem = err.Error()
	if errors.Is(err, context.DeadlineExceeded) && resp.caller.HasExpired() {
		err = api.ErrExpired
	}

	public := resp.caller.PublicError(err)
	switch public.Status {
	case http.StatusUnauthorized:
		resp.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		resp.Header().Set("Retry-After", "1")
	}

	answer, _ := api.Encode(public) // strings always encode
	resp.sendJSON(public.Status, answer)
}

func (resp *response) sendJSON(status int, answer *api.Answer) {
	header := resp.Header()
	header["Content-Type"] = jsonType
	if answer.IsBytes { // no browser may take a skill's file for a page of the gateway
		header.Set("Content-Type", bytesType)
		header.Set("Content-Disposition", "attachment")
	}
	header["X-Content-Type-Options"] = noSniff
	header["Content-Length"] = []string{strconv.Itoa(len(answer.Body))}

	resp.WriteHeader(status)
	_, _ = resp.Write(answer.Body) // this fails only if the client has gone
}

// sendResult answers a call that succeeded. The call's warnings and paging go into headers.
func (resp *response) sendResult(request huma.Context, status int, call *api.Call) {
	resp.changed = call.Changed

	header := resp.Header()
	if call.Changed != "" {
		header.Set(api.ChangedHeader, "true")
	}
	for _, warning := range call.Warnings {
		header.Add(api.WarningHeader, url.PathEscape(warning))
	}
	if call.Page != nil {
		header.Set(api.TotalHeader, strconv.Itoa(call.Page.Total))
		if call.Page.Next != "" {
			header.Set(api.NextHeader, call.Page.Next)
		}
	}

	if request.Method() == http.MethodGet {
		header["Etag"] = []string{call.Answer.ETag}
		header["Cache-Control"] = revalidate
		if strings.Contains(request.Header("If-None-Match"), call.Answer.ETag) {
			resp.WriteHeader(http.StatusNotModified)
			return
		}
	}
	resp.sendJSON(status, call.Answer)
}
