package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// maxToolCalls is the most tool calls that one reply may make.
const maxToolCalls = 64

// A chunk is one event of a streamed reply.
type chunk struct {
	Choices []struct {
		Delta openai.ChatCompletionStreamChoiceDelta
		// Message is the whole reply, from a server that does not stream.
		Message      openai.ChatCompletionStreamChoiceDelta
		FinishReason string `json:"finish_reason"`
	}
	Error *openai.APIError
	Usage *openai.Usage
}

// A replyBuilder assembles the model's message from the chunks of a stream.
type replyBuilder struct {
	onText       func(string) // may be nil
	content      strings.Builder
	calls        []openai.ToolCall
	positions    map[int]int // from a call's index in the stream to its position in calls
	finishReason string
	usage        openai.Usage
}

func newReplyBuilder(onText func(string)) *replyBuilder {
	return &replyBuilder{onText: onText, positions: map[int]int{}}
}

// message returns what has arrived so far.
func (b *replyBuilder) message() Message {
	return Message{Role: openai.ChatMessageRoleAssistant, Content: b.content.String(), ToolCalls: b.calls}
}

// read adds every chunk of a stream.
func (b *replyBuilder) read(stream *openai.ChatCompletionStream) error {
	for {
		data, err := stream.RecvRaw()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := b.addChunk(data); err != nil {
			return err
		}
	}
}

func (b *replyBuilder) addChunk(data []byte) error {
	var event chunk
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("it sent %.200q, which is no part of a chat completion", data)
	}
	if event.Error != nil {
		return event.Error
	}
	if event.Usage != nil {
		b.usage = *event.Usage
	}
	if len(event.Choices) == 0 {
		return nil
	}

	choice := event.Choices[0]
	if choice.FinishReason != "" {
		b.finishReason = choice.FinishReason
	}
	b.addDelta(choice.Delta)
	b.addDelta(choice.Message)
	return nil
}

func (b *replyBuilder) addDelta(delta openai.ChatCompletionStreamChoiceDelta) {
	text := delta.Content + delta.Refusal
	b.content.WriteString(text)
	if b.onText != nil && text != "" {
		b.onText(text)
	}

	for _, part := range delta.ToolCalls {
		b.addCallPart(part)
	}
}

// addCallPart continues the tool call that has the part's index, or starts a new call.
func (b *replyBuilder) addCallPart(part openai.ToolCall) {
	index := 0
	if part.Index != nil {
		index = *part.Index
	}

	position, known := b.positions[index]
	if !known || startsNewCall(part, b.calls[position]) {
		call := openai.ToolCall{ID: part.ID, Type: openai.ToolTypeFunction}
		if call.ID == "" {
			call.ID = newCallID()
		}
		position = len(b.calls)
		b.positions[index] = position
		b.calls = append(b.calls, call)
	}

	function := &b.calls[position].Function
	if function.Name == "" {
		function.Name = part.Function.Name
	}
	function.Arguments += part.Function.Arguments
}

// startsNewCall reports whether a part begins another call although it has the index of current.
// Some servers give every call the index 0, or no index.
func startsNewCall(part, current openai.ToolCall) bool {
	if part.Function.Name == "" || current.Function.Name == "" {
		return false
	}
	if part.Index != nil && part.ID == "" {
		return false // the server only repeats the name
	}
	return part.ID != current.ID
}

// checkComplete returns why a reply whose stream has ended cannot be used, or nil. sawEndMark says
// whether the server marked the end of the stream.
func (b *replyBuilder) checkComplete(sawEndMark bool) error {
	isEmpty := b.content.Len() == 0 && len(b.calls) == 0

	switch {
	case b.finishReason == "length":
		return errors.New("the reply was cut off at the model's limit; " +
			"give it a larger context, or start a new conversation")
	case b.finishReason == "content_filter":
		return errors.New("its content filter stopped the reply")
	case b.finishReason == "" && isEmpty:
		return errors.New("it sent no reply; check that model.url is an OpenAI-compatible endpoint")
	case b.finishReason == "" && !sawEndMark:
		return io.ErrUnexpectedEOF
	case len(b.calls) > maxToolCalls:
		return fmt.Errorf("it made %d tool calls at once, and the limit is %d", len(b.calls), maxToolCalls)
	}
	return nil
}
