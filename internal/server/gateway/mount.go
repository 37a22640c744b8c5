package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Limits on bodies. An upload is base64, so its archive may have three quarters of that.
const (
	bodyBytes   = 16 << 20
	uploadBytes = 128 << 20
)

// mount serves one route of package api, and adds it to the OpenAPI document.
func (g *Gateway) mount(h huma.API, route api.Operation) {
	spec := route.Spec()
	op := describe(h, spec)
	op.Middlewares = huma.Middlewares{beforeBody(spec.Role, op.MaxBodyBytes)}

	timeout := api.LongestCall
	if spec.Role == api.Agent {
		timeout = agentCallTime
	}

	route.Register(h, op, func(ctx context.Context, handle api.Handler) *api.Response {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()

		x := exchangeOf(ctx)
		call := &api.Call{Service: g.Service, Caller: x.caller}
		err := handle(ctx, call)
		return &api.Response{Body: func(hc huma.Context) { x.answer(hc, op.DefaultStatus, call, err) }}
	})

	// huma documents a raw body as required bytes, but this one is an optional JSON object.
	if spec.UncheckedBody {
		body := h.OpenAPI().Paths[spec.Path].Post.RequestBody
		body.Required = false
		body.Content["application/json"].Schema = &huma.Schema{Type: "object"}
	}
}

// describe turns a route's fields into huma's.
func describe(h huma.API, spec api.Spec) huma.Operation {
	op := operation(spec.ID, spec.Method, spec.Path, spec.Role, spec.Summary)
	op.DefaultStatus = cmp.Or(spec.Status, http.StatusOK)
	op.SkipValidateBody = spec.UncheckedBody
	op.BodyReadTimeout = -1 // the server has its own
	op.MaxBodyBytes = bodyBytes
	if spec.Upload {
		op.MaxBodyBytes = uploadBytes
	}

	// A change must not ignore a parameter that was meant to narrow it.
	op.RejectUnknownQueryParameters = spec.Method != http.MethodGet

	content := func(t reflect.Type, hint string) map[string]*huma.MediaType {
		schema := h.OpenAPI().Components.Schemas.Schema(t, true, hint)
		return map[string]*huma.MediaType{"application/json": {Schema: schema}}
	}
	op.Responses = map[string]*huma.Response{
		strconv.Itoa(op.DefaultStatus): {
			Description: http.StatusText(op.DefaultStatus),
			Content:     content(spec.Out, spec.ID),
		},
		"default": {Description: "An error", Content: content(reflect.TypeFor[api.Error](), "")},
	}
	declareHeaders(op.Responses, op.DefaultStatus, spec.Method, spec.In)
	return op
}

// beforeBody refuses what it can without reading a request's body.
func beforeBody(role api.Role, maxBytes int64) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		x := exchangeOf(ctx.Context())
		_, err := x.caller.May(role, ctx.Param("agentId"))
		if err != nil {
			x.fail(err)
			return
		}

		r, _ := humago.Unwrap(ctx)
		if !isText(r.URL) {
			x.fail(fault.Invalidf("the path or the query has a NUL character, or is not UTF-8"))
			return
		}
		if r.ContentLength > maxBytes {
			x.fail(api.Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %s", text.Size(maxBytes)))
			return
		}

		// A body is JSON, whatever type curl -d gives it.
		if r.Method != http.MethodGet {
			r.Header["Content-Type"] = jsonType
		}
		next(ctx)
	}
}

// isText reports whether every parameter is text, which is all that databases and file systems take.
func isText(u *url.URL) bool {
	values := []string{u.Path}
	for _, repeated := range u.Query() {
		values = append(values, repeated...)
	}
	return !slices.ContainsFunc(values, func(v string) bool {
		return !utf8.ValidString(v) || strings.ContainsRune(v, 0)
	})
}
