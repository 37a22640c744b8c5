package testkit

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The tokens that a [ScriptedModel] counts for each reply.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// A Turn is a request to a [ScriptedModel].
type Turn struct {
	// Body is the request, with JSON's escapes undone once.
	Body string
	// HasResult says that the conversation holds the result of a tool.
	HasResult bool
}

// A Move is a reply: a refusal if Status is set, else a call if Tool is set, and else Text.
type Move struct {
	Status int
	Tool   string
	Input  string // a JSON object
	Text   string
}

// A ScriptedModel is a server on loopback that speaks the wire formats of Anthropic's Messages, OpenAI's
// Responses and Chat Completions, and Gemini. A function chooses each reply, so requests may come in any order.
type ScriptedModel struct {
	// URL has no path.
	URL string

	mu    sync.Mutex
	turns []Turn
}

// A wireFormat is how one API is spoken.
type wireFormat struct {
	pathEnd string
	// resultMark is in each request that holds the result of a tool.
	resultMark string
	write      func(w io.Writer, id string, move Move)
}

var wireFormats = []wireFormat{
	{pathEnd: "/v1/messages", resultMark: `"type":"tool_result"`, write: writeMessages},
	{pathEnd: "/v1/responses", resultMark: `_call_output"`, write: writeResponses},
	{pathEnd: "/v1/chat/completions", resultMark: `"role":"tool"`, write: writeChat},
	{pathEnd: ":streamGenerateContent", resultMark: `"functionResponse"`, write: writeGemini},
}

// NewScriptedModel starts a server that ends with the test. It may call script from several goroutines at once.
func NewScriptedModel(t testing.TB, script func(Turn) Move) *ScriptedModel {
	m := &ScriptedModel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, format := range wireFormats {
			if strings.HasSuffix(r.URL.Path, format.pathEnd) && r.Method == http.MethodPost {
				m.reply(w, r, format, script)
				return
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *ScriptedModel) reply(w http.ResponseWriter, r *http.Request, format wireFormat, script func(Turn) Move) {
	body, _ := io.ReadAll(r.Body) // a client that has gone reads no reply
	unescape := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\"`, `"`, `\n`, "\n")
	turn := Turn{Body: unescape.Replace(string(body)), HasResult: strings.Contains(string(body), format.resultMark)}

	m.mu.Lock()
	m.turns = append(m.turns, turn)
	id := fmt.Sprint(len(m.turns))
	m.mu.Unlock()

	move := script(turn)
	if move.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(move.Status)
		fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, move.Status, http.StatusText(move.Status))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	format.write(w, id, move)
}

// Turns returns the requests so far.
func (m *ScriptedModel) Turns() []Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.turns)
}

// writeEvent writes a server-sent event that has its type both as its name and in its data.
func writeEvent(w io.Writer, kind, fields string) {
	if fields != "" {
		fields = "," + fields
	}
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
}

func writeMessages(w io.Writer, id string, move Move) {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":` + Quote(move.Text) + `}`
	reason := "end_turn"
	if move.Tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, id, move.Tool)
		delta = `{"type":"input_json_delta","partial_json":` + Quote(move.Input) + `}`
		reason = "tool_use"
	}

	writeEvent(w, "message_start", fmt.Sprintf(`"message":{"id":"msg_%s","type":"message","role":"assistant",`+
		`"model":"scripted","content":[],"usage":{"input_tokens":%d,"output_tokens":0}}`, id, InputTokens))
	writeEvent(w, "content_block_start", `"index":0,"content_block":`+block)
	writeEvent(w, "content_block_delta", `"index":0,"delta":`+delta)
	writeEvent(w, "content_block_stop", `"index":0`)
	writeEvent(w, "message_delta",
		fmt.Sprintf(`"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, reason, OutputTokens))
	writeEvent(w, "message_stop", "")
}

func writeResponses(w io.Writer, id string, move Move) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant",`+
		`"content":[{"type":"output_text","text":%s}]}`, id, Quote(move.Text))
	if move.Tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_%s","name":%q,"arguments":%s}`,
			id, move.Tool, Quote(move.Input))
	}

	writeEvent(w, "response.created", fmt.Sprintf(`"response":{"id":"resp_%s"}`, id))
	writeEvent(w, "response.output_item.done", `"output_index":0,"item":`+item)
	writeEvent(w, "response.completed", fmt.Sprintf(
		`"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		id, InputTokens, OutputTokens, InputTokens+OutputTokens))
}

func writeChat(w io.Writer, id string, move Move) {
	delta := `{"role":"assistant","content":` + Quote(move.Text) + `}`
	reason := "stop"
	if move.Tool != "" {
		delta = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_%s","type":"function",`+
			`"function":{"name":%q,"arguments":%s}}]}`, id, move.Tool, Quote(move.Input))
		reason = "tool_calls"
	}

	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":%s}]}\n\n", delta)
	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":%q}]}\n\n", reason)
	fmt.Fprintf(w, "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d}}\n\n",
		InputTokens, OutputTokens)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func writeGemini(w io.Writer, _ string, move Move) {
	part := `{"text":` + Quote(move.Text) + `}`
	if move.Tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, move.Tool, move.Input)
	}

	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`+"\n\n",
		part, InputTokens, OutputTokens, InputTokens+OutputTokens)
}
