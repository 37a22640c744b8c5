package model

import (
	"cmp"
	"context"
	"encoding/json"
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

const mostCalls = 64 // in one reply

// A Client is one model at one endpoint.
type Client struct {
	URL, Name, Key string
	MaxSteps       int           // requests in one turn
	Stall          time.Duration // how long the server may say nothing
	Retrying       func(string)  // hears why there is a wait; may be nil
}

// base takes the URL as people give it: with no path, or with all of it.
func (c *Client) base() string {
	base, whole := strings.CutSuffix(strings.TrimRight(c.URL, "/"), "/chat/completions")
	if !whole && strings.Count(base, "/") == len("//") {
		base += "/v1"
	}
	return base
}

// complete returns one reply, or after an error as much of it as came.
func (c *Client) complete(ctx context.Context, messages []Message, tools []openai.Tool, heard func(string)) (Message, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.Stall, func() {
		cancel(fmt.Errorf("the model said nothing for %v; model.stall_seconds sets how long to wait", c.Stall))
	})
	defer silence.Stop()
	config := openai.DefaultConfig(c.Key)
	t := &transport{Client: c, silence: silence}
	config.BaseURL, config.HTTPClient, config.EmptyMessagesLimit = c.base(), t, 1<<20
	r := reply{whole: t.whole, Message: Message{Role: openai.ChatMessageRoleAssistant}, slots: map[int]int{}}
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{Model: c.Name, Messages: messages, Tools: tools})
	if err == nil {
		defer stream.Close()
		err = r.read(stream, heard)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), c.explain(err))
	}
	return r.Message, err
}

// A reply is put together from a stream's pieces.
type reply struct {
	Message
	whole func() bool // the server has marked the end, which go-openai does not tell
	slots map[int]int // where in ToolCalls the call with each index is
}

// A piece has a delta, or from a server that does not stream, the whole message.
type piece struct {
	Choices []struct {
		Delta, Message openai.ChatCompletionStreamChoiceDelta
		Finish         string `json:"finish_reason"`
	}
	Error *openai.APIError
}

func (r *reply) read(stream *openai.ChatCompletionStream, heard func(string)) error {
	var content strings.Builder
	defer func() { r.Content = content.String() }()
	for finish := ""; ; {
		data, err := stream.RecvRaw()
		var p piece
		switch {
		case errors.Is(err, io.EOF):
			return r.check(finish, content.Len() > 0)
		case err != nil:
			return err
		case json.Unmarshal(data, &p) != nil:
			return fmt.Errorf("it sent %.200q, which is no part of a chat completion", data)
		case p.Error != nil:
			return p.Error
		case len(p.Choices) == 0:
			continue
		}
		finish = cmp.Or(p.Choices[0].Finish, finish)
		for _, delta := range []openai.ChatCompletionStreamChoiceDelta{p.Choices[0].Delta, p.Choices[0].Message} {
			words := delta.Content + delta.Refusal
			if content.WriteString(words); heard != nil && words != "" {
				heard(words)
			}
			for _, call := range delta.ToolCalls {
				r.addCall(call)
			}
		}
	}
}

// addCall continues the call with the same index, unless a new ID says that it is
// another: some servers give every call the index 0, or none.
func (r *reply) addCall(part openai.ToolCall) {
	index := 0
	if part.Index != nil {
		index = *part.Index
	}
	slot, known := r.slots[index]
	if !known || part.Function.Name != "" && r.ToolCalls[slot].Function.Name != "" && (part.Index == nil || part.ID != "") && part.ID != r.ToolCalls[slot].ID {
		slot = len(r.ToolCalls)
		r.slots[index], r.ToolCalls = slot, append(r.ToolCalls, openai.ToolCall{ID: cmp.Or(part.ID, newID()), Type: openai.ToolTypeFunction})
	}
	f := &r.ToolCalls[slot].Function
	f.Name, f.Arguments = cmp.Or(f.Name, part.Function.Name), f.Arguments+part.Function.Arguments
}

func (r *reply) check(finish string, spoke bool) error {
	switch {
	case finish == "length":
		return errors.New("the reply was cut off at the model's limit; give it a larger context, or start a new conversation")
	case finish == "" && !spoke && r.ToolCalls == nil:
		return errors.New("it sent no reply; check that model.url is an OpenAI-compatible endpoint")
	case finish == "" && !r.whole():
		return io.ErrUnexpectedEOF
	case finish == "content_filter":
		return errors.New("its content filter stopped the reply")
	case len(r.ToolCalls) > mostCalls:
		return fmt.Errorf("it made %d tool calls at once, and the limit is %d", len(r.ToolCalls), mostCalls)
	}
	return nil
}

// explain names the cause and the way out, and never the key.
func (c *Client) explain(err error) error {
	status, said := 0, err.Error()
	if api, ok := errors.AsType[*openai.APIError](err); ok {
		status, said = api.HTTPStatusCode, api.Message
	} else if raw, ok := errors.AsType[*openai.RequestError](err); ok {
		status, said = raw.HTTPStatusCode, string(raw.Body)
	} else if dial, ok := errors.AsType[*url.Error](err); ok {
		said = dial.Err.Error() + "; start the server, or correct model.url"
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		said = "the connection closed in the middle of the reply; try again"
	}
	if c.Key != "" {
		said = strings.ReplaceAll(said, c.Key, "[key]")
	}
	if said = text.Shorten(text.Fold(said), 400); status != 0 {
		said = strings.TrimSuffix(fmt.Sprintf("%d %s: %s", status, http.StatusText(status), said), ": ")
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		said += "; put its key in KNACK_MODEL_KEY"
	case status == http.StatusNotFound:
		said += "; check model.url and model.name"
	case retried(status):
		said += fmt.Sprintf("; that was the last of %d tries, so try later", tries)
	}
	return fault.Unavailablef("the model at %s failed: %s", c.base(), said)
}
