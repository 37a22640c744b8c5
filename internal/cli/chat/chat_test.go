package chat

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/knack/knack"
)

func TestNeedsPermission(t *testing.T) {
	tests := []struct {
		tool      string
		arguments string
		want      bool
	}{
		{"load_skill", `{"name": "a"}`, false},
		{"save_skill", `{"name": "a"}`, false},
		{"manage_skill", `{"action": "search"}`, false},
		{"manage_skill", `{"action": "install"}`, true},
		{"manage_skill", `{}`, true},
		{"manage_skill", `["list"]`, true},
		{"run_script", `{}`, true},
		{"a_future_tool", `{}`, true},
	}
	for _, test := range tests {
		if got := needsPermission(test.tool, json.RawMessage(test.arguments)); got != test.want {
			t.Errorf("got %v for %+v", got, test)
		}
	}
}

// pipedScreen returns a screen whose keyboard reads input, as it would from a pipe.
func pipedScreen(input string) *Screen {
	keys := &Keyboard{scanner: bufio.NewScanner(strings.NewReader(input))}
	return &Screen{Cards: io.Discard, Keys: keys}
}

func TestAnswersFromAPipe(t *testing.T) {
	tests := []struct {
		input       string
		want        error
		nextMessage string
	}{
		{" Y \nnext\n", nil, "next"},
		{"no\nnext\n", errDeclined, "next"},
		{"yes, but later\nnext\n", errNoAnswer, "yes, but later"},
		{"", errNoAnswer, ""},
	}
	for _, test := range tests {
		screen := pipedScreen(test.input)

		if err := screen.askPermission(t.Context(), json.RawMessage(`{}`)); !errors.Is(err, test.want) {
			t.Errorf("%q gives %v, want %v", test.input, err, test.want)
		}
		if message, _ := screen.Keys.readMessage(t.Context()); message != test.nextMessage {
			t.Errorf("after %q the next message is %q", test.input, message)
		}
	}
}

func TestYesInAdvanceDoesNotCoverUntrustedText(t *testing.T) {
	screen := &Screen{Cards: io.Discard, Yes: true}

	if yes, err := screen.approve(t.Context(), knack.Proposal{}); !yes || err != nil {
		t.Errorf("a trusted proposal gets %v, %v", yes, err)
	}
	if yes, err := screen.approve(t.Context(), knack.Proposal{Untrusted: true}); yes || !errors.Is(err, errNoAnswer) {
		t.Errorf("an untrusted proposal gets %v, %v", yes, err)
	}
}

func TestOnlyPastedLineBreaksAreReplaced(t *testing.T) {
	input := "a\r" + pasteStart + "b\r\nc\nd\r\re" + pasteEnd + "\r"
	want := "a\r" + pasteStart + "b␤c␤d␤␤e" + pasteEnd + "\r"

	got, err := io.ReadAll(&pasteReader{source: iotest.OneByteReader(strings.NewReader(input))})
	if err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestCommonPrefixEndsBetweenCharacters(t *testing.T) {
	// In UTF-8, é and è have the same first byte.
	if got := commonPrefix([]string{"/café ", "/cafè ", "/cafés "}); got != "/caf" {
		t.Errorf("got %q", got)
	}
}
