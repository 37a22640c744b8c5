package mcpserver

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skill"
)

func TestParseURI(t *testing.T) {
	tests := []struct {
		uri, name, path string
		ok              bool
	}{
		{"skill://pdf/SKILL.md", "pdf", "SKILL.md", true},
		{"skill://pdf/forms/a%20b.md", "pdf", "forms/a b.md", true},
		{"skill://pdf", "pdf", "", true},
		{"skill://pdf/%zz", "", "", false},
		{"file://pdf/SKILL.md", "", "", false},
	}
	for _, test := range tests {
		name, path, ok := parseURI(test.uri)
		if name != test.name || path != test.path || ok != test.ok {
			t.Errorf("%s: got %q, %q, %v", test.uri, name, path, ok)
		}
	}
}

func TestOnlyAHeaderThatHostsAcceptIsServed(t *testing.T) {
	longName := strings.Repeat("a", maxNameLength+1)
	longest := strings.Repeat("é", maxDescriptionLength)
	tests := []struct {
		name, frontmatter string
		want              bool
	}{
		{"pdf", `{"name":"pdf","description":"` + longest + `"}`, true},
		{"pdf", `{"name":"pdf","description":"` + longest + `."}`, false},
		{"pdf", `{"name":"PDF","description":"Read."}`, false},
		{"pdf", `{"name":"pdf","description":["Read."]}`, false},
		{longName, `{"name":"` + longName + `","description":"Read."}`, false},
	}
	for _, test := range tests {
		if got := isServableHeader([]byte(test.frontmatter), test.name); got != test.want {
			t.Errorf("%.60s: got %v", test.frontmatter, got)
		}
	}
}

func TestOnlyFilesThatHostsAcceptAreServed(t *testing.T) {
	const half = maxBytes / 2
	tests := map[string]struct {
		files []skill.File
		want  bool
	}{
		"the most files":   {make([]skill.File, maxFiles), true},
		"too many files":   {make([]skill.File, maxFiles+1), false},
		"the most bytes":   {[]skill.File{{Size: half}, {Size: half}}, true},
		"too many bytes":   {[]skill.File{{Size: half}, {Size: half}, {Size: 1}}, false},
		"too large a file": {[]skill.File{{Size: half + 1}}, false},
	}
	for name, test := range tests {
		if got := areServableFiles(test.files, half); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyWhatSurvivesJSONIsSentAsText(t *testing.T) {
	for content, wantText := range map[string]bool{"é\r\n": true, "": false, "\xff": false, "a\x00b": false} {
		got := contentsOf("skill://a/b.md", "b.md", []byte(content))
		if isText := got.Blob == nil; isText != wantText || got.Text+string(got.Blob) != content {
			t.Errorf("%q: got %+v", content, got)
		}
	}
}

func TestSplitIndexKeepsUnreviewedSkillsMarked(t *testing.T) {
	const index = "own\n" + catalog.MarkOpen + "one\ntwo\n" + catalog.MarkClose
	tests := []struct {
		room        int
		first, rest string
	}{
		{0, "", index},
		{len("own\n") + 1, "own\n", strings.TrimPrefix(index, "own\n")},
		{
			len("own\n" + catalog.MarkOpen + "one\n"),
			"own\n" + catalog.MarkOpen + "one\n" + catalog.MarkClose,
			catalog.MarkOpen + "two\n" + catalog.MarkClose,
		},
	}
	for _, test := range tests {
		first, rest := splitIndex(index, test.room)
		if first != test.first || rest != test.rest {
			t.Errorf("with room for %d: got %q and %q", test.room, first, rest)
		}
	}
}

func TestCanAsk(t *testing.T) {
	short := &tools.Question{Proposal: &learn.Proposal{Diff: "+a"}}
	long := &tools.Question{Proposal: &learn.Proposal{Diff: strings.Repeat("a", maxQuestionBytes+1)}}
	anyMode := &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}}
	onlyURLs := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}},
	}

	tests := map[string]struct {
		client   *mcp.ClientCapabilities
		question *tools.Question
		want     bool
	}{
		"a form":           {anyMode, short, true},
		"no question":      {anyMode, nil, false},
		"too long to show": {anyMode, long, false},
		"no forms":         {onlyURLs, short, false},
		"no elicitation":   {&mcp.ClientCapabilities{}, short, false},
		"no capabilities":  {nil, short, false},
	}
	for name, test := range tests {
		if got := canAsk(test.client, test.question); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestReadAnswer(t *testing.T) {
	tests := []struct {
		answer        *mcp.ElicitResult
		yes, answered bool
	}{
		{nil, false, false},
		{&mcp.ElicitResult{Action: "cancel"}, false, false},
		{&mcp.ElicitResult{Action: "decline"}, false, true},
		{&mcp.ElicitResult{Action: "accept"}, true, true},
		{&mcp.ElicitResult{Action: "accept", Content: map[string]any{saveField: true}}, true, true},
		{&mcp.ElicitResult{Action: "accept", Content: map[string]any{saveField: false}}, false, true},
		{&mcp.ElicitResult{Action: "accept", Content: map[string]any{saveField: "true"}}, false, true},
	}
	for _, test := range tests {
		yes, answered := readAnswer(test.answer)
		if yes != test.yes || answered != test.answered {
			t.Errorf("%+v: got %v, %v", test.answer, yes, answered)
		}
	}
}

func TestStdioGoesOnAfterMalformedLines(t *testing.T) {
	const input = "not JSON\n\n[1]\n\uFEFF" + `{"jsonrpc":"2.0","id":7,"method":"ping"}` + "\r\n"
	var out strings.Builder
	conn, err := Stdio(strings.NewReader(input), &out).Connect(t.Context())
	testkit.Must(t, err)
	defer conn.Close()

	message, err := conn.Read(t.Context())
	testkit.Must(t, err)
	call, ok := message.(*jsonrpc.Request)
	if !ok || call.Method != "ping" {
		t.Fatalf("got %+v", message)
	}

	testkit.Must(t, conn.Write(t.Context(), &jsonrpc.Response{ID: call.ID, Result: []byte("{}")}))
	if _, err := conn.Read(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("at the end of input: got %v", err)
	}
	testkit.WantText(t, out.String(), `"code":-32700`, `"code":-32600`, `"id":7`)
}

func TestStdioRefusesAnOverlongMessage(t *testing.T) {
	input := strings.NewReader(strings.Repeat("a", maxMessageBytes+1))
	conn, err := Stdio(input, io.Discard).Connect(t.Context())
	testkit.Must(t, err)
	defer conn.Close()

	if _, err := conn.Read(t.Context()); !errors.Is(err, errMessageTooLong) {
		t.Errorf("got %v", err)
	}
}
