// Package hiding edits the file in which Codex learns that only a person may start a skill.
package hiding

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Codex does not read a skill's header to learn that the skill is user-only. It reads this key, below the
// key "policy" in the skill's policy file. So hiding a skill, or showing it again, changes both files.
const policyKey = "allow_implicit_invocation"

var (
	policySetting = regexp.MustCompile(`(?m)^([^#\n]*` + policyKey + `["']?: *)["']?\w+["']?`)
	// policyBlock ends with the indentation of the first key below "policy:", if there is one.
	policyBlock  = regexp.MustCompile(`(?m)^policy:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*([ \t]*)`)
	policyBraces = regexp.MustCompile(`(?m)^policy:[ \t]*\{`)
)

// WithPolicy returns a skill's files with a policy file that hides the skill, or with none that does.
// All else in an existing policy file stays. It may change files in place.
func WithPolicy(files []tree.File, hidden bool) ([]tree.File, error) {
	i := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == layout.Policy })
	if i < 0 && hidden {
		return append(files, tree.Plain(layout.Policy, []byte(layout.HidingPolicy), false)), nil
	}
	if i < 0 {
		return files, nil
	}
	if !hidden && text.Unix(string(files[i].Content)) == layout.HidingPolicy {
		return slices.Delete(files, i, i+1), nil
	}

	content, err := rewritePolicy(files[i], hidden)
	if err != nil {
		return nil, fault.Invalidf("%s also says whether the skill is hidden, and cannot be changed (%w); "+
			"correct or delete that file", layout.Policy, err)
	}
	files[i].Content = content
	return files, nil
}

func rewritePolicy(file tree.File, hidden bool) ([]byte, error) {
	if !file.Mode.IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	src, err := text.Decode(file.Content)
	if err != nil {
		return nil, err
	}
	src = text.Unix(src)

	// A file that does not mention the key hides nothing, even if it is not valid YAML.
	if !hidden && !strings.Contains(src, policyKey) {
		return file.Content, nil
	}
	hides, err := policyHides(src)
	if err != nil || hides == hidden {
		return file.Content, err
	}

	src = setPolicyKey(src, !hidden)
	hides, err = policyHides(src)
	if err != nil || hides != hidden {
		return nil, errors.New("its key policy is written in an unusual way")
	}
	return text.EncodeLike(file.Content, src)
}

// policyHides counts a value that is neither true nor false as hiding, as reading a skill does.
func policyHides(src string) (bool, error) {
	policy, err := yamldoc.ParseIndented(src)
	if err != nil {
		return false, err
	}
	value := policy.Get("policy", policyKey)
	allowed, _ := value.Bool()
	return !value.IsNull() && !allowed, nil
}

// setPolicyKey edits the text in place, so that the file keeps its comments and its layout.
func setPolicyKey(src string, allowed bool) string {
	value := strconv.FormatBool(allowed)
	if policySetting.MatchString(src) {
		return policySetting.ReplaceAllString(src, "${1}"+value)
	}

	setting := policyKey + ": " + value
	if src != "" && !strings.HasSuffix(src, "\n") {
		src += "\n"
	}
	if at := policyBlock.FindStringSubmatchIndex(src); at != nil {
		indentStart, indentEnd := at[2], at[3]
		indent := cmp.Or(src[indentStart:indentEnd], "  ")
		return src[:indentStart] + indent + setting + "\n" + src[indentStart:]
	}
	if policyBraces.MatchString(src) {
		return policyBraces.ReplaceAllString(src, "${0}"+setting+", ")
	}
	return src + "policy:\n  " + setting + "\n"
}
