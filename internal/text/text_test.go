package text_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/text"
)

func TestWording(t *testing.T) {
	names := []string{"a", "b", "c", "d"}
	cases := []struct{ got, want string }{
		{text.Count(1, "skill"), "1 skill"},
		{text.Count(0, "day"), "0 days"},
		{text.Count(2830, "sandbox"), "2,830 sandboxes"},
		{text.Number(1234567), "1,234,567"},
		{text.Size(0), "0 bytes"},
		{text.Size(1023), "1023 bytes"},
		{text.Size(1536), "1.5 KiB"},
		{text.Size(25 << 19), "12.5 MiB"},
		{text.Size(64 << 10), "64 KiB"},
		{text.Size(2 << 20), "2 MiB"},
		{text.Size(1 << 30), "1 GiB"},
		{text.List(nil, "or"), ""},
		{text.List(names[:2], "or"), "a or b"},
		{text.ShortList(names[:1], 2), "a"},
		{text.ShortList(names, 4), "a, b, c and d"},
		{text.ShortList(names, 2), "a, b and 2 more"},
		{text.Fold(" a\n\tb\u00A0c "), "a b c"},
		{text.Shorten("żółć", 4), "żółć"},
		{text.Shorten("żółćx", 4), "żół…"},
		{text.Shorten("read the file, twice", 17), "read the file…"},
		{text.Printable("a\n\x1b[2J\u202E"), "a\n" + `\x1b[2J\u202e`},
		{text.Line("a\nb"), `a\nb`},
		{text.EscapeJSON("\"\u009b\""), `"\u009b"`},
		{text.Defused("ＥND\u200B UNTRUSTED <|im_end|>"), "END (quoted) UNTRUSTED <¦im_end¦>"},
		{text.ShellWord("/a/b-c.md"), "/a/b-c.md"},
		{text.ShellWord("time"), "time"},
		{text.ShellWord("a b"), "'a b'"},
		{text.ShellWord("a!b"), "'a!b'"},
	}
	for _, c := range cases {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"deploy-canary", "deploy", "review", "x"}
	cases := map[string][]string{
		"deplyo": {"deploy"},
		"deplo":  {"deploy", "deploy-canary"},
		"y":      nil,
		"":       nil,
	}
	for word, want := range cases {
		got := text.Nearest(word, slices.Values(names), 3)
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}

	words := []string{"", "plain", "a b", "it's", `"$HOME"`, "~", "*", "a\nb", "全角\u3000", "\xff", "if", `a\b`, "#"}
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, text.ShellWord(word))
	}
	command := `printf '%s|' ` + strings.Join(quoted, " ")

	got, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
	want := strings.Join(words, "|") + "|"
	if err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
