package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Client sends requests to one model at one endpoint.
type Client struct {
	URL  string
	Name string // of the model
	Key  string // the API key; may be empty
	// MaxSteps is the most requests in one turn.
	MaxSteps int
	// Stall is how long the server may send nothing before a request fails.
	Stall time.Duration
	// OnRetry, if set, receives a message before each wait for a retry.
	OnRetry func(message string)
	// OnUsage, if set, receives the tokens of each request, as far as the server counts them.
	OnUsage func(input, output int)
}

// ErrRateLimited matches the error of a request that the server went on refusing as one too many.
var ErrRateLimited = errors.New("rate limited")

type rateLimitError struct{ error }

func (e rateLimitError) Unwrap() []error { return []error{e.error, ErrRateLimited} }

// baseURL returns the URL to which "/chat/completions" is added. People give a URL with no path,
// with "/v1", or with the whole path.
func (c *Client) baseURL() string {
	base := strings.TrimRight(c.URL, "/")
	if prefix, ok := strings.CutSuffix(base, "/chat/completions"); ok {
		return prefix
	}

	_, hostAndPath, _ := strings.Cut(base, "://")
	if !strings.Contains(hostAndPath, "/") {
		return base + "/v1"
	}
	return base
}

// complete asks for one reply, and passes its text to onText as it arrives. After an error it
// returns as much of the reply as had arrived.
func (c *Client) complete(
	ctx context.Context, messages []Message, tools []openai.Tool, onText func(string),
) (Message, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stallTimer := time.AfterFunc(c.Stall, func() {
		cancel(fmt.Errorf("the model said nothing for %v; model.stall_seconds sets how long to wait", c.Stall))
	})
	defer stallTimer.Stop()

	transport := &transport{client: c, stallTimer: stallTimer}
	config := openai.DefaultConfig(c.Key)
	config.BaseURL = c.baseURL()
	config.HTTPClient = transport
	config.EmptyMessagesLimit = 1 << 20 // a server may send keep-alive lines for minutes

	request := openai.ChatCompletionRequest{Model: c.Name, Messages: messages, Tools: tools}
	stream, err := c.open(ctx, openai.NewClientWithConfig(config), request)
	if err != nil {
		return Message{}, c.explain(ctx, err)
	}
	defer stream.Close()

	reply := newReplyBuilder(onText)
	if err := reply.read(stream); err != nil {
		return reply.message(), c.explain(ctx, err)
	}
	if c.OnUsage != nil {
		c.OnUsage(reply.usage.PromptTokens, reply.usage.CompletionTokens)
	}
	if err := reply.checkComplete(transport.sawEndMark()); err != nil {
		return reply.message(), c.explain(ctx, err)
	}
	return reply.message(), nil
}

// open sends a request. It asks for the count of tokens only if that is wanted, and does without if the server
// refuses the request, since some refuse every field that they do not know.
func (c *Client) open(
	ctx context.Context, api *openai.Client, request openai.ChatCompletionRequest,
) (*openai.ChatCompletionStream, error) {
	if c.OnUsage == nil {
		return api.CreateChatCompletionStream(ctx, request)
	}

	counted := request
	counted.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	stream, err := api.CreateChatCompletionStream(ctx, counted)
	if err == nil {
		return stream, nil
	}
	if _, reason := statusAndReason(err); strings.Contains(reason, "stream_options") {
		return api.CreateChatCompletionStream(ctx, request)
	}
	return nil, err
}

// explain returns an error that names the cause of a failed request and the way out. The error
// never shows the API key, which some servers repeat.
func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	status, reason := statusAndReason(err)
	if c.Key != "" {
		reason = strings.ReplaceAll(reason, c.Key, "[key]")
	}
	reason = text.Shorten(text.Fold(reason), 400)
	if status != 0 {
		reason = fmt.Sprintf("%d %s: %s", status, http.StatusText(status), reason)
		reason = strings.TrimSuffix(reason, ": ") // the body was empty
	}

	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		reason += "; put its key in KNACK_MODEL_KEY"
	case status == http.StatusNotFound:
		reason += "; check model.url and model.name"
	case isRetryable(status):
		reason += fmt.Sprintf("; that was the last of %d tries, so try later", maxAttempts)
	}
	failure := fault.Unavailablef("the model at %s failed: %s", c.baseURL(), reason)
	if status == http.StatusTooManyRequests {
		return rateLimitError{failure}
	}
	return failure
}

// statusAndReason returns the HTTP status of a failed request, or 0 if it has none, and the cause.
func statusAndReason(err error) (int, string) {
	if apiErr, ok := errors.AsType[*openai.APIError](err); ok {
		return apiErr.HTTPStatusCode, apiErr.Message
	}
	if requestErr, ok := errors.AsType[*openai.RequestError](err); ok {
		return requestErr.HTTPStatusCode, string(requestErr.Body)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return 0, urlErr.Err.Error() + "; start the server, or correct model.url"
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, "the connection closed in the middle of the reply; try again"
	}
	return 0, err.Error()
}
