package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// descriptionFile has the description under its key "publish". Its other keys are the project's policy.
const descriptionFile = "knack.yaml"

// A Description is all that an author says about a repository of skills.
type Description struct {
	Name        string   `yaml:"name"`
	Version     string   `yaml:"version"`
	Description string   `yaml:"description"`
	Author      Author   `yaml:"author"`
	License     string   `yaml:"license,omitempty"`
	Homepage    string   `yaml:"homepage,omitempty"`
	Repository  string   `yaml:"repository,omitempty"`
	Keywords    []string `yaml:"keywords,omitempty,flow"`
	// Site is the folder that a web server gives out as its root. The well-known index goes below it.
	Site string `yaml:"site,omitempty"`
	// Plugins are found from the repository's folders if there are none.
	Plugins []Plugin `yaml:"plugins,omitempty"`
}

// An Author is a person or an organisation.
type Author struct {
	Name  string `yaml:"name" json:"name"`
	Email string `yaml:"email,omitempty" json:"email,omitempty"`
	URL   string `yaml:"url,omitempty" json:"url,omitempty"`
}

// UnmarshalYAML also takes a name alone.
func (a *Author) UnmarshalYAML(decode func(any) error) error {
	if decode(&a.Name) == nil {
		return nil
	}
	type author Author
	return decode((*author)(a))
}

// A Plugin is a set of skills that users install together.
type Plugin struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description,omitempty"`
	// Path is the plugin's folder; by default, the repository's root.
	Path string `yaml:"path,omitempty"`
	// Skills are names. If there are none, the plugin has every skill in its folder.
	Skills []string `yaml:"skills,omitempty,flow"`
}

// parseDescription returns the description in the text of a knack.yaml, or nil if it has none.
func parseDescription(src string) (*Description, error) {
	var file struct {
		Publish *Description         `yaml:"publish"`
		Policy  map[string]yaml.Node `yaml:",inline"`
	}
	decoder := yaml.NewDecoder(strings.NewReader(src))
	decoder.KnownFields(true)

	err := decoder.Decode(&file)
	if err != nil && !errors.Is(err, io.EOF) {
		reason := strings.ReplaceAll(text.Fold(err.Error()), "type publish.", "the ")
		return nil, fault.Invalidf("cannot read %s: %s", descriptionFile, text.Shorten(reason, 300))
	}
	return file.Publish, nil
}

// check refuses a description that clients would refuse, and tidies its version and its paths.
func (d *Description) check() error {
	invalid := func(format string, args ...any) error {
		return fault.Invalidf("in %s, under publish: %s", descriptionFile, fmt.Sprintf(format, args...))
	}

	version, err := parseVersion(d.Version)
	switch {
	case err != nil:
		return invalid("%v", err)
	case !isName(d.Name):
		return invalid("the name %.80q must be lower-case letters, digits and single hyphens", d.Name)
	case strings.TrimSpace(d.Description) == "":
		return invalid("add a description, which says what the skills are for")
	case strings.TrimSpace(d.Author.Name) == "":
		return invalid("add an author, who is shown as the marketplace's owner")
	case !fs.ValidPath(path.Clean(d.Site)):
		return invalid("the site %.80q must be a folder in the repository", d.Site)
	}
	d.Version = version
	d.Site = path.Clean(d.Site)

	seen := map[string]bool{}
	for i, plugin := range d.Plugins {
		switch {
		case !isName(plugin.Name):
			return invalid("the plugin's name %.80q must be lower-case letters, digits and single hyphens", plugin.Name)
		case seen[plugin.Name]:
			return invalid("two plugins are named %s; rename one", plugin.Name)
		case !fs.ValidPath(path.Clean(plugin.Path)):
			return invalid("the path of the plugin %s must be a folder in the repository", plugin.Name)
		}
		seen[plugin.Name] = true
		d.Plugins[i].Path = path.Clean(plugin.Path)
	}
	return nil
}

func isName(name string) bool {
	const longest = 64
	return name != "" && len(name) <= longest && skill.Slug(name) == name
}

// parseVersion returns a version without the "v" that its tag has.
func parseVersion(version string) (string, error) {
	number, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if err != nil {
		return "", fault.Invalidf("the version %.40q must have three numbers, as in 1.2.0", version)
	}
	return number.String(), nil
}

// withVersion returns the text of a knack.yaml with another version in its description. It changes only that
// value, so that comments and layout stay.
func withVersion(src, version string) (string, error) {
	var file struct {
		Publish struct{ Version yaml.Node }
	}
	if err := yaml.Unmarshal([]byte(src), &file); err != nil {
		return "", err
	}
	old := file.Publish.Version
	if old.Kind != yaml.ScalarNode || old.Value == "" {
		return "", fault.Invalidf("%s has no version under publish; add 'version: %s' there", descriptionFile, version)
	}

	lines := strings.SplitAfter(src, "\n")
	line := []rune(lines[old.Line-1])
	before, from := string(line[:old.Column-1]), string(line[old.Column-1:])
	if !strings.Contains(from, old.Value) {
		return "", fault.Invalidf("in %s, write the version under publish on the line of its key", descriptionFile)
	}
	lines[old.Line-1] = before + strings.Replace(from, old.Value, version, 1)
	return strings.Join(lines, ""), nil
}

// withDescription returns the text of a knack.yaml with a description added at its end.
func withDescription(src string, d *Description) (string, error) {
	var added bytes.Buffer
	encoder := yaml.NewEncoder(&added)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]*Description{"publish": d}); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}

	whole := added.String()
	if strings.TrimSpace(src) != "" {
		whole = strings.TrimRight(src, "\n") + "\n\n" + whole
	}
	if _, err := parseDescription(whole); err != nil {
		return "", fault.Invalidf("cannot add a description to %s; add this yourself:\n%s", descriptionFile, &added)
	}
	return whole, nil
}
