package model

import (
	"crypto/rand"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// A Message is one part of a conversation.
type Message = openai.ChatCompletionMessage

// System returns the message that opens a conversation.
func System(content string) Message {
	return Message{Role: openai.ChatMessageRoleSystem, Content: content}
}

// User returns a message from the person.
func User(content string) Message {
	return Message{Role: openai.ChatMessageRoleUser, Content: content}
}

// Called returns a tool call and its result, as if the model had made the call.
func Called(tool string, arguments json.RawMessage, result string) []Message {
	call := openai.ToolCall{
		ID:       newCallID(),
		Type:     openai.ToolTypeFunction,
		Function: openai.FunctionCall{Name: tool, Arguments: string(arguments)},
	}
	request := Message{Role: openai.ChatMessageRoleAssistant, ToolCalls: []openai.ToolCall{call}}
	return []Message{request, toolResult(call.ID, result)}
}

// Reply returns the text of the last message if that message is the model's, and otherwise "".
func Reply(messages []Message) string {
	if len(messages) == 0 {
		return ""
	}
	last := messages[len(messages)-1]
	if last.Role != openai.ChatMessageRoleAssistant {
		return ""
	}
	return last.Content
}

// newCallID returns an ID for a tool call. Mistral accepts only IDs of nine letters and digits.
func newCallID() string {
	return rand.Text()[:9]
}

// toolResult returns the message that answers a tool call.
func toolResult(callID, result string) Message {
	if result == "" {
		result = "(nothing)" // servers refuse a message without content
	}
	return Message{Role: openai.ChatMessageRoleTool, ToolCallID: callID, Content: result}
}
