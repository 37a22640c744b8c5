package skill

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

const maxBodyLines = 500

// dialectKeys are outside the specification, but knack or a client acts on them.
var dialectKeys = []string{
	"tools", "user_facing", "user_only", "slash",
	"required_environment_variables", "required_commands", "setup", "prerequisites", "platforms",
	"disable-model-invocation", "user-invocable", "when_to_use", "argument-hint", "arguments", "paths",
	"disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "shell",
}

// saysWhen matches the ways in which descriptions name their occasion, in the
// languages that skills are most often written in.
var saysWhen = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(when|whenever|if|before|after|while|during|trigger|invoke|activate|` +
		`use[ds]? (this|it|for|to|on|in|with|as|at|proactively|only))|` +
		`\b(cuando|[uú]sa(la|lo|r)|antes de|quand|lorsqu|utilise|déclench|quando|wenn|verwende)|` +
		`когда|если|использу|при |当|时|時|用于|适用|使用|触发|場合|とき|際|때|사용`)
})

func (v *validator) adviseOnHeader() {
	root := v.header.Root
	known := slices.Concat(specKeys, dialectKeys)
	for _, f := range root.Fields() {
		key, line := f.Key.Text(), v.header.Line(f.Key)
		if !slices.ContainsFunc(known, func(k string) bool { return yamldoc.SameKey(k, key) }) {
			v.advise(ruleUnknownKey, line,
				fmt.Sprintf("%.80q is not a field of the specification%s", key, text.Suggest(text.Nearest(key, slices.Values(known), 1))),
				"move it under metadata, since strict clients refuse unknown fields")
		}
		if cut := v.header.CutOff(f); cutsText(f, cut) {
			v.advise(ruleCommentCut, line, fmt.Sprintf("YAML reads %q as a comment, and drops it from %s", text.Shorten(cut, 40), key),
				"put the value in double quotes")
		}
	}
	description := root.Field("description")
	if v.textOf(description) != "" && !v.UserOnly && root.Get("when_to_use").IsNull() && !saysWhen().MatchString(v.Description) {
		v.advise(ruleTrigger, v.header.Line(description.Key), "the description never says when to use the skill",
			`add a sentence such as "Use when ...": it is all that an agent sees before loading`)
	}
	if tools := root.Field("allowed-tools"); slices.ContainsFunc(v.Tools, func(t string) bool {
		return strings.Contains(tools.Value.Text(), t+",")
	}) {
		v.advise(ruleToolCommas, v.header.Line(tools.Key), "allowed-tools is divided by commas", "divide it by spaces alone")
	}
}

// cutsText reports whether a comment looks like the rest of a sentence. People
// put a space after the # of a real comment, and rarely one after prose.
func cutsText(f yamldoc.Field, comment string) bool {
	return comment != "" && (isGlued(comment) || yamldoc.SameKey(f.Key.Text(), "description"))
}

func isGlued(comment string) bool { return len(comment) > 1 && comment[1] != ' ' }

func (v *validator) adviseOnBody() {
	body := strings.TrimRight(v.Body, "\n")
	if strings.TrimSpace(body) == "" {
		v.advise(ruleBodyEmpty, max(1, v.header.BodyLine-1), "the skill has no instructions", "write the procedure below the header")
	}
	if lines := strings.Count(body, "\n") + 1; lines > maxBodyLines {
		v.advise(ruleBodyLength, v.header.BodyLine+maxBodyLines, fmt.Sprintf("the body has %d lines, over the advised %d", lines, maxBodyLines),
			"move detail into files under references/, and link to them")
	}
	if v.fsys == nil {
		return
	}
	for _, l := range relativeLinks([]byte(v.Body)) {
		v.adviseOnLink(l.target, v.header.BodyLine+l.line)
	}
}

func (v *validator) adviseOnLink(target string, line int) {
	_, _, err := v.resolve(target)
	switch {
	case errors.Is(err, errOutside):
		v.advise(ruleOutsideLink, line, fmt.Sprintf("the link to %.80q leaves the skill, and breaks when the skill is installed alone", target),
			"copy the file into the skill, or link to a URL")
	case disk.IsAbsent(err) || v.loose && target != v.entry:
		v.advise(ruleDeadLink, line, fmt.Sprintf("the link to %.80q leads to no file of this skill", target),
			"add the file, or correct the link")
	}
}

type link struct {
	target string
	line   int // counted from 0
}

// relativeLinks finds links and images, outside code, that name a local path.
func relativeLinks(body []byte) []link {
	if !bytes.Contains(body, []byte("](")) && !bytes.Contains(body, []byte("]:")) {
		return nil
	}
	var links []link
	line, counted := 0, 0
	doc := goldmark.DefaultParser().Parse(markdown.NewReader(body))
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		var destination []byte
		switch n := n.(type) {
		case *ast.Link:
			destination = n.Destination
		case *ast.Image:
			destination = n.Destination
		}
		if target := localTarget(string(destination)); entering && target != "" {
			if at := min(n.Pos(), len(body)); at > counted {
				line, counted = line+bytes.Count(body[counted:at], []byte("\n")), at
			}
			links = append(links, link{target, line})
		}
		return ast.WalkContinue, nil
	})
	return links
}

// localTarget returns the path that a link names, or "" for a URL, an anchor,
// a site's absolute path or a placeholder.
func localTarget(destination string) string {
	for _, variable := range []string{"{baseDir}/", "${CLAUDE_SKILL_DIR}/"} {
		destination = strings.TrimPrefix(destination, variable)
	}
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" || u.Path[0] == '/' || strings.ContainsAny(u.Path, "{$<") {
		return ""
	}
	return path.Clean(u.Path)
}

func (v *validator) adviseOnFiles() {
	_, leftOut, err := v.walk()
	if err != nil {
		message, remedy := text.CutRemedy(err.Error(), "make its folders readable")
		v.report.Errors = append(v.report.Errors, Finding{ruleUnreadable, message, 1, remedy})
	}
	v.report.Advice = append(v.report.Advice, leftOut...)
}
