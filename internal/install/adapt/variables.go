package adapt

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// clientVariables are the names under which a client gives a plugin its folder.
var clientVariables = []string{
	"CLAUDE_PLUGIN_ROOT", "CODEX_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath",
}

// anyPluginHas are the starts of paths that say nothing of which plugin is meant.
var anyPluginHas = []string{
	".claude-plugin", ".codex-plugin", ".cursor-plugin", ".mcp.json", "plugin.json", "hooks/hooks.json", "README.md",
}

var (
	shellAssignments = lazyRegexp(`(?m)(?:^|[\s;)])(\w+)=(.*?)(?:;\s|$)`)
	// fromArguments matches a value that the script's caller can choose.
	fromArguments = lazyRegexp(`\$\{?(?:[1-9@*]|OPTARG)`)
	// fromLocation matches a value that is worked out from where the script lies.
	fromLocation = lazyRegexp(`\.\.|dirname|%/|PLUGIN_ROOT`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// meansOtherFolder reports whether a variable is only named like one for the source's folders. A skill for making
// plugins has many such variables, which stand for the plugin that its user is making.
func (in *textFile) meansOtherFolder(found mention) bool {
	isClients := slices.Contains(clientVariables, found.variable)
	switch {
	case found.anchor != atPlugin && found.anchor != atAbove:
		return false
	case found.anchor == atAbove && in.steps > 0:
		return false // copies keep their layout, and so their variables
	case in.kind != shell:
		isCommon := func(start string) bool { return strings.HasPrefix(found.word, start) }
		return !isClients && slices.ContainsFunc(anyPluginHas, isCommon)
	case in.isQuotedLiterally(found.anchorStart):
		return true
	}

	values := in.valuesOf(found.variable)
	switch {
	case slices.ContainsFunc(values, fromArguments().MatchString):
		return true
	case len(values) == 0:
		// A file that the script sources may set a name in capitals. A loop or a read sets one in lower case.
		return !isClients && found.variable != strings.ToUpper(found.variable)
	}
	return !slices.ContainsFunc(values, fromLocation().MatchString)
}

// valuesOf returns all that a shell script assigns to a variable.
func (in *textFile) valuesOf(variable string) []string {
	if in.assigned == nil {
		in.assigned = map[string][]string{}
		for _, match := range shellAssignments().FindAllStringSubmatch(in.content, -1) {
			in.assigned[match[1]] = append(in.assigned[match[1]], match[2])
		}
	}
	return in.assigned[variable]
}

// isQuotedLiterally reports whether the shell leaves a variable at some place as text, going by that line alone.
func (in *textFile) isQuotedLiterally(at int) bool {
	before := in.content[max(0, at-maxPathBytes):at]
	before = before[strings.LastIndexByte(before, '\n')+1:]

	var quote rune
	isEscaped := false
	for _, r := range before {
		switch {
		case isEscaped:
			isEscaped = false
		case r == '\\' && quote != '\'':
			isEscaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		}
	}
	return isEscaped || quote == '\''
}

// isInCode reports whether a reference starts with a variable of a language in which knack writes no code,
// as in Python's f"{plugin_root}/x". Another name in its place would stop the script.
func (ref *reference) isInCode() bool {
	return ref.in.kind.isScript() && ref.in.kind != shell && ref.variable != "" && ref.base == fromElsewhere &&
		ref.anchor != atSomething
}
