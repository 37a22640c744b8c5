package source

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// parseGitSettings reads a file in the format of git's settings, such as .gitmodules, and returns the values by
// their full keys. The file's includes are not followed.
func parseGitSettings(ctx context.Context, name string, data []byte) (map[string]string, error) {
	cmd := exec.CommandContext(ctx, "git", "config", "--file=-", "--no-includes", "--null", "--list")
	cmd.Stdin = bytes.NewReader(data)
	out, err := gitOutput(cmd, &gitStderr{})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}

	settings := map[string]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	return settings, nil
}

// readSettings parses a file of the commit, and returns nothing if there is no such file. The caller holds the
// cache's lock.
func (r *repository) readSettings(ctx context.Context, name string) (map[string]string, error) {
	if r.objects[name] == "" {
		return nil, nil
	}
	contents, err := r.readObjects(ctx, []string{r.objects[name]})
	if err != nil {
		return nil, err
	}
	return parseGitSettings(ctx, name, contents[0])
}

// A submoduleSetting is what .gitmodules says about one submodule.
type submoduleSetting struct {
	name, url string
}

// submoduleSettings returns the submodules in the settings of a .gitmodules, by their paths.
func submoduleSettings(settings map[string]string) map[string]submoduleSetting {
	byPath := map[string]submoduleSetting{}
	for key, value := range settings {
		section, isPath := strings.CutSuffix(key, ".path")
		name, isSubmodule := strings.CutPrefix(section, "submodule.")
		if isPath && isSubmodule {
			byPath[strings.TrimSuffix(value, "/")] = submoduleSetting{name: name, url: settings[section+".url"]}
		}
	}
	return byPath
}
