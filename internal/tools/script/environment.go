package script

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// baseVariables are what any program needs in order to start, and to find its own files.
var baseVariables = []string{
	"PATH", "HOME", "USER", "TMPDIR", "TZ",
	"LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
	"SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "PATHEXT", // on Windows
}

// environment returns a script's environment, and the variables that its skill declares but that the
// operator has not allowed.
func (r Runner) environment(declared []string) (env, withheld []string) {
	values := map[string]string{
		"PYTHONDONTWRITEBYTECODE": "1", // bytecode would be written into the skill, and no scan can read it
		"PYTHONUNBUFFERED":        "1", // buffered output would be lost when the script is killed
		"PYTHONUTF8":              "1",
	}
	for _, name := range slices.Concat(baseVariables, declared) {
		if !r.allows(name) {
			withheld = append(withheld, name)
			continue
		}
		if value, ok := os.LookupEnv(name); ok {
			values[name] = value
		}
	}

	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env, withheld
}

// allows reports whether a script may get a variable. knack's own variables hold its keys, and are
// withheld even if the operator lists them.
func (r Runner) allows(name string) bool {
	if strings.HasPrefix(strings.ToUpper(name), "KNACK_") {
		return false
	}
	return slices.Contains(baseVariables, name) || slices.Contains(r.Allowed, name)
}
