package author_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// withPolicyAfter edits a skill that has a policy file, and returns that file afterwards.
func withPolicyAfter(t *testing.T, document, policy string, edit author.Edit) (string, author.Parts, error) {
	t.Helper()
	base, err := tree.New([]tree.File{
		tree.Plain(layout.Entry, []byte(document), false),
		tree.Plain(layout.Policy, []byte(policy), false),
	})
	testkit.Must(t, err)

	next, parts, err := edit.Apply("a", base, false, skill.DefaultLimits())
	if err != nil {
		return "", parts, err
	}
	file, _ := next.Find(layout.Policy)
	return string(file.Content), parts, nil
}

func TestHidingAddsToAnyPolicyFile(t *testing.T) {
	const off = "allow_implicit_invocation: false"
	tests := []struct{ before, after string }{
		{"", "policy:\n  " + off + "\n"},
		{"interface:\n  display_name: A # ours", "interface:\n  display_name: A # ours\npolicy:\n  " + off + "\n"},
		{"a: 1\r\n", "a: 1\r\npolicy:\r\n  " + off + "\r\n"},
		{"policy: # why\n    other: 1\n", "policy: # why\n    " + off + "\n    other: 1\n"},
		{"policy:\nnext: 1\n", "policy:\n  " + off + "\nnext: 1\n"},
		{"policy: {other: 1}\n", "policy: {" + off + ", other: 1}\n"},
		{"policy:\n  allow_implicit_invocation: \"true\" # yes\n", "policy:\n  " + off + " # yes\n"},
		{"# allow_implicit_invocation: true\n", "# allow_implicit_invocation: true\npolicy:\n  " + off + "\n"},
	}
	for _, test := range tests {
		got, _, err := withPolicyAfter(t, testkit.Skill("a", "A."), test.before, author.Edit{UserOnly: new(true)})
		if err != nil || got != test.after {
			t.Errorf("%q became %q, with %v", test.before, got, err)
		}
	}

	_, _, err := withPolicyAfter(t, testkit.Skill("a", "A."), "- a list\n", author.Edit{UserOnly: new(true)})
	if fault.KindOf(err) != fault.Invalid {
		t.Errorf("a policy that cannot take the key gave %v", err)
	}
}

func TestThePolicyFollowsATypedHeader(t *testing.T) {
	shown, hidden := testkit.Skill("a", "A."), testkit.Skill("a", "A.", "disable-model-invocation: true")

	policy, parts, err := withPolicyAfter(t, hidden, layout.HidingPolicy, author.Edit{Document: &shown})
	if err != nil || policy != "" || parts.UserOnly {
		t.Errorf("showing it left %q, hidden: %v, with %v", policy, parts.UserOnly, err)
	}

	policy, _, err = withPolicyAfter(t, shown, "a: 1\n", author.Edit{Document: &hidden})
	if err != nil || policy != "a: 1\n"+layout.HidingPolicy {
		t.Errorf("hiding it left %q, with %v", policy, err)
	}

	// The header never hid this one, so an edit of the file is no reason to show it.
	_, parts, err = withPolicyAfter(t, shown, layout.HidingPolicy, author.Edit{Document: new(shown + "More.\n")})
	if err != nil || !parts.UserOnly {
		t.Errorf("hidden: %v, with %v", parts.UserOnly, err)
	}
}

func TestAPastedFileReplacesTheDocument(t *testing.T) {
	const stored = "---\nname: a\ndescription: Old.\nx-team: ours\n---\n\nOld.\n"
	paste := func(body string) string {
		return edited(t, stored, func(author.Parts) author.Edit { return author.Edit{Body: &body} })
	}

	got := paste("\r\n---\r\nname: a\r\ndescription: New.\r\n---\r\n\r\nNew.")
	if got != "---\nname: a\ndescription: New.\nx-team: ours\n---\n\nNew.\n" {
		t.Errorf("got %q", got)
	}
	if got := paste("---\nNote: only a rule\n---\nNew."); !strings.Contains(got, "Old.\nx-team: ours\n---\n\n---\n") {
		t.Errorf("text between two rules became %q", got)
	}
}

func TestAMergeWithMarkersIsRefused(t *testing.T) {
	document := testkit.Skill("a", "A.") + "<<<<<<< mine\na\n=======\nb\n>>>>>>> theirs\n"
	_, _, err := withPolicyAfter(t, testkit.Skill("a", "A."), "", author.Edit{Document: &document})
	if !errors.Is(err, author.ErrUnmerged) {
		t.Errorf("got %v", err)
	}
}
