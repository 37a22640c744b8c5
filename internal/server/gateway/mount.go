package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Limits on bodies. An upload is base64, so its archive may have three quarters of its limit.
const (
	maxBodyBytes   = 16 << 20
	maxUploadBytes = 128 << 20
)

// configureHuma sets huma's package variables, which all gateways in a process share.
var configureHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	huma.NewError = newHumaError
})

// newHumaError gives huma's own errors the form of package api's.
func newHumaError(status int, message string, details ...error) huma.StatusError {
	parts := []string{message}
	for _, err := range details {
		// The detail's value is left out, since it may be huge.
		detail, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		if detail.Location == "" {
			parts = append(parts, detail.Message)
		} else {
			parts = append(parts, detail.Location+": "+detail.Message)
		}
	}

	if status == http.StatusUnprocessableEntity {
		status = http.StatusBadRequest
	}
	return api.Errorf(status, "%s", text.Shorten(strings.Join(parts, "; "), 1000))
}

// newRouter returns a huma API that registers its routes on the gateway's mux.
func (g *Gateway) newRouter() huma.API {
	configureHuma()
	return humago.New(g.mux, huma.Config{
		OpenAPI:       newDocument(g.Service.Version),
		Formats:       huma.DefaultFormats,
		DefaultFormat: "application/json",
	})
}

// mount serves one route of package api, and adds it to the OpenAPI document.
func (g *Gateway) mount(router huma.API, route api.Operation) {
	spec := route.Spec()

	op := newOperation(spec)
	op.DefaultStatus = successStatus(spec)
	op.Responses = describeResponses(router.OpenAPI(), spec)
	op.SkipValidateBody = spec.UncheckedBody
	op.BodyReadTimeout = -1 // the server has a timeout of its own
	op.MaxBodyBytes = maxBodyBytes
	if spec.Upload {
		op.MaxBodyBytes = maxUploadBytes
	}
	op.Middlewares = huma.Middlewares{checkBeforeBody(spec.Role, op.MaxBodyBytes)}

	// A change must not ignore a parameter that was meant to narrow it.
	op.RejectUnknownQueryParameters = spec.Method != http.MethodGet

	timeout := api.LongestCall
	if spec.Role == api.Agent {
		timeout = agentCallTimeout
	}

	route.Register(router, op, func(ctx context.Context, handle api.Handler) *api.Response {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()

		resp := responseOf(ctx)
		call := &api.Call{Service: g.Service, Caller: resp.caller}
		if err := handle(ctx, call); err != nil {
			return &api.Response{Body: func(huma.Context) { resp.fail(err) }}
		}
		return &api.Response{Body: func(request huma.Context) { resp.sendResult(request, op.DefaultStatus, call) }}
	})

	if spec.UncheckedBody {
		describeUncheckedBody(router.OpenAPI(), spec)
	}
}

// checkBeforeBody returns middleware that refuses what it can without reading a request's body.
func checkBeforeBody(role api.Role, maxBytes int64) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		resp := responseOf(ctx.Context())
		if _, err := resp.caller.May(role, ctx.Param("agentId")); err != nil {
			resp.fail(err)
			return
		}

		r, _ := humago.Unwrap(ctx)
		if !hasOnlyText(r.URL) {
			resp.fail(fault.Invalidf("the path or the query has a NUL character, or is not UTF-8"))
			return
		}
		if r.ContentLength > maxBytes {
			const format = "the body is over the limit of %s"
			resp.fail(api.Errorf(http.StatusRequestEntityTooLarge, format, text.Size(maxBytes)))
			return
		}

		// A body is JSON, whatever type curl -d gives it.
		if r.Method != http.MethodGet {
			r.Header["Content-Type"] = jsonType
		}
		next(ctx)
	}
}

// hasOnlyText reports whether every parameter is text, which is all that databases and file systems take.
func hasOnlyText(address *url.URL) bool {
	for _, values := range address.Query() {
		for _, value := range values {
			if !isText(value) {
				return false
			}
		}
	}
	return isText(address.Path)
}

func isText(value string) bool {
	return utf8.ValidString(value) && !strings.ContainsRune(value, 0)
}
