package adapt

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
)

var (
	// pluginAsArgument matches a command that is given the plugin's folder itself, as cd and --project are.
	pluginAsArgument = lazyRegexp(
		`(?:\bcd | --?[\w-]+[ =]|\w=)"?\$(?:\{CLAUDE_PLUGIN_ROOT\}|CLAUDE_PLUGIN_ROOT\b)"?(?:[^/"]|$)`)

	// stepUp matches one step to the folder above, in Python or JavaScript, or several with parents[N].
	stepUp = lazyRegexp(`\.parents\[(\d+)\]|\.parent\b|dirname\b|["']\.\.["']|\.\./`)
)

// notePluginUses finds the uses of the plugin's folder that no path follows, as in a script that reads the variable.
func (m *mender) notePluginUses(mended *tree.Tree) {
	const variable = "CLAUDE_PLUGIN_ROOT"
	for _, file := range mended.Files {
		if !bytes.Contains(file.Content, []byte(variable)) {
			continue
		}
		isInCommand := layout.IsEntry(file.Path) && pluginAsArgument().Match(file.Content)
		if isInCommand || kindOf(file.Path, file.Content).isScript() {
			m.result.NeedPlugin = append(m.result.NeedPlugin, file.Path)
		}
	}
}

// noteComputedPaths finds the skill's own scripts that still climb out of its folder, once their paths are mended.
func (m *mender) noteComputedPaths(mended *tree.Tree) {
	for _, own := range m.own.Files {
		kind := kindOf(own.Path, own.Content)
		if kind != python && kind != javaScript || isTest(own.Path) {
			continue
		}

		file, _ := mended.Find(own.Path)
		stepsToSkill := strings.Count(file.Path, "/") + 1
		for line := range bytes.Lines(file.Content) {
			// One step more leads to the skills beside this one.
			if stepsUpIn(line) > stepsToSkill+1 {
				m.noteComputed(file.Path)
				break
			}
		}
	}
}

func (m *mender) noteComputed(name string) {
	if !slices.Contains(m.result.Computed, name) {
		m.result.Computed = append(m.result.Computed, name)
	}
}

// stepsUpIn counts how far a line of a script climbs from the script's own file.
func stepsUpIn(line []byte) int {
	isFromFile := bytes.Contains(line, []byte("__file__")) || bytes.Contains(line, []byte("__dirname"))
	if !isFromFile || len(line) > maxPathBytes {
		return 0
	}

	steps := 0
	for _, match := range stepUp().FindAllSubmatch(line, -1) {
		index, _ := strconv.Atoi(string(match[1])) // only parents[N] has one
		steps += index + 1
	}
	return steps
}

// isTest reports whether a file is for the skill's authors, who run it in the source.
func isTest(name string) bool {
	return strings.Contains("/"+path.Dir(name), "/test") || strings.HasPrefix(path.Base(name), "test_")
}
